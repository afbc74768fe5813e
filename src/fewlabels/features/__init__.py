"""From users' rows to a matrix of numbers."""
