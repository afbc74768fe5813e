"""Simulations on labelled data, the papers' protocols and their plots."""
