"""How many wanted rows a search has missed: a proof, and a cheaper estimate that is none.

The proof freezes an order of the unread rows, and then gives each a uniform random key. People read
the rows whose keys are below a rate q, and every row that comes before a wanted one among those.
If m wanted rows are still unread after that, then the last m wanted rows of the order were all
passed over. Those rows were fixed before the keys, so the chance of this is (1 − q)^m.

It is one event, whenever the user looks and whatever else is read. The order only sets the cost.
This is the target method of Cormack and Grossman (2016), with a sample of a rate and not a size.
"""

from bisect import bisect_left
from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, logit

from fewlabels._arrays import Bools, Floats
from fewlabels.estimates.estimate import TAIL

# The 5% is shared out beforehand: the second part among the cases of 1, 2, 3... undecided rows.
_RISK, _RISK_UNDECIDED = 0.049, 0.001
_SLOPES = np.linspace(0, 3, 25)[:, None]
# The share of wanted rows that are unlike all the others, so that they may have any rank.
_UNRANKED, _UNRANKED_PRIOR = np.array([0, 0.03, 0.1]), np.array([0.6, 0.25, 0.15])
_FEWEST_READ = 30
_MOST_STRETCHES = 300


def allowed_misses(found: int, recall: float) -> int:
    """The most wanted rows that may be missing, if the recall is to be reached.

    >>> allowed_misses(18, 0.95), allowed_misses(19, 0.95)
    (0, 1)
    """
    return int(found / recall + 1e-9) - found


def sample_rate(allowed: int, undecided: int) -> float:
    """The share of the frozen rows to sample. Each undecided row counts as a missed one.

    >>> round(sample_rate(2, 0), 2)
    0.63
    """
    if undecided > allowed:
        return 1.0
    risk = _RISK_UNDECIDED / (undecided * (undecided + 1)) if undecided else _RISK
    return 1 - risk ** (1 / (allowed + 1 - undecided))


def rows_to_read(keys: Floats, maybe_wanted: Bools, rate: float) -> Bools:
    """Which rows of the frozen order the proof needs, given those found or skipped so far."""
    needed = keys < rate
    if len(hits := np.flatnonzero(needed & maybe_wanted)):
        needed[: hits[-1]] = True
    return needed


@dataclass(frozen=True)
class Unfound:
    """A belief about the number of wanted rows that are unread: a mixture of negative binomials."""

    weights: Floats
    shape: float
    shares: Floats
    most: int

    def chance_over(self, count: int) -> float:
        """The chance that more than `count` are left."""
        if count < 0 or count >= self.most:
            return float(count < 0)
        return float(self.weights @ betainc(count + 1, self.shape, self.shares))

    def summary(self) -> tuple[int, int, int]:
        """The median, and the ends of a 95% interval."""

        def quantile(over: float) -> int:
            return bisect_left(range(self.most), True, key=lambda n: self.chance_over(n) <= over)

        return quantile(0.5), quantile(1 - TAIL), quantile(TAIL)


def unfound(read: Bools, found: Bools) -> Unfound | None:
    """Extend the fall in the rate of finds to the unread rows. Rows are in the order of rank.

    The rate is taken to be a power of the odds of a row's rank, plus a floor. The prior is flat for
    the power and Jeffreys' for the level. It is fitted after the first half of the finds, when the
    model has learnt. A cluster of wanted rows far down the order breaks this: it proves nothing.
    """
    finds = np.flatnonzero(found)
    start = finds[(len(finds) - 1) // 2] + 1 if len(finds) else 0
    if read[start:].sum() < _FEWEST_READ:
        return None
    # In a large pool, neighbouring ranks share one rate.
    edges = (
        np.unique(np.geomspace(start + 1, len(read) + 1, _MOST_STRETCHES).round().astype(int)) - 1
    )
    odds = logit((edges[:-1] + edges[1:]) / 2 / len(read))
    sizes = np.diff(edges)
    falling = np.exp(-_SLOPES * (odds - odds[0]))
    # The fitted rows hold half of the finds, so a share of all finds counts twice among them.
    rates = falling / (falling @ sizes)[:, None] + 2 * _UNRANKED[:, None, None] / len(read)
    seen, hits = (np.add.reduceat(rows.astype(int), edges[:-1]) for rows in (read, found))
    exposed = rates @ seen
    left = rates @ (sizes - seen) + rates[..., 0] * (~read[:start]).sum()
    fit = np.log(rates) @ hits - hits.sum() * np.log(exposed)
    weights = (_UNRANKED_PRIOR[:, None] * np.exp(fit - fit.max())).ravel()
    shares = (left / (left + exposed)).ravel()
    return Unfound(weights / weights.sum(), hits.sum() + 0.5, shares, int((~read).sum()))
