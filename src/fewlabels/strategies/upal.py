"""Unbiased pool-based active learning (Ganti and Gray, 2012)."""

import numpy as np

from fewlabels._arrays import Bools, Floats
from fewlabels.strategies import uncertainty
from fewlabels.strategies.past import population, rescaled, settled, totals_by_label, weight_notes
from fewlabels.strategies.round import Picks, Round

# Without this floor, the last rows of a pool take thousands of draws each.
_LEAST_NEW = 0.05


def pick(round: Round, n: int, *, decay: float) -> Picks:
    """Draw with replacement, labelled rows included, until `n` new rows have come up."""
    rows = population(round)
    is_new = np.isin(rows, round.candidates, assume_unique=True)
    floor = (len(settled(round)) + 1) ** -decay
    chances = draw_chances(uncertainty.scores(round, rows, measure="entropy"), is_new, floor)
    totals = np.cumsum(chances)
    drawn: list[int] = []
    new: dict[int, None] = {}
    while len(new) < min(n, len(round.candidates)):
        place = int(np.searchsorted(totals, totals[-1] * round.rng.random(), side="right"))
        drawn.append(place)
        if is_new[place]:
            new[int(rows[place])] = None
        if len(drawn) >= n / _LEAST_NEW and new:
            break
    notes = {**weight_notes(round), "_size": len(rows), "_new": list(new)}
    return Picks(rows[drawn], chances[drawn], notes)


def draw_chances(entropies: Floats, is_new: Bools, floor: float) -> Floats:
    """p = p_min + (1 − N p_min) H / ΣH, where `floor` is N p_min.

    >>> draw_chances(np.array([0.0, 0.3, 0.1]), np.array([False, True, True]), 0.6)
    array([0.2, 0.5, 0.3])
    """
    count, total = len(entropies), entropies.sum(dtype=float)
    shares = entropies.astype(float) / total if total > 0 else np.full(count, 1 / count)
    chances = floor / count + (1 - floor) * shares
    if (held := chances[is_new].sum()) < _LEAST_NEW:
        moved = (_LEAST_NEW - held) / (1 - held)
        chances = (1 - moved) * chances + moved * is_new / is_new.sum()
    return chances


def training_weights(round: Round, *, scale: str) -> Floats:
    """Each row's 1/p, summed over its draws and divided by the number of all draws.

    Rows that were labelled without being drawn count as one uniform draw each.
    """
    rounds = settled(round)
    initial = ~np.isin(round.labeled, [row for picks in rounds for row in picks.notes["_new"]])
    weights = initial * float(rounds[0].notes["_size"] if rounds else len(round.trainer.pool))
    if rounds:
        rows = np.concatenate([picks.rows for picks in rounds])
        weights += totals_by_label(round, rows, 1 / np.concatenate([p.chances for p in rounds]))
    weights /= initial.sum() + sum(len(picks.rows) for picks in rounds)
    return rescaled(weights, scale, len(round.trainer.pool))
