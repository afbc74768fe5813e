"""The per-row work, in Numba. `sweep` holds the entry points; the rest is called from there."""
