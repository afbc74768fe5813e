"""Sampling and learning from rows that go by once."""
