"""Random numbers that depend only on the seed and the row's number.

So the way a stream is cut into blocks changes nothing, and neither does saving and resuming.
"""

import math

import numpy as np

from fewlabels.stream.compiled.options import inner, per_row

# What a draw is for. The noise study uses every number from NOISE up.
THIN, BUY, STUDY, SHRINK, NOISE = -1, 0, 1, 2, 3


@per_row
def uniform(seed: int, row: int, purpose: int) -> float:
    """A number in [0, 1), from the SplitMix64 generator."""
    bits = np.uint64(seed) + np.uint64(row) * np.uint64(0x9E3779B97F4A7C15)
    bits += np.uint64(purpose) * np.uint64(0xD1B54A32D192ED03)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float(np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(11))) * 2.0**-53


@inner
def _log_gamma(shape: float, seed: int, row: int, purpose: int) -> float:
    """The log of a gamma variate, by Marsaglia and Tsang's method."""
    boost = math.log(1.0 - uniform(seed, row, purpose)) / shape
    mode = shape + 2.0 / 3.0
    while True:
        length = math.sqrt(-2.0 * math.log(1.0 - uniform(seed, row, purpose + 2)))
        normal = length * math.cos(2.0 * math.pi * uniform(seed, row, purpose + 4))
        root = 1.0 + normal / math.sqrt(9.0 * mode)
        purpose += 6
        if root > 0.0:
            cube = root * root * root
            bar = 0.5 * normal * normal + mode * (1.0 - cube + math.log(cube))
            if math.log(1.0 - uniform(seed, row, purpose)) < bar:
                return math.log(mode * cube) + boost


@inner
def blurred(chance: float, shape: float, seed: int, row: int) -> float:
    """A Beta(shape, shape (1 - chance) / chance) draw, whose mean is `chance`."""
    if not 1e-9 < chance < 1.0:
        return chance
    first = _log_gamma(shape, seed, row, NOISE)
    second = _log_gamma(shape * (1.0 - chance) / chance, seed, row, NOISE + 1)
    return 1.0 / (1.0 + math.exp(second - first))
