"""Acceptance sampling along a ranking: an exact proof that few of some fixed labels are wrong.

Fix the labels, and rank their rows from the most uncertain to the surest. Then toss a coin for
each row, which makes it a *check* with chance `rate`. Walk the wrong labels from the sure end: each
is a check with that chance, whatever the errors are. So the event that `allowed + 1` unchecked
errors come before the (c + 1)th checked one has the chance

    P(Binomial(allowed + 1 + c, rate) ≤ c).

Outside that one event, at most `allowed` unchecked errors lie beyond the (c + 1)th checked error,
which is the *cut*. Nothing is assumed of the ranking: a poor one costs labels, never validity. And
as there is only one event, looking early or often costs nothing.
"""

from bisect import bisect_right
from typing import NamedTuple

import numpy as np
from scipy.special import bdtr, betaincinv

from fewlabels._arrays import Bools, Floats, Ints


class Evidence(NamedTuple):
    """What is known of the ranked rows, the most uncertain first.

    Attributes
    ----------
    checks
        The rows that the coins chose.
    wrong, right
        Whether a person has found the row's fixed label so. Most rows are neither.
    exposed
        Whether the row's fixed label would go out, as no person's has replaced it.
    """

    checks: Bools
    wrong: Bools
    right: Bools
    exposed: Bools


def allowance(target: float, rows: int) -> int:
    """How many of so many labels may be wrong.

    >>> allowance(0.9, 1_000), allowance(0.95, 19)
    (100, 0)
    """
    return int((1 - target) * rows + 1e-7)


def check_rate(allowed: int, tolerated: Ints, risk: float) -> Floats:
    """The least rate at which `tolerated` errors among the checks can be let pass.

    >>> check_rate(100, np.array([0, 10]), 0.05).round(3)
    array([0.029, 0.148])
    """
    return betaincinv(tolerated + 1, allowed + 1, 1 - risk)


def tolerated_errors(allowed: int, rate: float, risk: float, rows: int) -> int:
    """The largest c whose event has a chance of at most `risk`; -1 if there is none.

    >>> tolerated_errors(100, 0.15, 0.05, 2_000), tolerated_errors(100, 0.01, 0.05, 2_000)
    (10, -1)
    """
    if allowed < 0:
        return -1
    # The slack lets a rate from `check_rate` pass in spite of its rounding.
    return (
        bisect_right(
            range(rows + 1), risk * (1 + 1e-9), key=lambda c: bdtr(c, allowed + 1 + c, rate)
        )
        - 1
    )


def cut(suspect: Bools, tolerated: int) -> int:
    """The first rank from which on at most `tolerated` rows are `suspect`.

    >>> cut(np.array([True, False, True, False, True]), 1)
    3
    """
    if tolerated < 0:
        return len(suspect)
    ranks = np.flatnonzero(suspect)
    return int(ranks[-1 - tolerated]) + 1 if len(ranks) > tolerated else 0


def most_errors(evidence: Evidence, allowed: int, tolerated: int) -> int:
    """A bound on the wrong labels among the exposed rows. It fails only in the event above.

    A check without an answer counts as wrong, which can only move the cut towards the sure end.
    """
    return errors_given_cut(evidence, allowed, cut(evidence.checks & ~evidence.right, tolerated))


def errors_given_cut(evidence: Evidence, allowed: int, start: int) -> int:
    """The bound, if the unchecked rows from rank `start` on had at most `allowed` errors.

    Those that people have since found are mended. Any other exposed row may be wrong.
    """
    checks, wrong, _, exposed = evidence
    beyond = ~checks
    beyond[:start] = False
    hidden = np.clip(allowed - (beyond & wrong).sum(), 0, (beyond & exposed).sum())
    return int(hidden + (exposed & ~beyond).sum())
