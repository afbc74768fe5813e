"""The model for rows that have any number of tags."""
