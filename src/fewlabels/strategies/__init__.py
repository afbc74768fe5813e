"""Choosing rows from a pool: arrays in, arrays out."""
