"""The default strategy for a number: label what most lowers the expected error on the others."""

from dataclasses import replace

import numpy as np

from fewlabels._arrays import Ints, some
from fewlabels._parallel import one_thread
from fewlabels.strategies import auto
from fewlabels.strategies.informative import most_informative
from fewlabels.strategies.round import Picks, Round

_SAMPLE, _SHORTLIST = 1_500, 400
_LEAST_LABELS, _MOST_INFORMED = 8, 200


@one_thread()
def pick(round: Round, n: int) -> Picks:
    """Choose up to `n` candidates. Pending rows count as labelled, so near-copies are passed over.

    Our model knows what each label would teach it. Before it has a few, and with another model,
    the picks cover the pool as they do before any class is known.
    """
    informed = round.trainer.model is None and len(round.labeled) >= _LEAST_LABELS
    informed &= len(round.pending) <= _MOST_INFORMED
    if not informed or not hasattr(round.model.estimator, "covariance"):
        return auto.pick(round, n)
    rows = _informed(round, min(n, len(round.candidates), _MOST_INFORMED))
    if n <= _MOST_INFORMED:
        return Picks(rows)
    rest = replace(
        round,
        candidates=np.setdiff1d(round.candidates, rows),
        pending=np.append(round.pending, rows),
    )
    return Picks(np.append(rows, auto.pick(rest, n - len(rows)).rows))


def _informed(round: Round, n: int) -> Ints:
    """Rows whose labels most lower the others' variance, where the errors are largest."""
    rows = some(round.candidates, _SAMPLE, round.rng)
    if not n:
        return rows[:0]
    _, low, high = round.outputs(rows).T
    widths = (high - low) / (np.mean(high - low) or 1) + 0.1
    short, weights = auto.shortlist(widths, max(_SHORTLIST, 3 * n), round.rng)
    waiting = len(round.pending)
    inputs = round.trainer.inputs(np.append(round.pending, rows[short]))
    covariance = round.model.estimator.covariance(inputs)
    # A row's error goes with the root of its variance and its noise together.
    variance = covariance.diagonal().clip(1e-9)
    worth = np.pad(weights / widths[short], (waiting, 0)) * np.sqrt(variance / (1 + variance))
    alike, need = np.full((len(worth), 2), 0.5), np.pad(np.ones(len(short)), (waiting, 0))
    picks = most_informative(covariance, alike, need, worth, waiting=waiting, n=n)
    return rows[short[picks - waiting]]
