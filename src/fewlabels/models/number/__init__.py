"""Models of a number: a value for each row, with a 90% prediction interval."""
