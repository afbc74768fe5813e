"""Two classes that overlap."""

import numpy as np


def blobs(rows=3000, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=rows)
    return rng.normal(size=(rows, 2)) + 1.7 * y[:, None], y
