"""The goal `right`: every row has a label, and it is proved that enough of them are right.

People first teach the model and mend its likeliest errors. When more of that would no longer pay,
the machine's labels are frozen, and `estimates.acceptance` proves the rest.
"""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from fewlabels.estimates.acceptance import allowance
from fewlabels.evaluation.goals.goal import Delivery, Goal
from fewlabels.evaluation.goals.right import attempt
from fewlabels.evaluation.goals.right.steps import draw as draw
from fewlabels.evaluation.goals.right.steps import labels_left, most_errors, obstacle
from fewlabels.state.state import State

Stage = Literal["learning", "checking", "mending", "done"]

_LOWER_TARGETS = (0.99, 0.98, 0.95, 0.9, 0.85, 0.8, 0.7, 0.6)
_SHOWN_TARGETS = 2
_EXPORT = "Nothing is left to label: export the table."


@dataclass(frozen=True)
class RightGoal(Goal):
    """Where the goal `right` stands.

    Attributes
    ----------
    stage
        Whether batches teach the model, hold random checks, or hold the rows left to people.
    proved
        The share of the export that is proved right so far, at 95% confidence.
    checks, errors
        How many of the proof's random checks are answered, and how many found a wrong label.
    lower_targets
        The forecast of the labels left, for a few lower targets.
    """

    stage: Stage
    proved: float
    checks: int
    errors: int
    lower_targets: dict[float, int]


def standing(state: State) -> RightGoal:
    """What is proved, and what is likely to be left."""
    if (goal := _without_forecast(state)).met:
        return goal
    target = goal.target
    left = labels_left(state, target)
    lower = [other for other in _LOWER_TARGETS if other < target and left][:_SHOWN_TARGETS]
    savings = {other: labels_left(state, other) or 0 for other in lower}
    # The risk is for each target, so none is suggested once the checks have begun to show results.
    advice = _advice(state, target, left, savings if goal.stage == "learning" else {})
    return replace(goal, labels_left=left, advice=advice, lower_targets=savings)


def delivery(state: State) -> Delivery:
    """The frozen labels go out for as long as an attempt is under way."""
    goal = _without_forecast(state)
    return Delivery(goal.text, attempt.current(state, goal.target) is not None, goal.met)


def _without_forecast(state: State) -> RightGoal:
    history = state.history
    assert history.pursuit
    target, size = history.pursuit.detail["target"], history.size
    now, wrong = attempt.current(state, target), most_errors(state, target)
    met = wrong <= allowance(target, size)
    checks = errors = 0
    stage: Stage = "learning"
    if now:
        sample, found, right, _ = now.evidence
        checks, errors = int(np.sum(sample & (found | right))), int(np.sum(sample & found))
        stage = "checking" if now.waiting.any() else "mending"
    text = f"The goal of {100 * target:g}% right is not met yet. {_STAGES[stage]}"
    if met:
        stage, text = "done", _proved(state, target, wrong, checks)
    proved = 1 - wrong / max(size, 1)
    return RightGoal("right", target, met, 0, text, _EXPORT, stage, proved, checks, errors, {})


_STAGES = {
    "learning": "Your labels teach the model, and mend those that it is least sure of.",
    "checking": "The machine's labels are frozen, and you are checking a random sample of them.",
    "mending": "The checks are done, and the last rows are left to people.",
}


def _proved(state: State, target: float, wrong: int, checks: int) -> str:
    size, told = state.history.size, len(state.history.labels)
    if len(state.complete_labels) == size:
        return f"The goal is met: people have labelled all {size:,} rows."
    basis = "for certain, whatever the machine's labels are"
    if wrong < size - len(state.complete_labels):
        basis = f"with 95% confidence, from {checks:,} random checks"
    return (
        f"The goal is met: at least {100 * target:g}% of all {size:,} labels are right, {basis}. "
        f"People gave {told:,} of them, and the machine {size - told:,}."
    )


def _advice(state: State, target: float, left: int | None, savings: dict[float, int]) -> str:
    if advice := obstacle(state, target):
        return advice
    if left is None:
        return "Keep labelling. It is too early to say how many labels are left."
    text = f"Keep labelling: about {_rounded(left):,} more will likely do."
    cheaper = [
        f"{_rounded(n):,} for {100 * other:g}%" for other, n in savings.items() if n <= 0.9 * left
    ]
    return f"{text} A lower target would need about {', or '.join(cheaper)}." if cheaper else text


def _rounded(labels: int) -> int:
    """
    >>> _rounded(7), _rounded(1_234)
    (7, 1200)
    """
    return int(float(f"{labels:.2g}"))
