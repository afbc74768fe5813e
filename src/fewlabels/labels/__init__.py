"""What a label is: checking, spelling, and telling a gap from a class."""
