"""The part of a learner that gives the model's labels."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from fewlabels._arguments import share
from fewlabels._arrays import Data, Floats, Label
from fewlabels.state.state import State

if TYPE_CHECKING:
    from fewlabels.evaluation.delivery import MachineLabels
    from fewlabels.evaluation.thresholds import Threshold
    from fewlabels.evaluation.triage import Triage
    from fewlabels.models.trained import Trained


class Predicting:
    """Labels for new rows and for the pool's, from the newest model or a certified one."""

    _state: State

    @property
    def state(self) -> State:
        """The inner state, up to date. It is for the package's own use, and may change."""
        if not self._state.history.is_held:
            self._state.history.refresh()
        return self._state

    def _having(self, feature: str) -> State:
        """The state, unless the feature has no meaning for its target."""
        self._state.target.require(feature)
        return self.state

    @property
    def classes_(self) -> np.ndarray:
        """Every class or tag that is declared, in use or guessed, sorted."""
        from fewlabels.models.fitted import class_array

        return class_array(self.state.classes)

    def predict(
        self,
        X: Data,
        *,
        certified: bool = False,
        threshold: Threshold | None = None,
        guesses: Any = None,
        guess_confidence: Any = None,
    ) -> np.ndarray:
        """Each new row's class, tags or number, in your own values. See `threshold`."""
        from fewlabels.evaluation.frozen_model import certified_labels

        state = self.state
        if threshold:
            threshold.check_newest(certified)
            outputs = state.delivered.outputs(_inputs(state, X, guesses, guess_confidence))
            return threshold.applied(state.delivered, outputs, state.target)[0]
        if certified:
            return certified_labels(state, X, guesses=guesses, guess_confidence=guess_confidence)
        return state.delivered.predict(_inputs(state, X, guesses, guess_confidence))

    def predict_proba(
        self, X: Data, *, guesses: Any = None, guess_confidence: Any = None
    ) -> Floats:
        """Probabilities for new rows, with one column for each of `classes_`."""
        state = self._having("probability")
        return state.delivered.predict_proba(_inputs(state, X, guesses, guess_confidence))

    def predict_interval(
        self, X: Data = None, *, guesses: Any = None, guess_confidence: Any = None
    ) -> Floats:
        """For a number: the two ends of each new row's 90% interval; without `X`, the pool's."""
        state = self._having("prediction interval")
        if X is None:
            return state.trainer.outputs(state.delivered, np.arange(len(state.pool)))[:, 1:]
        return state.delivered.outputs(_inputs(state, X, guesses, guess_confidence))[:, 1:]

    def triage(self, accuracy: float) -> Triage:
        """The confidence from which labels for new rows can be accepted, at this accuracy."""
        from fewlabels.evaluation.triage import triage

        return triage(self._having("triage"), share("accuracy", accuracy))

    def threshold(
        self, label: Label, *, precision: float | None = None, recall: float | None = None
    ) -> Threshold:
        """The probability from which to give a costly class, for this precision or this recall.

        Pass it to `predict` or `machine_labels`, and work it out again after more labels.
        """
        from fewlabels.evaluation.thresholds import threshold

        return threshold(self._having("threshold"), label, precision=precision, recall=recall)

    def fitted(self, *, certified: bool = False) -> Trained:
        """The newest model or, with `certified`, the one that `certify` last froze."""
        from fewlabels.evaluation.frozen_model import frozen_model

        return frozen_model(self.state) if certified else self.state.delivered

    def machine_labels(
        self, *, certified: bool | None = None, threshold: Threshold | None = None
    ) -> MachineLabels:
        """A label for every row of the pool, from the certified model or from the newest.

        The default is the certified one, until the certification ends and training goes on.
        """
        from fewlabels.evaluation.delivery import machine_labels

        if threshold:
            threshold.check_newest(certified)
            return threshold.machine_labels(self.state)
        return machine_labels(self.state, certified=certified)


def _inputs(state: State, X: Data, guesses: Any, confidence: Any) -> Data:
    from fewlabels.features.pool import as_data
    from fewlabels.io.names import with_own_guesses

    X, given = as_data(X), {"guesses": guesses, "guess_confidence": confidence}
    return state.trainer.new_inputs(X, **with_own_guesses(X, state.pool.guess_columns, given))
