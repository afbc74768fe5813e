"""How good a model is, with intervals: arrays in, estimates out."""
