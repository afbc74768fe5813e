"""Deciding what each column holds, and reading its cells."""
