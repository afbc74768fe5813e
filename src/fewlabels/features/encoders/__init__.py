"""From each kind of column to its block of features."""
