"""Giving any model rows of a pool, to train on and to score."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from importlib import import_module
from typing import Any, Protocol

import numpy as np
import pandas as pd
from scipy import sparse

from fewlabels._arrays import Data, Floats, Ints, Label, blocks
from fewlabels.errors import FewLabelsError, InputError
from fewlabels.features.pool import Pool
from fewlabels.labels.guesses import Guesses
from fewlabels.labels.target import Target
from fewlabels.models.fitted import first_step, is_pipeline
from fewlabels.models.guess_model import GuessedRows, new_rows, taught, teachers_answers
from fewlabels.models.trained import Trained

_TRAINERS = {
    "class": ("class_training", "ClassTrainer"),
    "tags": ("tags.training", "TagTrainer"),
    "number": ("number.training", "NumberTrainer"),
}


class Naming(Protocol):
    """What a history knows of the classes now: the present name of each that has had another,
    what labellers are told of each, and those that were declared before any answer."""

    renamed: dict[Label, Label]
    descriptions: dict[Label, str]
    foreseen: list[Label]


class Trainer(ABC):
    """Fits copies of one model to rows of a pool, each in the form that the model takes.

    `model` is None for our own. `teacher` is the user's model, if it came fitted.
    """

    model: Any
    teacher: Any

    def __init__(self, model: Any, pool: Pool, seed: int, naming: Naming) -> None:
        self.model, self.teacher = (None, None) if model is None else self._taken(model)
        self.pool = pool
        self.seed = seed
        self.naming = naming

    @abstractmethod
    def _taken(self, model: Any) -> tuple[Any, Any]:
        """For a user's model: what to train copies of; and the teacher, or None."""

    @cached_property
    def uses_features(self) -> bool:
        """Whether the model gets our features rather than the rows as the user gave them."""
        if self.model is None:
            return True
        if self.teacher is not None:
            return False
        from fewlabels.models.own import reads_raw_rows

        sample = self.pool.rows(slice(0, 1))
        if (raw := reads_raw_rows(self.model, sample)) is not None:
            return not raw
        if not isinstance(sample, pd.DataFrame):
            return sample.dtype.kind not in "biuf" or self._has_unwelcome_gaps()
        numeric = all(pd.api.types.is_numeric_dtype(dtype) for dtype in sample.dtypes)
        return not (numeric and is_pipeline(self.model)) or self._has_unwelcome_gaps()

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
        return X if self.guesses is None else GuessedRows(X, *self._beside(rows))

    def new_inputs(self, X: Data, guesses: Any = None, guess_confidence: Any = None) -> Data:
        """Rows from outside the pool, as the model takes them."""
        X = self.pool.new_features(X) if self.uses_features else self.pool.alike(X)
        if self.guesses is not None:
            return new_rows(X, guesses, guess_confidence, self.guesses.names, self.teacher)
        if guesses is not None or guess_confidence is not None:
            raise InputError("The pool has no guesses, so the model has not learnt to use any.")
        return X

    @abstractmethod
    def fit(
        self,
        rows: Ints,
        y: np.ndarray,
        classes: Sequence[Label],
        weights: Floats | None = None,
        *,
        foreseen: Sequence[Label] = (),
    ) -> Trained:
        """Train a new copy of the model on labels that are encoded for `classes`.

        On texts, ours also learns from the names of the classes that are in `y` or `foreseen`.
        """

    @abstractmethod
    def uninformed(self, classes: Sequence[Label]) -> Floats:
        """The outputs for any row of a model that has seen no label."""

    def outputs(self, model: Trained, rows: Ints) -> Floats:
        """The model's outputs for rows of the pool."""
        return self._scanned(model.outputs, rows)

    def probabilities(self, model: Trained, rows: Ints) -> Floats:
        """The model's probability of each class or tag, for rows of the pool."""
        return self._scanned(model.predict_proba, rows)

    def _scanned(self, function: Callable[[Data], Floats], rows: Ints) -> Floats:
        # A model need not take no rows, so one row gives the width of none.
        return self.scan(function, rows) if len(rows) else function(self.inputs(np.arange(1)))[:0]

    def scan(self, function: Callable[[Data], Any], rows: Ints) -> Floats:
        """Apply a function of the model's inputs to many rows of the pool, a block at a time.

        The function may be sent to a cluster, so it should hold the model and not the round.
        """
        ours = self.model is None  # A user's model may not bear being called from several threads.
        scan = partial(self.pool.scan, rows=rows, features=self.uses_features, threads=ours)
        if self.guesses is None:
            return scan(function)
        return scan(partial(_on_guessed_rows, function), beside=self._beside)

    def _beside(self, rows: Ints) -> tuple[Guesses, Ints]:
        """What `GuessedRows` holds of rows of the pool, beside the rows themselves."""
        assert self.guesses is not None
        return self.guesses[rows], rows

    def _plain_inputs(self, rows: Ints) -> Data:
        return self.pool.features[rows] if self.uses_features else self.pool.rows(rows)

    def _has_unwelcome_gaps(self) -> bool:
        from sklearn.utils import get_tags

        first = first_step(self.model)
        if hasattr(first, "__sklearn_tags__") and get_tags(first).input_tags.allow_nan:
            return False
        parts = (self.pool.rows(block) for block in blocks(len(self.pool)))
        return any(np.any(pd.isna(p.data if sparse.issparse(p) else p)) for p in parts)

    def _seeded(self, model: Any) -> Any:
        """A fresh copy of a user's model, with our seed wherever it has none."""
        from sklearn.base import clone

        from fewlabels.models.own import Adapter

        model = clone(model)
        params = {} if isinstance(model, Adapter) else model.get_params()
        unset = [name for name in params if name.endswith("random_state") and params[name] is None]
        return model.set_params(**dict.fromkeys(unset, self.seed))


def trainer_for(target: Target) -> type[Trainer]:
    """The kind of trainer that fits models of a target."""
    module, name = _TRAINERS[target.name]
    return getattr(import_module(f"{__package__}.{module}"), name)


def weight_parameter(model: Any) -> str:
    """The name under which the model's `fit` takes training weights."""
    from sklearn.utils.validation import has_fit_parameter

    from fewlabels.models.own import Adapter

    if is_pipeline(model):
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
