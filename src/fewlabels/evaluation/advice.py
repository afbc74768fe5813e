"""Whether to go on labelling, in plain words."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Literal, NamedTuple

from fewlabels._display import Tabular
from fewlabels.errors import InputError, examples
from fewlabels.estimates.forecast import LEAST_OUTSIDE_COMMONEST
from fewlabels.evaluation import goals, targets
from fewlabels.evaluation.growth import forecast
from fewlabels.evaluation.narrowing import Points, scale_of, tally
from fewlabels.state.batches import is_screening
from fewlabels.state.state import State

Stage = Literal["too early", "improving", "levelled off", "finished", "screening", "goal"]

_LEAST_LABELS, _LEAST_OF_A_CLASS = 100, 10
_SCREENING = (
    "Keep searching: the model's accuracy does not say how many of the wanted rows are left. To be "
    "told when you can stop, set a goal: `fewlabels goal PROJECT --find CLASS`."
)


@dataclass(frozen=True)
class Advice(Tabular):
    """What to do next. Its figures are forecasts, not guarantees.

    Attributes
    ----------
    stage
        "screening" while rows of one class are being searched for, "goal" under any other goal,
        and otherwise how far the model has come.
    gain_from_100, gain_from_doubling
        The likely rise in accuracy or micro-F1 from 100 more labels, and from as many again; for a
        number, the share of the error that goes. They are None where the advice does not rest
        on them.
    audit_labels
        How many more the score's interval needs to be `width` wide. It is None if none would
        do, before a number's error has an interval, and under a goal or while screening.
    stop
        Whether the goal is met or, without one, more labels are unlikely to make the model better.
    """

    stage: Stage
    gain_from_100: float | None
    gain_from_doubling: float | None
    width: float
    audit_labels: int | None
    text: str
    stop: bool

    def __str__(self) -> str:
        return self.text


class Progress(NamedTuple):
    """The part of `Advice` that is about the model."""

    stage: Stage
    gain_from_100: float | None
    gain_from_doubling: float | None
    text: str


def advise(state: State, width: float | None) -> Advice:
    """The goal's advice; without one, judge the model's progress and the audit's."""
    history, scale = state.history, scale_of(state)
    width = scale.usual() if width is None else scale.checked(width)
    if scale.too_narrow(width):
        raise InputError(f"width must be at least 0.0001, a hundredth of a point; got {width}.")
    if history.pursuit:
        goal = goals.standing(state)
        stage: Stage = "screening" if goal.kind == "find" else "goal"
        return Advice(stage, None, None, width, None, goal.advice, goal.met)
    if len(history.answered) == history.size:
        text = "The pool is finished: every row is labelled or skipped."
        return Advice("finished", 0, 0, width, None, text, True)
    if is_screening(state):
        return Advice("screening", None, None, width, None, _SCREENING, False)
    stage, hundred, doubling, text = progress(state)
    audit, stop, score = tally(state), stage == "levelled off", targets.of(state).score(state)
    if not math.isfinite(score.width):
        return Advice(stage, hundred, doubling, width, None, text, stop)
    needed = scale.more_labels(audit, [score], width)
    if stage != "too early" and needed != 0:
        on_audit = _on_audit(scale, needed, width, stop) if needed else scale.on_skips(audit, width)
        text += f" {on_audit}"
    return Advice(stage, hundred, doubling, width, needed, text, stop)


def progress(state: State) -> Progress:
    """Whether more labels would make the model better."""
    history, scale = state.history, scale_of(state)
    labels, left = len(history.labels), history.size - len(history.answered)
    if reason := _too_early(state):
        return Progress("too early", None, None, reason)
    hundred, doubling = (forecast(state, min(n, left)) for n in (100, labels))
    if doubling > scale.negligible_gain:
        more, gain = (100, hundred) if hundred > scale.negligible_gain else (labels, doubling)
        which = f"{more:,} more labels" if more < left else "labelling the rest"
        text = f"Keep labelling: {which} would likely {scale.gain_text(gain)}."
        return Progress("improving", hundred, doubling, text)
    which = "as many labels again" if labels < left else "labelling the rest"
    text = (
        f"The model has levelled off, so you can stop labelling for it: {which} would likely "
        f"{scale.gain_text(doubling)}."
    )
    counts = Counter(
        name for label in history.labels.values() for name in state.target.classes_in(label)
    )
    if thin := [label for label in history.classes if counts[label] < _LEAST_OF_A_CLASS]:
        text += (
            f" That says little about {state.target.plural} with under {_LEAST_OF_A_CLASS} labels: "
            f"{examples(thin)}."
        )
    return Progress("levelled off", hundred, doubling, text)


def _too_early(state: State) -> str:
    counts = sorted(Counter(state.history.labels.values()).values(), reverse=True)
    if not counts:
        return "No row has a label yet: label a first batch."
    noun = "class" if state.target.exclusive else "answer"
    if len(counts) == 1:
        return f"Keep labelling: only one {noun} has been seen so far."
    if sum(counts) < _LEAST_LABELS:
        return f"Keep labelling: it takes {_LEAST_LABELS} labels to judge the model's progress."
    if sum(counts[1:]) < LEAST_OUTSIDE_COMMONEST:
        return (
            f"Keep labelling: it takes {LEAST_OUTSIDE_COMMONEST} labels outside the commonest "
            f"{noun} to judge the model's progress."
        )
    return ""


def _on_audit(scale: Points, needed: int, width: float, levelled_off: bool) -> str:
    """What the score's interval needs. While the model improves, that is no second task."""
    state, text = scale.state, f"Knowing the {scale.score} to {scale.text(width)} takes"
    if needed > state.history.size - len(state.history.answered):
        return f"{text} more rows than the pool has left."
    text += " one more audit label" if needed == 1 else f" about {needed:,} more audit labels"
    if not levelled_off and state.audit:
        return f"{text}; every batch holds some."
    return f"{text}; if you need that, `fewlabels goal PROJECT --width {width:.15g}` asks for them."
