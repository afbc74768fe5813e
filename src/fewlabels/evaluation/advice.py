"""Whether to go on labelling, in plain words."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal, NamedTuple

from fewlabels.errors import InputError, examples
from fewlabels.estimates.estimate import Estimate
from fewlabels.estimates.proportions import labels_for_width
from fewlabels.evaluation.figures import accuracy
from fewlabels.evaluation.growth import forecast
from fewlabels.evaluation.sample import audit_sample
from fewlabels.state.state import State

Stage = Literal["too early", "improving", "levelled off", "finished"]

_LEAST_LABELS, _LEAST_OF_A_CLASS = 100, 10
# Real gains scatter around the forecast, so it must be well under the point that is at stake.
_NEGLIGIBLE_GAIN = 0.0015
_NARROWEST = 0.0001


@dataclass(frozen=True)
class Advice:
    """What more labels would buy. These are forecasts, not guarantees.

    Attributes
    ----------
    gain_from_100, gain_from_doubling
        The likely rise in accuracy from 100 more labels, and from as many again; None if too early.
    audit_labels
        How many more the accuracy's interval needs to be `width` wide; None if none would do.
    """

    stage: Stage
    gain_from_100: float | None
    gain_from_doubling: float | None
    width: float
    audit_labels: int | None
    text: str

    @property
    def stop(self) -> bool:
        """Whether more labels are unlikely to make the model better."""
        return self.stage in ("levelled off", "finished")

    def __str__(self) -> str:
        return self.text


class Progress(NamedTuple):
    """The part of `Advice` that is about the model."""

    stage: Stage
    gain_from_100: float | None
    gain_from_doubling: float | None
    text: str


def advise(state: State, width: float) -> Advice:
    """Judge the model's progress, and the audit's."""
    if width < _NARROWEST:
        raise InputError(
            f"width must be at least {_NARROWEST}, a hundredth of a point; got {width}."
        )
    stage, hundred, doubling, text = progress(state)
    if stage == "finished":
        return Advice(stage, hundred, doubling, width, None, text)
    needed, on_audit = _audit_advice(state, accuracy(state), width)
    return Advice(stage, hundred, doubling, width, needed, f"{text} {on_audit}")


def progress(state: State) -> Progress:
    """Whether more labels would make the model better."""
    history = state.history
    labels, left = len(history.labels), history.size - len(history.answered)
    if not left:
        return Progress("finished", 0, 0, "The pool is finished: every row is labelled or skipped.")
    if reason := _too_early(state):
        return Progress("too early", None, None, reason)
    hundred, doubling = (forecast(state, min(n, left)) for n in (100, labels))
    more = "100 more labels" if left > 100 else f"Labelling the last {left}"
    buys = f"{more} would likely add {_points(hundred)} of accuracy."
    if doubling > _NEGLIGIBLE_GAIN:
        return Progress("improving", hundred, doubling, f"The model is still improving. {buys}")
    text = f"The model has levelled off, so you can stop labelling for it. {buys}"
    counts = Counter(history.labels.values())
    if thin := [label for label in history.classes if counts[label] < _LEAST_OF_A_CLASS]:
        text += (
            f" But accuracy says little about rare classes, and these have under "
            f"{_LEAST_OF_A_CLASS} labels: {examples(thin)}."
        )
    return Progress("levelled off", hundred, doubling, text)


def _too_early(state: State) -> str:
    counts = sorted(Counter(state.history.labels.values()).values(), reverse=True)
    if not counts:
        return "No row has a label yet: label a first batch."
    if len(counts) == 1:
        return "Only one class has been seen so far: keep labelling."
    if sum(counts) < _LEAST_LABELS or counts[1] < _LEAST_OF_A_CLASS:
        return (
            f"Keep labelling: it takes {_LEAST_LABELS} labels, with {_LEAST_OF_A_CLASS} in each of "
            "two classes, to judge the model's progress."
        )
    return ""


def _audit_advice(state: State, estimate: Estimate, width: float) -> tuple[int | None, str]:
    wanted, history = f"{100 * width:g} points", state.history
    if estimate.high - estimate.low <= width:
        return 0, f"The accuracy's interval is already within {wanted}."
    if not state.audit:
        return None, "No rows were set aside for an audit, so more labels narrow no interval."
    sample = audit_sample(state)
    size = int(sample.counts.sum())
    skipped = len(history.skipped.intersection(sample.rows.tolist()))
    if (gap := skipped / max(size, 1)) >= 0.9 * width:
        return None, (
            f"{skipped} of {size} audit rows were skipped, which keeps the accuracy's interval "
            f"wider than {wanted}: only labelling those rows helps."
        )
    total = labels_for_width(estimate.value, estimate.n, width - gap)
    needed = max(total - estimate.n, round(0.1 * estimate.n), 1)
    text = f"An accuracy interval {wanted} wide needs about {needed:,} more audit labels"
    if needed > (spare := len(state.split.audit_order) - size):
        return needed, f"{text}, but only {max(spare, 0):,} rows are left for the audit."
    return needed, f"{text}; `next --audit-only` spends a batch on them."


def _points(gain: float) -> str:
    if gain < 0.001:
        return "under 0.1 points"
    return f"about {100 * gain:.{0 if gain >= 0.02 else 1}f} points"
