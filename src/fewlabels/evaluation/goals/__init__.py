"""Goals: what "done" means, and the batches that lead there.

Each kind is a module of its name, with `standing(state)`, which gives a `Goal` and changes nothing,
and `draw(state, n)`, which gives the entries of a batch. With none, the batch is a plain one;
None says that no row is needed. Entries without an `ask` are a step, and `draw` is called again.
A kind that has a say in the export also has `delivery(state)`.
"""

from importlib import import_module
from typing import Any

from fewlabels._arguments import share
from fewlabels._arrays import Label
from fewlabels.errors import InputError, unknown_name
from fewlabels.evaluation.certification import certifying
from fewlabels.evaluation.goals.goal import Delivery, Goal
from fewlabels.evaluation.narrowing import scale_of
from fewlabels.labels.checking import checked_labels
from fewlabels.state.history import Entry
from fewlabels.state.state import State

_USUAL_RECALL = 0.95


def set_goal(
    state: State,
    *,
    right: float | None,
    find: Label,
    recall: float | None,
    about: str | None,
    width: float | None,
) -> None:
    """Record a goal, unless it is the one in force."""
    if find is None and (recall is not None or about is not None):
        raise InputError("A recall or a description goes with the class to find: give that too.")
    targets = {"right": right, "width": width}
    if find is not None:
        targets["find"] = _USUAL_RECALL if recall is None else recall
    given = {kind: target for kind, target in targets.items() if target is not None}
    if len(given) != 1:
        raise InputError("Give one goal: right, find with its recall, or width.")
    [(kind, target)] = given.items()
    state.target.require(f"goal `{kind}`")
    detail: dict[str, Any] = {"action": "set", "kind": kind}
    if kind == "width":
        detail["target"] = scale_of(state).checked(target)
    else:
        detail["target"] = share("recall" if kind == "find" else kind, target)
    if about:
        detail["about"] = str(about)
    history = state.history
    with history.writing() as entries:
        if find is not None:
            [find] = checked_labels([find], history.classes)
            if history.declared and find not in history.classes:
                raise unknown_name(history.target.singular, find, history.classes)
        now = history.pursuit
        if now is None or (now.detail, now.wanted) != (detail, find):
            if certifying(history) and not (last := history.freezes[-1]).stopped:
                entries.append(Entry("freeze", detail={"action": "stop", "target": last.target}))
            entries.append(Entry("goal", label=find, detail=detail))


def clear(state: State) -> None:
    """End the goal in force, if there is one."""
    with state.history.writing() as entries:
        if state.history.pursuit:
            entries.append(Entry("goal", detail={"action": "set", "kind": None}))


def standing(state: State) -> Goal:
    """Where the goal in force stands."""
    return _kind(state).standing(state)


def draw(state: State, n: int) -> list[Entry] | None:
    """The entries that ask for up to `n` rows on the way to the goal in force."""
    return _kind(state).draw(state, n)


def delivery(state: State) -> Delivery | None:
    """What the goal in force, if any, says of the machine's labels."""
    kind: Any = state.history.pursuit and _kind(state)
    return kind.delivery(state) if hasattr(kind, "delivery") else None


def _kind(state: State) -> Any:
    assert state.history.pursuit
    return import_module(f"{__name__}.{state.history.pursuit.detail['kind']}")
