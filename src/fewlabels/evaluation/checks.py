"""Certifications' checks, thinned to uniform samples so that they count in the other figures."""

from collections.abc import Iterator

import numpy as np

from fewlabels.evaluation.freezing import strata_of
from fewlabels.state.history import Freeze
from fewlabels.state.state import State, positions


def uniform_checks(state: State, declined: set[int]) -> Iterator[list[int]]:
    """For each certification, a sample in which every row of the pool had the same chance.

    That is the chance of the rows least likely to be checked. A likelier check is kept only so
    often, and rows that the certification does not cover join at that rate.
    """
    history = state.history
    for freeze in history.freezes:
        rows = [draw.row for draw in freeze.draws]
        done = [
            number
            for number, row in enumerate(rows)
            if row in history.asked and (row in history.answered or row in declined)
        ]
        if done:
            yield _thinned(state, freeze, done[-1] + 1)


def _thinned(state: State, freeze: Freeze, count: int) -> list[int]:
    strata, draws = strata_of(freeze), freeze.draws[:count]
    rows = positions([draw.row for draw in draws])
    missed = np.ones(strata.max() + 1)
    for draw, stratum in zip(draws, strata[rows], strict=True):
        if draw.detail:
            weights = np.array(draw.detail["_weights"])
        missed *= np.clip(1 - draw.chance * weights / weights[stratum], 0, 1)
    chances = 1 - missed
    lots = np.random.default_rng([state.seed, 9, freeze.position]).random(
        sum(state.history.segments)
    )
    joins = lots < chances.min()
    joins[np.flatnonzero(strata >= 0)] = False
    joins[rows] = lots[rows] * chances[strata[rows]] < chances.min()
    return np.flatnonzero(joins).tolist()
