"""The strategies by name."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np

from fewlabels.arrays import Floats, Ints
from fewlabels.errors import InputError, unknown_name
from fewlabels.pool.choosing import at_random, highest
from fewlabels.pool.round import Picks, Round, Strategy

Scorer = Callable[[Round, Ints], Floats]

_UNCERTAINTIES = ("margin", "entropy", "least-confident")
NAMES = ("auto", "random", *_UNCERTAINTIES)


def resolve(strategy: str | Callable[..., Any], debias: str | None = None) -> Strategy:
    """Build the strategy that a name or a user's scoring function stands for."""
    if debias is not None:
        raise unknown_name("debias method", debias, [None])
    if callable(strategy):
        return _ranking(_users_scorer(strategy))
    if strategy == "auto":
        return Strategy(lambda round, n: import_module("fewlabels.pool.auto").pick(round, n))
    if strategy == "random":
        return Strategy(at_random)
    if strategy in _UNCERTAINTIES:
        return _ranking(_uncertainty_scorer(strategy))
    raise unknown_name("strategy", strategy, NAMES)


def _ranking(score: Scorer) -> Strategy:
    def pick(round: Round, n: int) -> Picks:
        if len(round.classes) < 2:
            return at_random(round, n)
        return Picks(round.candidates[highest(score(round, round.candidates), n, round.rng)])

    return Strategy(pick)


def _uncertainty_scorer(name: str) -> Scorer:
    def score(round: Round, rows: Ints) -> Floats:
        measure = getattr(import_module("fewlabels.pool.uncertainty"), name.replace("-", "_"))
        return round.trainer.scan(lambda X: measure(round.model.predict_proba(X)), rows)

    return score


def _users_scorer(function: Callable[..., Any]) -> Scorer:
    def score(round: Round, rows: Ints) -> Floats:
        scores = np.asarray(function(round.model, round.trainer.inputs(rows)), dtype=float)
        if scores.shape != rows.shape or np.isnan(scores).any():
            raise InputError(
                f"A strategy(model, X) must return one number, not NaN, for each of the "
                f"{len(rows)} rows of X; this one returned shape {scores.shape}."
            )
        return scores

    return score
