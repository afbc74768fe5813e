"""A trained classifier that answers in the user's own classes."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.special import softmax

from fewlabels._arrays import Data, Floats, Ints, Label
from fewlabels.features.pool import as_texts
from fewlabels.models.parts import part
from fewlabels.models.trained import Trained, with_guesses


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
        return self._gathered(np.add, self._known(X, guesses, guess_confidence))

    def outputs(self, X: Data, *, guesses: Any = None, guess_confidence: Any = None) -> Floats:
        """A merged class has its likeliest part's probability, so that no label changes."""
        return self._gathered(np.maximum, self._known(X, guesses, guess_confidence))

    def decisions(self, outputs: Floats) -> Floats:
        return outputs.argmax(axis=1)[:, None].astype(float)

    def coded(self, decisions: Floats) -> tuple[list[Label], Ints]:
        return self.classes_.tolist(), decisions[:, 0].astype(np.intp)

    def renamed(self, names: Mapping[Label, Label]) -> Self:
        classes, moved = merged_classes(self.classes_.tolist(), names)
        return replace(self, classes_=class_array(classes), present=moved[self.present])

    def _known(self, X: Data, guesses: Any, confidence: Any) -> Floats:
        X = with_guesses(self.estimator, as_taken(self.estimator, X), guesses, confidence)
        if hasattr(self.estimator, "predict_proba"):
            return self.estimator.predict_proba(X)
        if hasattr(self.estimator, "decision_function"):
            margins = self.estimator.decision_function(X)
            if margins.ndim == 1:
                margins = np.column_stack([np.zeros_like(margins), margins])
            return softmax(margins, axis=1)
        return np.eye(len(self.present))[self.estimator.predict(X)]

    def _gathered(self, combine: np.ufunc, known: Floats) -> Floats:
        return gathered(combine, known, self.present, len(self.classes_))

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


def merged_classes(classes: list[Label], names: Mapping[Label, Label]) -> tuple[list[Label], Ints]:
    """The classes under their new `names`, and where each old one is among them.

    >>> merged_classes(["a", "b", "c"], {"a": "c"})
    (['c', 'b'], array([0, 1, 0]))
    """
    at: dict[Label, int] = {}
    moved = [at.setdefault(names.get(label, label), len(at)) for label in classes]
    return list(at), np.array(moved, np.intp)


def gathered(combine: np.ufunc, columns: Floats, present: Ints, count: int) -> Floats:
    """`count` columns of 0, into which the given ones are combined at their places."""
    if np.array_equal(present, np.arange(count)):
        return columns
    result = np.zeros((len(columns), count), columns.dtype)
    for column, at in zip(columns.T, present.tolist(), strict=True):
        combine(result[:, at], column, out=result[:, at])
    return result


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
