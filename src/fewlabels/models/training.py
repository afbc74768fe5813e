"""Training any classifier on rows of a pool."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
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
from fewlabels.errors import FewLabelsError, InputError
from fewlabels.features.pool import Pool
from fewlabels.labels.guesses import Guesses
from fewlabels.models.fitted import Fitted, as_taken, class_array, first_step
from fewlabels.models.guess_model import GuessedRows, new_rows, taught, teachers_answers
from fewlabels.models.guess_training import Base, GuessTrainer
from fewlabels.models.names import named_rows
from fewlabels.models.own import Adapter, as_teacher, as_trainable, reads_raw_rows

_FOLDS = 3


class Trainer:
    """Fits copies of one model to rows of a pool, each in the form that the model takes.

    Where there are guesses, each copy is the base of a `GuessModel`. `renamed` gives the present
    name of each class that has had another. `teacher` is the user's model, if it came fitted.
    """

    def __init__(
        self,
        model: Any,
        pool: Pool,
        seed: int,
        renamed: Callable[[], Mapping[Label, Label]] = dict,
    ) -> None:
        self.model = as_trainable(model)
        self.pool = pool
        self.seed = seed
        self.teacher = as_teacher(model)
        self._renamed = renamed

    @cached_property
    def uses_features(self) -> bool:
        """Whether the model gets our features rather than the rows as the user gave them."""
        if self.model is None:
            return True
        if self.teacher is not None:
            return False
        sample = self.pool.rows(slice(0, 1))
        if (raw := reads_raw_rows(self.model, sample)) is not None:
            return not raw
        if not isinstance(sample, pd.DataFrame):
            return sample.dtype.kind not in "biuf" or self._has_unwelcome_gaps()
        numeric = all(pd.api.types.is_numeric_dtype(dtype) for dtype in sample.dtypes)
        return not (numeric and isinstance(self.model, Pipeline)) or self._has_unwelcome_gaps()

    @cached_property
    def guesses(self) -> Guesses | None:
        """The pool's guesses, and last those of the model, if it was fitted already."""
        if self.teacher is None:
            return self.pool.guesses
        answer = partial(teachers_answers, self.teacher)
        try:
            answers = self.pool.scan(answer, np.arange(len(self.pool)), features=False)
        except FewLabelsError:
            raise
        except Exception as error:
            raise InputError(
                "The model is fitted already, so its predictions serve as guesses, but it failed "
                f"on the pool's rows: {error}. To start it afresh, pass sklearn.clone(model)."
            ) from error
        own = taught(self.teacher, answers)
        return own if self.pool.guesses is None else self.pool.guesses.beside(own)

    def inputs(self, rows: Ints) -> Data:
        """Rows of the pool, as the model takes them."""
        X = self._plain_inputs(rows)
        return X if self.guesses is None else GuessedRows(X, *self._guess_trainer.beside(rows))

    def new_inputs(self, X: Data, guesses: Any = None, guess_confidence: Any = None) -> Data:
        """Rows from outside the pool, as the model takes them."""
        X = self.pool.new_features(X) if self.uses_features else self.pool.alike(X)
        if self.guesses is not None:
            return new_rows(X, guesses, guess_confidence, self.guesses.names, self.teacher)
        if guesses is not None or guess_confidence is not None:
            raise InputError("The pool has no guesses, so the model has not learnt to use any.")
        return X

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
        if self.guesses is None:
            return self._fit_labels(rows, y, classes, weights, foreseen)
        base = None
        if self.pool.has_features and len(np.unique(y)) > 1:
            labels_only = self._fit_labels(rows, y, classes, weights, foreseen)
            base = Base(labels_only, self._held_out(labels_only, rows, y, weights))
        # A pool need not be able to fetch no rows.
        inputs = self.inputs(rows) if len(rows) else self.inputs(np.arange(1))[:0]
        model = self._guess_trainer.fit(inputs, y, weights, classes, base)
        return Fitted(model, class_array(classes), np.arange(len(classes)))

    def _fit_labels(
        self,
        rows: Ints,
        y: Ints,
        classes: Sequence[Label],
        weights: Floats | None,
        foreseen: Sequence[Label] = (),
    ) -> Fitted:
        X = self._plain_inputs(rows)
        if self.model is None:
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

    def _held_out(self, model: Fitted, rows: Ints, y: Ints, weights: Floats | None) -> Floats:
        """The probabilities of a model's training rows, each as if it had not been among them."""
        result = np.zeros((len(y), len(model.classes_)), np.float32)
        if (own := getattr(model.estimator, "held_out_", None)) is not None:
            result[:, model.present] = own[: len(y)]
            return result
        # Dealt out by class, so that each fold has its share of each.
        folds = np.argsort(np.argsort(y, kind="stable")) % _FOLDS
        for held in (folds == fold for fold in np.unique(folds)):
            kept = None if weights is None else weights[~held]
            without = self._fit_labels(rows[~held], y[~held], model.classes_.tolist(), kept)
            result[held] = without.predict_proba(self._plain_inputs(rows[held]))
        return result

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
        scan = partial(self.pool.scan, rows=rows, features=self.uses_features, threads=ours)
        if self.guesses is None:
            return scan(function)
        return scan(partial(_on_guessed_rows, function), beside=self._guess_trainer.beside)

    @cached_property
    def _guess_trainer(self) -> GuessTrainer:
        assert self.guesses is not None
        raw = not self.uses_features
        return GuessTrainer(
            self.pool, self.guesses, self.teacher, self._renamed, self.seed, raw_rows=raw
        )

    def _plain_inputs(self, rows: Ints) -> Data:
        return self.pool.features[rows] if self.uses_features else self.pool.rows(rows)

    def _has_unwelcome_gaps(self) -> bool:
        if get_tags(first_step(self.model)).input_tags.allow_nan:
            return False
        parts = (self.pool.rows(block) for block in blocks(len(self.pool)))
        return any(np.any(pd.isna(p.data if sparse.issparse(p) else p)) for p in parts)

    @cached_property
    def _default_model(self) -> Any:
        """Our model for the pool's features, which learns from the unlabelled rows too."""
        from fewlabels.models.classifier import FewLabelsClassifier
        from fewlabels.models.pool_map import map_of

        return FewLabelsClassifier(scale=False, pool_map=map_of(self.pool), random_state=self.seed)

    def _new_model(self, classes: list[Label]) -> Any:
        if self.model is None:
            return clone(self._default_model)
        if is_regressor(self.model):
            raise InputError(f"model must be a classifier; {self.model!r} is a regressor.")
        model = clone(self.model)
        if isinstance(model, Adapter):
            return model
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
    model = model.model if isinstance(model, Adapter) else model
    if has_fit_parameter(model, "sample_weight"):
        return "sample_weight"
    if hasattr(model, "param_grid") or hasattr(model, "param_distributions"):
        return weight_parameter(model.estimator)
    raise InputError(
        f"This strategy trains with weights, but {type(model).__name__}.fit takes no "
        "sample_weight. Use another model, or a strategy without weights."
    )


def _on_guessed_rows(function: Callable[[Data], Any], *parts: Any) -> Any:
    return function(GuessedRows(*parts))
