"""The default strategy for tags: label where the model is unsure of a tag that has few rows."""

from dataclasses import replace
from typing import TYPE_CHECKING, cast

import numpy as np

from fewlabels._arrays import Floats, Ints, some
from fewlabels._parallel import one_thread
from fewlabels.strategies import auto
from fewlabels.strategies.choosing import highest
from fewlabels.strategies.informative import greedy
from fewlabels.strategies.round import Picks, Round

if TYPE_CHECKING:
    from fewlabels.models.tags.training import TagTrainer

_LEAST_SAMPLE = 2_000
_SHORTLIST, _MOST_INFORMED = 400, 200
_SHARPNESS = 3
"""The power of a row's need to which its chance of being on the shortlist is proportional."""
_EXPLORED, _EXPLORED_PER_UNMET = 0.05, 0.3
_COVERED = 600
_OWN_SHARE = 0.5
"""A row stands for others that are like it, but its label is its own."""


@one_thread()
def pick(round: Round, n: int) -> Picks:
    """Choose up to `n` candidates. A few cover the pool, and more while tags keep turning up."""
    n, marks = min(n, len(round.candidates)), round.y == 1
    explored = n
    if marks.any() or (round.trainer.guesses is not None and len(round.classes)):
        # Good and Turing's chance of a new tag: the share of the rows with one that was met once.
        unmet = marks[:, marks.sum(axis=0) == 1].any(axis=1).sum() / max(len(marks), 1)
        explored = min(int(n * (_EXPLORED + _EXPLORED_PER_UNMET * unmet) + round.rng.random()), n)
    rows = _neediest(round, n - explored)
    if not explored:
        return Picks(rows)
    # Without classes, the default strategy only covers the pool.
    left = some(np.setdiff1d(round.candidates, rows), max(_COVERED, 100 * explored), round.rng)
    taken = np.append(round.pending, rows)
    covering = auto.pick(replace(round, classes=[], candidates=left, pending=taken), explored)
    return Picks(np.append(rows, covering.rows))


def _neediest(round: Round, n: int) -> Ints:
    """A row's need is the sum over tags of its label's variance over the tag's number of rows."""
    if not n:
        return round.candidates[:0]
    rows, waiting = auto.sample(round, n, _LEAST_SAMPLE), round.pending[-_MOST_INFORMED:]
    trainer = cast("TagTrainer", round.trainer)
    tagger = (
        round.model.estimator
        if round.train
        else trainer.tagger(round.labeled, round.y, round.classes)
    )
    pending, chances = np.split(
        trainer.scan(tagger.predict_proba, np.append(waiting, rows)), [len(waiting)]
    )
    counts = 1.0 + (round.y == 1).sum(axis=0)
    need = (chances * (1 - chances)) @ (1 / counts) + 1e-12
    drawn = _SHARPNESS * np.log(need) + round.rng.gumbel(size=len(rows))
    informed = min(n, _MOST_INFORMED)
    order = highest(drawn, max(_SHORTLIST, 2 * informed) + n - informed, round.rng)
    short, rest = np.split(order, [len(order) - (n - informed)])
    shown = np.append(waiting, rows[short])
    chances = np.vstack([pending, chances[short]])
    covariance: Floats = np.eye(len(shown))
    if tagger.score_covariance is not None:
        covariance = tagger.score_covariance(trainer.inputs(shown))
    return np.append(
        shown[_informed(covariance, chances, counts, len(waiting), informed)], rows[rest]
    )


def _informed(covariance: Floats, chances: Floats, counts: Floats, waiting: int, n: int) -> Ints:
    """Pick rows one by one, for their need times the variance they take from rows of like need.

    Each pick, like the first `waiting` rows, lowers the covariance and adds to its likely tags.

    >>> chances = np.array([[0.5, 0], [0.5, 0], [0, 0.4], [0.1, 0]])
    >>> _informed(np.eye(4), chances, np.ones(2), 0, 2).tolist()
    [0, 2]
    """
    variances = chances * (1 - chances)
    worth = (variances / counts) @ variances.T / np.sqrt(covariance.diagonal().clip(1e-9))
    worth[np.diag_indices_from(worth)] *= _OWN_SHARE

    def gain(taught: Floats, picks: list[int]) -> Floats:
        expected = counts + chances[picks].sum(axis=0, dtype=float)
        return variances @ (1 / expected) * np.sqrt(taught)

    return greedy(covariance, worth, gain, waiting=waiting, n=n)
