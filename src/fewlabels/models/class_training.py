"""Training any classifier, alone or beside guesses."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fewlabels._arrays import Data, Floats, Ints, Label
from fewlabels.errors import InputError
from fewlabels.models.default_model import DefaultModel
from fewlabels.models.fitted import Fitted, OneClass, as_taken, class_array
from fewlabels.models.guess_training import Base, GuessTrainer
from fewlabels.models.names import named_rows
from fewlabels.models.pool_map import map_of
from fewlabels.models.training import Trainer, weight_parameter

_FOLDS = 3


class ClassTrainer(Trainer):
    """Where there are guesses, each copy of the classifier is the base of a `GuessModel`."""

    def _taken(self, model: Any) -> tuple[Any, Fitted | None]:
        from fewlabels.models.own import as_teacher, as_trainable

        return as_trainable(model), as_teacher(model)

    def uninformed(self, classes: Sequence[Label]) -> Floats:
        return np.full(len(classes), 1 / len(classes))

    def fit(
        self,
        rows: Ints,
        y: Ints,
        classes: Sequence[Label],
        weights: Floats | None = None,
        *,
        foreseen: Sequence[Label] = (),
    ) -> Fitted:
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

    @property
    def fits_blind(self) -> bool:
        """Whether `fit_blind` can stand in for `fit`."""
        return self.model is None and self.guesses is None

    def fit_blind(
        self,
        rows: Ints,
        y: Ints,
        classes: Sequence[Label],
        weights: Floats | None,
        blind: Ints,
        *,
        foreseen: Sequence[Label] = (),
    ) -> tuple[Fitted, Floats]:
        """A model that was tuned without the labels at `blind`, and their left-out outputs."""
        X, y, weights = self._examples(rows, y, classes, weights, foreseen)
        present, codes = np.unique(y, return_inverse=True)
        estimator, outputs = self._default_model(), np.zeros((len(blind), len(classes)))
        outputs[:, present] = estimator.fit_blind(X, codes, weights, blind)
        return Fitted(estimator, class_array(classes), present), outputs

    def _fit_labels(
        self,
        rows: Ints,
        y: Ints,
        classes: Sequence[Label],
        weights: Floats | None,
        foreseen: Sequence[Label] = (),
    ) -> Fitted:
        X, y, weights = self._examples(rows, y, classes, weights, foreseen)
        present, codes = np.unique(y, return_inverse=True)
        estimator: Any = OneClass()
        if len(present) > 1 and self.model is None:
            estimator = self._default_model().fit(X, codes, weights)
        elif len(present) > 1:
            estimator = self._new_model([classes[code] for code in present])
            options = {} if weights is None else {weight_parameter(estimator): weights}
            estimator.fit(as_taken(estimator, X), codes, **options)
        return Fitted(estimator, class_array(classes), present)

    def _examples(
        self,
        rows: Ints,
        y: Ints,
        classes: Sequence[Label],
        weights: Floats | None,
        foreseen: Sequence[Label],
    ) -> tuple[Data, Ints, Floats | None]:
        """The rows as the model takes them and, for ours, after them the classes' names."""
        X = self._plain_inputs(rows)
        if self.model is None:
            known = np.union1d(y, np.flatnonzero(pd.Index(classes).isin(foreseen)))
            if named := named_rows(self.pool, classes, known, self.naming.descriptions):
                X = np.vstack([X, named[0]])
                y = np.append(y, named[1])
                if weights is not None:
                    weights = np.append(weights, np.full(len(named[1]), weights.mean()))
        return X, y, weights

    def _default_model(self) -> DefaultModel:
        return DefaultModel(scale=False, pool_map=map_of(self.pool), random_state=self.seed)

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

    @cached_property
    def _guess_trainer(self) -> GuessTrainer:
        assert self.guesses is not None
        raw = not self.uses_features
        return GuessTrainer(
            self.pool,
            self.guesses,
            self.teacher,
            lambda: self.naming.renamed,
            self.seed,
            raw_rows=raw,
        )

    def _new_model(self, classes: list[Label]) -> Any:
        """A copy of the user's model, ready for these classes."""
        from sklearn.base import is_regressor

        from fewlabels.models.own import Adapter

        if is_regressor(self.model):
            raise InputError(f"model must be a classifier; {self.model!r} is a regressor.")
        model = self._seeded(self.model)
        if isinstance(model, Adapter):
            return model
        changes: dict[str, Any] = {}
        for name, value in model.get_params().items():
            if name.endswith("decision_function_shape"):
                changes[name] = "ovr"  # One margin for each class, not for each pair.
            elif name.endswith("class_weight") and isinstance(value, dict):
                changes[name] = {code: value.get(label, 1) for code, label in enumerate(classes)}
        return model.set_params(**changes)
