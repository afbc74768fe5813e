"""Vector arithmetic for rows of a few dozen numbers, as loops that Numba vectorises.

Indices are unsigned, which spares Numba a test for negative ones.
"""

from typing import Any

import numpy as np

from fewlabels._arrays import Floats
from fewlabels.stream.compiled.options import per_row


@per_row
def dot(first: Floats, second: Floats) -> float:
    """The dot product, over the length of `first`."""
    total = 0.0
    for j in range(np.uint64(len(first))):
        total += first[j] * second[j]
    return total


@per_row
def multiply(target: Floats, matrix: Floats, source: Floats) -> None:
    """`target = matrix @ source`. Four lines at a time share each load of `source`."""
    last = len(target) - 1
    for i in range(0, len(target), 4):
        second, third, fourth = min(i + 1, last), min(i + 2, last), min(i + 3, last)
        a, b, c, d = matrix[i], matrix[second], matrix[third], matrix[fourth]
        p = q = r = s = 0.0
        for j in range(np.uint64(len(source))):
            p += a[j] * source[j]
            q += b[j] * source[j]
            r += c[j] * source[j]
            s += d[j] * source[j]
        target[i], target[second], target[third], target[fourth] = p, q, r, s


@per_row
def add_scaled(target: Floats, factor: float, source: Floats) -> None:
    """`target += factor * source`, over the length of `target`."""
    for j in range(np.uint64(len(target))):
        target[j] += factor * source[j]


@per_row
def clip(value: Any, low: float, high: float) -> float:
    """`value` held between `low` and `high`. NaN becomes `low`."""
    value = value if value > low else low
    return value if value < high else high
