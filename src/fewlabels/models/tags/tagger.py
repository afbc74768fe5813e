"""A trained model of tags, with only what predicting needs."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from fewlabels._arrays import Data, Floats, Ints, Label, blocks
from fewlabels.features.pool import take
from fewlabels.models.fitted import gathered, merged_classes
from fewlabels.models.guess_model import GuessedRows
from fewlabels.models.parts import part, require
from fewlabels.models.tags.guessing import Sources
from fewlabels.models.tags.stacking import Prior, chances
from fewlabels.models.trained import Trained, with_guesses

_ROWS_A_BLOCK = 4_096


class Member(Protocol):
    """One of the models whose terms are weighed."""

    def terms(self, X: Data) -> list[Floats]:
        """Each has a number for every row and tag."""


class Learnt(NamedTuple):
    """A member, its terms for each training row when that is left out, and their priors."""

    member: Member
    held_out: list[Floats]
    priors: list[Prior]


@part("tagger")
@dataclass(eq=False)
class Tagger:
    """Each tag's logit is a weighted sum of the members' terms and of the guesses'.

    `width` is the number of features that our own members take, and 0 for a user's classifiers.
    """

    members: list[Member]
    sources: Sources | None
    weights: Floats
    width: int

    def __post_init__(self) -> None:
        if self.width:
            row = np.zeros((1, self.width), np.float32)
            shapes = [term.shape for member in self.members for term in member.terms(row)]
            count = len(self.weights) - 1 - (len(self.sources.priors) if self.sources else 0)
            require(shapes == [(1, self.weights.shape[1])] * count, "each term needs its weights")
        self.held_out_: Floats | None = None
        """The training rows' chances, whose labels only the few weights have seen."""
        self.score_covariance: Callable[[Data], Floats] | None = None
        """The covariance of some rows' scores for any one tag, over the noise of a label."""

    def predict_proba(self, X: Data) -> Floats:
        """Each tag's chance. With `sources`, `X` may be `GuessedRows`."""
        if self.sources and not isinstance(X, GuessedRows):
            X = self.sources.with_guesses(X)
        result = np.empty((X.shape[0], self.weights.shape[1]), np.float32)
        for block in blocks(len(result), _ROWS_A_BLOCK):
            rows = take(X, block)
            plain = rows.X if isinstance(rows, GuessedRows) else rows
            terms = [term for member in self.members for term in member.terms(plain)]
            terms += self.sources.terms(rows) if self.sources else []
            result[block] = chances(terms, self.weights)
        return result


@part("tags")
@dataclass(eq=False, repr=False)
class Tagged(Trained):
    """A trained model that answers in the user's own tags.

    The estimator's columns stand for the `classes_` at `present`, and give them from `thresholds`.
    """

    estimator: Tagger
    tags: list[Label]
    present: Ints
    thresholds: Floats

    def __post_init__(self) -> None:
        columns = self.estimator.weights.shape[1:]
        require(self.present.shape == self.thresholds.shape == columns, "the tags differ")
        require(np.isin(self.present, range(len(self.tags))).all(), "a tag has no name")
        self.classes_ = np.array(self.tags, dtype=object)

    def outputs(self, X: Data, *, guesses: Any = None, guess_confidence: Any = None) -> Floats:
        X = with_guesses(self.estimator.sources, X, guesses, guess_confidence)
        found = self.estimator.predict_proba(X)
        halves = found, (found >= self.thresholds).astype(found.dtype)
        return np.hstack([gathered(np.maximum, h, self.present, len(self.tags)) for h in halves])

    def predict_proba(
        self, X: Data, *, guesses: Any = None, guess_confidence: Any = None
    ) -> Floats:
        return self.outputs(X, guesses=guesses, guess_confidence=guess_confidence)[
            :, : len(self.tags)
        ]

    def labels_of(self, outputs: Floats) -> np.ndarray:
        given = outputs[:, len(self.tags) :] > 0
        return np.fromiter((sorted(self.classes_[line]) for line in given), object, len(given))

    def decisions(self, outputs: Floats) -> Floats:
        return np.packbits(outputs[:, len(self.tags) :] > 0, axis=1).astype(np.float32)

    def coded(self, decisions: Floats) -> tuple[list[Label], Ints]:
        distinct, codes = np.unique(decisions.astype(np.uint8), axis=0, return_inverse=True)
        given = np.unpackbits(distinct, axis=1, count=len(self.tags)).astype(bool)
        return [tuple(sorted(self.classes_[line])) for line in given], codes

    def renamed(self, names: Mapping[Label, Label]) -> Self:
        tags, moved = merged_classes(self.tags, names)
        return replace(self, tags=tags, present=moved[self.present])
