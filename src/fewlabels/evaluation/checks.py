"""The checks of frozen labels, made into uniform samples so that they count in other figures."""

from collections.abc import Iterator

import numpy as np

from fewlabels._arrays import Floats, Ints
from fewlabels.evaluation.freezing import strata_of
from fewlabels.state.history import Freeze, History
from fewlabels.state.state import State, positions


def uniform_checks(state: State, declined: set[int]) -> Iterator[list[int]]:
    """For each freeze, a sample in which every row of the pool had the same chance.

    That is the chance of the rows least likely to be checked. A likelier check is kept only so
    often, and rows that are not under test join at that rate.
    """
    history = state.history
    done = (history.answered.keys() | declined) & history.asked.keys()
    for freeze in history.freezes:
        strata = strata_of(freeze)
        find = _of_a_goal if "goal" in freeze.detail else _of_a_certification
        rows, chances = find(freeze, strata, done)
        if not len(rows):
            continue
        lots = np.random.default_rng([state.seed, 41, freeze.position]).random(
            sum(history.segments)
        )
        joins = lots < chances.min()
        joins[np.flatnonzero(strata >= 0)] = False
        joins[rows] = lots[rows] * chances[strata[rows]] < chances.min()
        yield np.flatnonzero(joins).tolist()


def checked_rows(history: History) -> list[int]:
    """Every row that was drawn to check a frozen label."""
    coins = (strata_of(freeze) == 1 for freeze in history.freezes if "goal" in freeze.detail)
    tossed = [row for heads in coins for row in np.flatnonzero(heads).tolist()]
    return history.drawn_for("certify") + tossed


def _of_a_goal(freeze: Freeze, strata: Ints, done: set[int]) -> tuple[Ints, Floats]:
    """The checks so far, and each stratum's chance. Coins chose them, and they come shuffled."""
    rows = positions([row for row in np.flatnonzero(strata == 1).tolist() if row in done])
    return rows, np.full(2, len(rows) / max(int(np.sum(strata >= 0)), 1))


def _of_a_certification(freeze: Freeze, strata: Ints, done: set[int]) -> tuple[Ints, Floats]:
    """The draws up to the last that was answered, and each stratum's chance of being among them."""
    count = max((n for n, draw in enumerate(freeze.draws, 1) if draw.row in done), default=0)
    draws, missed = freeze.draws[:count], np.ones(strata.max() + 1)
    rows = positions([draw.row for draw in draws])
    for draw, stratum in zip(draws, strata[rows], strict=True):
        if draw.detail:
            weights = np.array(draw.detail["_weights"])
        missed *= np.clip(1 - draw.chance * weights / weights[stratum], 0, 1)
    return rows, 1 - missed
