"""The quadratic program in BMDR: minimise ½ sᵀKs + cᵀs over s in [0, 1]ⁿ with a fixed sum.

Its solution has few nonzero entries. So it is solved on a small working set, which takes in the
rows that break the optimality conditions until none does, and K is never formed whole.
"""

from collections.abc import Callable

import numpy as np

from fewlabels._arrays import Floats, Ints
from fewlabels._compiled import compiled

_NEWCOMERS = 384
_MOST_PASSES = 20
_MOST_MOVES = 20_000
_TOLERANCE = 2e-4


def solve(
    linear: Floats,
    start: Floats,
    submatrix: Callable[[Ints], Floats],
    product: Callable[[Ints, Floats], Floats],
) -> Floats:
    """Improve the feasible point `start`.

    `submatrix(some)` is K[some][:, some], and `product(some, values)` is K[:, some] @ values.
    """
    shares = start.copy()
    for _ in range(_MOST_PASSES):
        support = np.flatnonzero(shares)
        gradient = linear + product(support, shares[support])
        worst = gradient[support].max()
        if worst - gradient[shares < 1].min(initial=np.inf) < 2 * _TOLERANCE:
            break
        gradient[support] = -np.inf
        size = min(len(support) + _NEWCOMERS, len(shares))
        working = np.sort(np.argpartition(gradient, size - 1)[:size])
        K, part = submatrix(working), shares[working]
        _exchange(K, linear[working] + K @ part, part, _TOLERANCE, _MOST_MOVES)
        shares[working] = part
    return shares


@compiled(error_model="numpy")
def _exchange(K: Floats, gradient: Floats, shares: Floats, tolerance: float, most: int) -> None:
    """Move weight within the pair of entries that gains the most, again and again."""
    count = len(shares)
    for _ in range(most):
        up, lowest = -1, np.inf
        for i in range(count):
            if gradient[i] < lowest and shares[i] < 1:
                up, lowest = i, gradient[i]
        down, best, step, widest = -1, 0.0, 0.0, 0.0
        for j in range(count):
            gap = gradient[j] - lowest
            if shares[j] > 0 and gap > 0:
                bend = max(K[up, up] + K[j, j] - 2 * K[up, j], 1e-12)
                widest = max(widest, gap)
                if gap * gap > best * bend:
                    down, best, step = j, gap * gap / bend, gap / bend
        if widest < tolerance:
            return
        step = min(step, shares[down], 1 - shares[up])
        shares[up] += step
        shares[down] -= step
        for i in range(count):
            gradient[i] += step * (K[up, i] - K[down, i])
