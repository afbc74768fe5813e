"""The figures where each row has one class."""

from dataclasses import replace

import numpy as np

from fewlabels._arrays import Floats, Ints
from fewlabels.estimates.audit import Audit
from fewlabels.estimates.estimate import Estimate
from fewlabels.estimates.forecast import believed_gain, uncertainty_of
from fewlabels.evaluation.figures import accuracy, accuracy_in, assess, prevalence
from fewlabels.evaluation.guesses import guess_accuracy
from fewlabels.evaluation.scoring import Stage, audit_of, latest_audit, own_held_out
from fewlabels.evaluation.suspects import Suspect
from fewlabels.state.state import State

__all__ = ["accuracy", "assess", "guess_accuracy", "prevalence"]

SCORE, NARROWED = "accuracy", "the accuracy and the shares"
score, row_audit = accuracy, latest_audit


def class_audit(state: State, column: int) -> Audit:
    """The delivered model's audit of one class, as class 0, against all the others."""
    audit = latest_audit(state)
    own = (chances[:, column] for chances in (audit.held_out, audit.kept_in))
    held_out, kept_in = (np.column_stack([chances, 1 - chances]) for chances in own)
    truth = np.where(audit.known, audit.truth != column, -1)
    return replace(audit, truth=truth, held_out=held_out, kept_in=kept_in)


def score_of(state: State, stage: Stage) -> Estimate:
    """An earlier model's accuracy."""
    return accuracy_in(audit_of(state, stage))


def narrowed(state: State) -> list[Estimate]:
    """The accuracy and each class's share."""
    return [accuracy(state), *prevalence(state).values()]


def progress_signs(earlier: Floats, now: Floats) -> tuple[float, float]:
    """By the newest model's probabilities: its gain on an earlier one, and its error rate."""
    return believed_gain(earlier, now), uncertainty_of(now)


def suspicion(state: State) -> list[Suspect]:
    """The labels that the model, without them, finds more likely wrong than right."""
    data = state.training
    chance, suggested = state.kept("suspicion", lambda: _suspicion(state))
    return [
        Suspect(
            int(data.rows[i]), data.classes[data.y[i]], data.classes[suggested[i]], float(chance[i])
        )
        for i in np.flatnonzero(chance > 0.5)
    ]


def _suspicion(state: State) -> tuple[Floats, Ints]:
    from fewlabels.models.suspects import suspicion

    data = state.training
    if (held_out := own_held_out(state)) is not None:
        held_out = held_out[:, np.unique(data.y)]
    return suspicion(state.pool.features[data.rows], data.y, seed=state.seed, held_out=held_out)
