"""A trained classifier that answers in the user's own classes."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import softmax

from fewlabels._arrays import Data, Floats, Ints, Label
from fewlabels.errors import InputError
from fewlabels.features.pool import as_texts
from fewlabels.models.parts import part
from fewlabels.models.trained import Trained


@dataclass(eq=False, repr=False)
class Fitted(Trained):
    """A trained classifier that answers in the user's own classes.

    `estimator` was trained on 0, 1, ..., since not every library takes other values. `present`
    says which of `classes_` those stand for; the others had no training row, and get probability 0.
    """

    estimator: Any
    classes_: np.ndarray
    present: Ints

    def predict_proba(
        self, X: Data, *, guesses: Any = None, guess_confidence: Any = None
    ) -> Floats:
        """One column for each of `classes_`. Margins stand in where a model has nothing better."""
        X = as_taken(self.estimator, X)
        if guesses is not None or guess_confidence is not None:
            if not hasattr(self.estimator, "with_guesses"):
                raise InputError("This model was trained without guesses, so it cannot use any.")
            X = self.estimator.with_guesses(X, guesses, guess_confidence)
        if hasattr(self.estimator, "predict_proba"):
            known = self.estimator.predict_proba(X)
        elif hasattr(self.estimator, "decision_function"):
            margins = self.estimator.decision_function(X)
            if margins.ndim == 1:
                margins = np.column_stack([np.zeros_like(margins), margins])
            known = softmax(margins, axis=1)
        else:
            known = np.eye(len(self.present))[self.estimator.predict(X)]
        if len(self.present) == len(self.classes_):
            return known
        probabilities = np.zeros((len(known), len(self.classes_)), dtype=known.dtype)
        probabilities[:, self.present] = known
        return probabilities

    def outputs(self, X: Data, **guessed: Any) -> Floats:
        return self.predict_proba(X, **guessed)

    def labels_of(self, outputs: Floats) -> np.ndarray:
        return self.classes_[outputs.argmax(axis=1)]

    def score(self, X: Data, y: Any, sample_weight: Floats | None = None) -> float:
        """The accuracy on labelled rows."""
        from sklearn.metrics import accuracy_score

        return float(accuracy_score(y, self.predict(X), sample_weight=sample_weight))

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags

        tags = super().__sklearn_tags__()
        return replace(tags, estimator_type="classifier", classifier_tags=ClassifierTags())


@part("one_class")
@dataclass(frozen=True)
class OneClass:
    """Stands in for a classifier while all labels are the same."""

    def predict_proba(self, X: Data) -> Floats:
        """Certainty, for each row."""
        return np.ones((X.shape[0], 1))


def class_array(classes: Sequence[Label]) -> np.ndarray:
    """Classes as an array. Texts stay Python strings, which no fixed width can cut short."""
    texts = any(isinstance(label, str) for label in classes)
    return np.array(classes, dtype=object if texts else None)


def is_pipeline(model: Any, kind: str = "Pipeline") -> bool:
    """Whether the model is of this class in `sklearn.pipeline`. None is, until that is loaded."""
    return isinstance(model, getattr(sys.modules.get("sklearn.pipeline"), kind, ()))


def first_step(model: Any) -> Any:
    """The estimator that sees the rows first, inside any pipelines and wrappers."""
    if is_pipeline(model):
        return first_step(next(step for _, step in model.steps if hasattr(step, "fit")))
    inner = getattr(model, "estimator", None)
    return first_step(inner) if is_pipeline(inner) else model


def as_taken(model: Any, X: Data) -> Data:
    """A text vectorizer takes a list of texts, and would read a frame's headers instead."""
    return as_texts(X) if _reads_texts(model) else X


def _reads_texts(model: Any) -> bool:
    first = first_step(model)
    if is_pipeline(first, "FeatureUnion"):
        return any(_reads_texts(step) for _, step in first.transformer_list)
    return hasattr(first, "build_analyzer")
