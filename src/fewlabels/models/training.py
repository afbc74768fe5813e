"""Training any scikit-learn classifier on rows of a pool."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone, is_regressor
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from fewlabels._arrays import Data, Floats, Ints, Label, blocks
from fewlabels.errors import InputError
from fewlabels.features.pool import Pool
from fewlabels.models.fitted import Fitted, as_taken, class_array, first_step
from fewlabels.models.names import named_rows

EDITION = 2
"""Of the default model. Any change to what it learns is a new one: see `first_edition`."""

# scikit-learn's transformers that take numbers only, so that a pipeline needs our features first.
_NUMBERS_ONLY = (
    "sklearn.decomposition",
    "sklearn.feature_selection",
    "sklearn.kernel_approximation",
    "sklearn.preprocessing._data",
    "sklearn.preprocessing._polynomial",
    "sklearn.random_projection",
)


class Trainer:
    """Fits copies of one model to rows of a pool, each in the form that the model takes."""

    def __init__(self, model: Any, pool: Pool, seed: int, edition: int | None = None) -> None:
        self.model = model
        self.pool = pool
        self.seed = seed
        self.edition = edition or EDITION

    @cached_property
    def uses_features(self) -> bool:
        """Whether the model gets our features rather than the rows as the user gave them."""
        if self.model is None:
            return True
        if _reads_raw_rows(self.model):
            return False
        sample = self.pool.rows(slice(0, 1))
        if not isinstance(sample, pd.DataFrame):
            return sample.dtype.kind not in "biuf" or self._has_unwelcome_gaps()
        numeric = all(pd.api.types.is_numeric_dtype(dtype) for dtype in sample.dtypes)
        return not (numeric and isinstance(self.model, Pipeline)) or self._has_unwelcome_gaps()

    def inputs(self, rows: Ints | slice) -> Data:
        """Rows of the pool, as the model takes them."""
        return self.pool.features[rows] if self.uses_features else self.pool.rows(rows)

    def new_inputs(self, X: Data) -> Data:
        """Rows from outside the pool, as the model takes them."""
        return self.pool.new_features(X) if self.uses_features else self.pool.alike(X)

    def fit(
        self,
        rows: Ints,
        y: Ints,
        classes: Sequence[Label],
        weights: Floats | None = None,
        *,
        foreseen: Sequence[Label] = (),
    ) -> Fitted:
        """Train a new copy of the model. `y` holds positions in `classes`.

        On texts, ours also learns from the names of the classes that are in `y` or `foreseen`.
        """
        X = self.inputs(rows)
        if self.model is None and self.edition > 1:
            known = np.union1d(y, np.flatnonzero(pd.Index(classes).isin(foreseen)))
            if named := named_rows(self.pool, classes, known):
                X = np.vstack([X, named[0]])
                y = np.append(y, named[1])
                if weights is not None:
                    weights = np.append(weights, np.full(len(named[1]), weights.mean()))
        present, codes = np.unique(y, return_inverse=True)
        if len(present) == 1:
            estimator, options = DummyClassifier(), {}
        else:
            estimator = self._new_model([classes[code] for code in present])
            options = {} if weights is None else {weight_parameter(estimator): weights}
        estimator.fit(as_taken(estimator, X), codes, **options)
        return Fitted(estimator, class_array(classes), present)

    def probabilities(self, model: Fitted, rows: Ints) -> Floats:
        """The model's class probabilities for rows of the pool."""
        if not len(rows):
            return np.empty((0, len(model.classes_)))
        return self.scan(model.predict_proba, rows)

    def scan(self, function: Callable[[Data], Any], rows: Ints) -> Floats:
        """Apply a function of the model's inputs to many rows of the pool, a block at a time.

        The function may be sent to a cluster, so it should hold the model and not the round.
        """
        ours = self.model is None  # A user's model may not bear being called from several threads.
        return self.pool.scan(function, rows, features=self.uses_features, threads=ours)

    def _has_unwelcome_gaps(self) -> bool:
        if get_tags(first_step(self.model)).input_tags.allow_nan:
            return False
        parts = (self.pool.rows(block) for block in blocks(len(self.pool)))
        return any(np.any(pd.isna(p.data if sparse.issparse(p) else p)) for p in parts)

    @cached_property
    def _default_model(self) -> Any:
        """Our model for the pool's features, which learns from the unlabelled rows too."""
        from fewlabels.models.classifier import FewLabelsClassifier
        from fewlabels.models.first_edition import FirstEdition
        from fewlabels.models.pool_map import map_of

        kind = FirstEdition if self.edition == 1 else FewLabelsClassifier
        return kind(scale=False, pool_map=map_of(self.pool), random_state=self.seed)

    def _new_model(self, classes: list[Label]) -> Any:
        if self.model is None:
            return clone(self._default_model)
        if is_regressor(self.model):
            raise InputError(f"model must be a classifier; {self.model!r} is a regressor.")
        model = clone(self.model)
        changes: dict[str, Any] = {}
        for name, value in model.get_params().items():
            if name.endswith("random_state") and value is None:
                changes[name] = self.seed
            elif name.endswith("decision_function_shape"):
                changes[name] = "ovr"  # One margin for each class, not for each pair.
            elif name.endswith("class_weight") and isinstance(value, dict):
                changes[name] = {code: value.get(label, 1) for code, label in enumerate(classes)}
        return model.set_params(**changes)


def weight_parameter(model: Any) -> str:
    """The name under which the model's `fit` takes training weights."""
    if isinstance(model, Pipeline):
        name, last = model.steps[-1]
        return f"{name}__{weight_parameter(last)}"
    if has_fit_parameter(model, "sample_weight"):
        return "sample_weight"
    if hasattr(model, "param_grid") or hasattr(model, "param_distributions"):
        return weight_parameter(model.estimator)
    raise InputError(
        f"This strategy trains with weights, but {type(model).__name__}.fit takes no "
        "sample_weight. Use another model, or a strategy without weights."
    )


def _reads_raw_rows(model: Any) -> bool:
    """Whether the model starts with a step that is there to turn raw rows into numbers."""
    first = first_step(model)
    if first is model or not hasattr(first, "transform"):
        return False
    module = type(first).__module__
    return not module.startswith(_NUMBERS_ONLY)
