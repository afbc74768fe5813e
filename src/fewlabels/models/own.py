"""Users' own models: those that are not scikit-learn's, and those that are fitted already."""

from copy import deepcopy
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline, make_pipeline

from fewlabels._arrays import Data, Floats
from fewlabels.errors import InputError
from fewlabels.features.columns.pictures import names_picture, picture_path
from fewlabels.features.pool import as_texts
from fewlabels.models.fitted import Fitted, class_array, first_step

# scikit-learn's transformers that take numbers only, so that a pipeline needs our features first.
_NUMBERS_ONLY = (
    "sklearn.decomposition",
    "sklearn.feature_selection",
    "sklearn.kernel_approximation",
    "sklearn.preprocessing._data",
    "sklearn.preprocessing._polynomial",
    "sklearn.random_projection",
)


class Adapter(ClassifierMixin, BaseEstimator):
    """Any object with `fit` and `predict_proba`, as a scikit-learn classifier.

    Each fit starts from a copy of the object as it was given. One column of texts is a list.
    """

    def __init__(self, model: Any) -> None:
        self.model = model

    def __sklearn_clone__(self) -> Self:
        return type(self)(self.model)

    def fit(self, X: Data, y: Any, sample_weight: Floats | None = None) -> Self:
        """Train a copy."""
        options = {} if sample_weight is None else {"sample_weight": sample_weight}
        self.model, self.classes_ = deepcopy(self.model), np.unique(y)
        self.model.fit(_listed(X), y, **options)
        return self

    def predict_proba(self, X: Data) -> Floats:
        """The model's probabilities, checked."""
        chances = np.asarray(self.model.predict_proba(_listed(X)), dtype=float)
        if chances.shape != (wanted := (X.shape[0], len(self.classes_))):
            raise InputError(
                f"{type(self.model).__name__}.predict_proba must give a line for each row and a "
                f"column for each class that fit saw, {wanted}; it gave {chances.shape}."
            )
        return chances


def as_teacher(model: Any) -> Fitted | None:
    """The model, if it is fitted already, to be asked for guesses and never changed."""
    inner = model.estimator if isinstance(model, FrozenEstimator) else model
    classes = getattr(inner, "classes_", None)
    if classes is None or not len(classes):
        if inner is not model:
            raise InputError("A FrozenEstimator must hold a fitted classifier, with classes_.")
        return None
    estimator = _adapted(deepcopy(inner))
    if isinstance(estimator, Adapter):
        estimator.classes_ = np.asarray(classes)
    return Fitted(estimator, class_array(np.asarray(classes).tolist()), np.arange(len(classes)))


def as_trainable(model: Any) -> Any:
    """A scikit-learn classifier, clones of which can learn from the labels."""
    model = model.estimator if isinstance(model, FrozenEstimator) else model
    if isinstance(model, Pipeline) and isinstance(model[-1], Fitted):
        from fewlabels.features.featurizer import Featurizer
        from fewlabels.models.classifier import FewLabelsClassifier

        # One of our own exports, which only predicts.
        first = model.steps[0][1]
        features = FrozenEstimator(first) if isinstance(first, Featurizer) else Featurizer()
        return make_pipeline(features, FewLabelsClassifier(scale=False))
    return None if model is None else _adapted(model)


def reads_raw_rows(model: Any, sample: Data) -> bool | None:
    """Whether the model wants rows such as `sample` as they are; None if it does not say."""
    given = model.model if isinstance(model, Adapter) else model
    if hasattr(given, "raw_rows"):
        return bool(given.raw_rows)
    if isinstance(model, Adapter):
        return _is_texts(sample) or None
    first = first_step(model)
    if first is model or not hasattr(first, "transform"):
        return None
    return not type(first).__module__.startswith(_NUMBERS_ONLY) or None


def _adapted(model: Any) -> Any:
    if hasattr(model, "__sklearn_tags__"):
        return model
    if not hasattr(model, "predict_proba"):
        raise InputError(
            f"A model is a scikit-learn classifier, or has fit and predict_proba; "
            f"{type(model).__name__} has no predict_proba."
        )
    return Adapter(model)


def _is_texts(X: Data) -> bool:
    one_column = X.shape[1:] in ((), (1,)) and not hasattr(X, "tocsr")
    return one_column and np.asarray(X[:1]).dtype.kind in "OUT"


def _listed(X: Data) -> Data:
    """One column of texts as a list. That has no `attrs`, so pictures' paths get their folder."""
    if not _is_texts(X):
        return X
    texts, folder = as_texts(X).tolist(), getattr(X, "attrs", {}).get("folder")
    if folder is None:
        return texts
    return [str(picture_path(t, Path(folder))) if names_picture(str(t)) else t for t in texts]
