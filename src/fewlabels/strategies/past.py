"""What the strategies that train with weights need from earlier rounds."""

import zlib
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from fewlabels._arrays import Floats, Ints
from fewlabels.estimates.importance import effective_size
from fewlabels.strategies.round import Picks, Round

Result = TypeVar("Result")


def weight_notes(round: Round) -> dict[str, Any]:
    """The weights' effective sample size, and a stamp of the rows that have labels now."""
    assert round.training_weights is not None
    return {"effective_size": effective_size(round.training_weights), "_labeled": _stamp(round)}


def rescaled(weights: Floats, scale: str, pool_size: int) -> Floats:
    """Multiply all weights by one number, which for a penalised model sets the penalty.

    >>> rescaled(np.array([1.0, 3.0]), "mean1", 8), rescaled(np.array([1.0, 3.0]), "pool", 8)
    (array([0.5, 1.5]), array([2., 6.]))
    """
    factors = {
        "raw": 1,
        "supplement": pool_size / max(pool_size - len(weights), 1),
        "mean1": 1 / weights.mean(),
        "pool": pool_size / weights.sum(),
    }
    return weights * factors[scale]


def settled(round: Round) -> list[Picks]:
    """The stamped rounds, but for those drawn since the labelled rows last changed.

    Training weights depend on these alone, so asking for rows never changes the model.
    """
    rounds = [picks for picks in round.earlier if "_labeled" in picks.notes]
    now = _stamp(round)
    while rounds and rounds[-1].notes["_labeled"] == now:
        rounds.pop()
    return rounds


def population(round: Round) -> Ints:
    """Every row that the strategy has picked, could pick or has a label for, ascending."""
    return np.sort(np.concatenate([round.labeled, round.pending, round.candidates]))


def totals_by_label(round: Round, rows: Ints, amounts: Floats) -> Floats:
    """Add up the `amounts` of each labelled row. Rows without a label are left out."""
    known = np.isin(rows, round.labeled)
    places = np.searchsorted(round.labeled, rows[known])
    return np.bincount(places, amounts[known], len(round.labeled)).astype(float)


def remembered(round: Round, name: str, key: Any, compute: Callable[[], Result]) -> Result:
    """Compute something once for each `key`, keeping the two results last used."""
    results = round.memo.setdefault(name, {})
    result = results.pop(key) if key in results else compute()
    results[key] = result
    if len(results) > 2:
        del results[next(iter(results))]
    return result


def model_key(round: Round) -> tuple[Any, ...]:
    """Everything that the round's model depends on, in a form that can key a cache."""
    weights = round.training_weights
    return (
        len(round.trainer.pool),
        tuple(round.classes),
        *(None if part is None else part.tobytes() for part in (round.labeled, round.y, weights)),
    )


def _stamp(round: Round) -> int:
    return zlib.crc32(round.labeled.astype("<i8").tobytes())
