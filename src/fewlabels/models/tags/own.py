"""Users' own classifiers as a model of tags: a copy for each tag, or one that takes them all."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, logit

from fewlabels._arrays import Data, Floats, Ints
from fewlabels.errors import InputError
from fewlabels.features.pool import take
from fewlabels.models.fitted import Fitted, as_taken
from fewlabels.models.parts import part, require
from fewlabels.models.tags.stacking import Prior
from fewlabels.models.tags.tagger import Learnt

_PRIOR = Prior(1.0, 2.0, 0.2)
_FOLDS = 3
_LEAST_CHANCE = 5e-3


@part("tag_classifiers")
@dataclass(frozen=True, eq=False)
class Classifiers:
    """Each estimator answers for one group of the tags; a tag in no group had one value only.

    `joint` says that they were trained on a 0/1 matrix. `usual` holds each tag's mean log odds.
    """

    estimators: list[Any]
    groups: list[Ints]
    joint: bool
    usual: Floats

    def __post_init__(self) -> None:
        require(len(self.estimators) == len(self.groups), "each classifier needs its tags")

    def terms(self, X: Data) -> list[Floats]:
        """The log odds by each tag's classifier, less their mean."""
        result = np.zeros((X.shape[0], len(self.usual)), np.float32)
        for estimator, tags in zip(self.estimators, self.groups, strict=True):
            found = (_jointly if self.joint else _singly)(estimator, X)[:, : len(tags)]
            result[:, tags] = logit(_LEAST_CHANCE + (1 - 2 * _LEAST_CHANCE) * found)
            result[:, tags] -= self.usual[tags]
        return [result]


def checked_classifier(model: Any) -> Any:
    """The model, ready to be cloned, unless it cannot learn tags."""
    from sklearn.base import is_regressor

    from fewlabels.models.own import as_trainable

    if getattr(model, "classes_", None) is not None:
        raise InputError(
            "A model that is fitted already cannot be used with tags. Give its lists of tags as "
            "guesses or, to start it afresh, pass sklearn.clone(model)."
        )
    if is_regressor(model := as_trainable(model)):
        raise InputError(f"model must be a classifier; {model!r} is a regressor.")
    return model


def fit_classifiers(new: Callable[[], Any], X: Data, y: Floats, sample: Data) -> Learnt:
    """`new` gives a fresh copy of the classifier, and `sample` holds some of the pool's rows."""
    held_out = np.zeros(y.shape, np.float32)
    folds = np.arange(len(y)) % _FOLDS
    for fold in np.unique(folds):
        kept, held = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        try:
            without = _fit(new, take(X, kept), y[kept], sample)
        except ValueError:
            # The rest may be too few for the classifier. Any other cause shows again below.
            continue
        [held_out[held]] = without.terms(take(X, held))
    return Learnt(_fit(new, X, y, sample), [held_out], [_PRIOR])


def _fit(new: Callable[[], Any], X: Data, y: Floats, sample: Data) -> Classifiers:
    from sklearn.utils import get_tags

    described, known = get_tags(new()), ~np.isnan(y)
    joint = described.target_tags.multi_output or not described.target_tags.single_output
    varied = np.flatnonzero((y == 1).any(axis=0) & (y == 0).any(axis=0))
    groups = list(varied[:, None])
    if joint and len(varied):
        patterns = np.unique(known[:, varied].T, axis=0, return_inverse=True)[1]
        groups = [varied[patterns == pattern] for pattern in range(patterns.max() + 1)]
    estimators = []
    for tags in groups:
        rows, estimator = np.flatnonzero(known[:, tags[0]]), new()
        marks = y[np.ix_(rows, tags)].astype(int)
        if len(tags) == 1:
            marks = np.hstack([marks, 1 - marks]) if joint else marks[:, 0]
        estimator.fit(as_taken(estimator, take(X, rows)), marks)
        estimators.append(estimator)
    plain = Classifiers(estimators, groups, joint, np.zeros(y.shape[1]))
    return Classifiers(estimators, groups, joint, plain.terms(sample)[0].mean(axis=0))


def _singly(estimator: Any, X: Data) -> Floats:
    return Fitted(estimator, np.arange(2), np.arange(2)).predict_proba(X)[:, 1:]


def _jointly(estimator: Any, X: Data) -> Floats:
    X = as_taken(estimator, X)
    if hasattr(estimator, "predict_proba"):
        found = estimator.predict_proba(X)
        return np.column_stack([tag[:, 1] for tag in found]) if isinstance(found, list) else found
    if hasattr(estimator, "decision_function"):
        return expit(estimator.decision_function(X))
    return estimator.predict(X)
