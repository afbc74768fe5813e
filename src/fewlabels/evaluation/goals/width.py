"""The goal `width`: the model's score, and the pool's shares or mean, are known to within a width.

Batches hold audit rows only. The intervals are looked at only at sizes that were planned at the
look before. That spares most fits, and leaves a lucky run of answers few chances to end the job.
"""

import math
from dataclasses import dataclass
from typing import Any

from fewlabels.errors import InputError
from fewlabels.evaluation import targets
from fewlabels.evaluation.goals.goal import Goal
from fewlabels.evaluation.narrowing import Points, Tally, scale_of, tally
from fewlabels.state.batches import draw_audit
from fewlabels.state.history import Entry
from fewlabels.state.state import State

# A model with few labels is a poor guide to the next, so the audit grows at most so many times.
_MOST_GROWTH = 2.5


@dataclass(frozen=True)
class WidthGoal(Goal):
    """Where the goal `width` stands.

    Attributes
    ----------
    audit_labels, next_look
        How many labels the audit has, and at how many the intervals are judged next.
    possible
        False once no further rows could meet the goal.
    """

    audit_labels: int
    next_look: int
    possible: bool


def standing(state: State) -> WidthGoal:
    """Whether the intervals are narrow enough, if it is time to look, and what is left to do."""
    history, audit, scale = state.history, tally(state), scale_of(state)
    assert history.pursuit
    width, rows_left = history.pursuit.detail["target"], history.size - len(history.answered)
    wanted = f"{targets.of(state).NARROWED} to {scale.text(width)}"
    if obstacle := _obstacle(scale, audit, width):
        text = f"The goal of knowing {wanted} cannot be met."
        return WidthGoal("width", width, False, None, text, obstacle, audit.labels, 0, False)
    plan = _plan(state, width)
    look, left = plan["look"], plan["needed"] and plan["needed"] - audit.labels
    if audit.labels >= look or audit.skipped < plan["skipped"] or not rows_left:
        figures = targets.of(state).narrowed(state)
        left = scale.more_labels(audit, figures, width)
        look = min(audit.labels + (left or audit.labels), int(_MOST_GROWTH * audit.labels) + 1)
        if left == 0:
            text = (
                f"The goal is met: {audit.labels:,} audit labels give {wanted}. "
                f"The {scale.score} is {figures[0]}."
            )
            advice = "You can stop labelling."
            return WidthGoal("width", width, True, 0, text, advice, audit.labels, 0, True)
        if not rows_left:
            widest = max(figure.width for figure in figures)
            text = f"The goal of knowing {wanted} cannot be met: no row is left to label."
            remedy = "Label the skipped rows, add more rows," if audit.skipped else "Add more rows,"
            advice = f"{remedy} or accept the present width of {scale.rounded(widest)}."
            if math.isinf(widest):
                advice = "The labels are too few or too alike to give an interval."
            return WidthGoal("width", width, False, None, text, advice, audit.labels, 0, False)
    text = (
        f"The goal of knowing {wanted} is not met yet. It is judged when the audit has {look:,} "
        f"labels; it has {audit.labels:,}."
    )
    advice = _advice(scale, audit, width, left, rows_left)
    left = left and min(left, rows_left)
    return WidthGoal("width", width, False, left, text, advice, audit.labels, look, True)


def draw(state: State, n: int) -> list[Entry] | None:
    """Audit rows until the goal is met. A goal that cannot be met is an error."""
    goal, audit = standing(state), tally(state)
    if goal.met or (not goal.possible and state.history.pending):
        return None
    if not goal.possible:
        raise InputError(str(goal))
    entries, plan = draw_audit(state, n), _plan(state, goal.target)
    if goal.next_look != plan["look"] or audit.skipped < plan["skipped"]:
        needed = goal.labels_left and max(audit.labels + goal.labels_left, goal.next_look)
        plan = {"look": goal.next_look, "needed": needed, "skipped": audit.skipped}
        entries = entries and [Entry("goal", detail={"action": "plan"} | plan), *entries]
    return entries or None


def _plan(state: State, width: float) -> dict[str, Any]:
    """The audit labels at the next look, those likely needed in all, and the skips allowed for."""
    assert state.history.pursuit
    for _, step in reversed(state.history.pursuit.steps):
        if step.detail:
            return step.detail
    return {"look": scale_of(state).first_look(width), "needed": None, "skipped": 0}


def _obstacle(scale: Points, audit: Tally, width: float) -> str:
    """What to do about it, if not even a faultless model and every row would meet the goal."""
    size, (least, by_skips) = scale.state.history.size, scale.least(audit)
    if scale.too_narrow(width) or width < least:
        return f"{size:,} rows are too few for that: add more rows, or choose a greater width."
    if width < least + by_skips:
        return f"{scale.on_skips(audit, width)} Label them, or choose a greater width."
    return ""


def _advice(scale: Points, audit: Tally, width: float, left: int | None, rows_left: int) -> str:
    if left is None and scale.gap(audit) > width / 2:
        return f"Label the rows that were skipped. {scale.on_skips(audit, width)}"
    if left is None:
        return "Keep labelling. It is too early to say how many labels are left."
    if left > rows_left:
        return (
            f"Choose a greater width, or add rows: this one likely needs {left:,} more labels, and "
            f"the pool has {rows_left:,} left."
        )
    return f"Keep labelling: about {left:,} more will likely do."
