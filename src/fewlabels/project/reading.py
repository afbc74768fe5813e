"""From the answers in a file to labels, given what their rows have already."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from fewlabels._arrays import Label
from fewlabels.errors import InputError
from fewlabels.io.answers import EXPORT, Answer
from fewlabels.labels.context import Context
from fewlabels.labels.spelling import ClassFinder
from fewlabels.state.state import State

if TYPE_CHECKING:
    from fewlabels.labels.tag_columns import Marked


def labels_of(
    state: State, rows: Sequence[int], answers: Sequence[Answer], context: Context
) -> list[Label]:
    """Each answer's label, or None for a skip. The context gets the tags that each leaves open."""
    texts = [answer.label for answer in answers if answer.label]
    ticks = [answer.marked.tags for answer in answers if answer.marked]
    read = state.target.typed([*texts, *ticks], context)
    typed, ticked = iter(read[: len(texts)]), iter(read[len(texts) :])
    labels = [next(typed) if answer.label else None for answer in answers]
    if state.target.numeric:
        return [_unrounded(state, *pair) for pair in zip(rows, labels, strict=True)]
    if not state.target.several:
        return labels
    used = state.target.classes_among(read)
    finder = ClassFinder({*context.classes, *used}, context.renamed)
    for at, (row, answer) in enumerate(zip(rows, answers, strict=True)):
        # Whoever got a batch before a tag was added, and never gives it, has not heard of it.
        unknown = _added_since(state, batch_moment(answer.origin)) - used
        if answer.marked:
            marked = answer.marked._replace(
                tags=next(ticked),
                unknown=tuple(map(finder.find, answer.marked.unknown)),
                absent=tuple(map(finder.find, answer.marked.absent)),
            )
            if answer.label:
                labels[at] = _with_cell(state, row, answer, labels[at], marked)
                unknown.update(marked.unknown)
            else:
                labels[at], unknown = _by_marks(state, row, marked, set(finder.all))
        context.unknown[at] = list(unknown.difference(labels[at] or (), [None]))
    return labels


def fills_in(state: State, row: int, answer: Answer, left_open: Collection[Label]) -> bool:
    """Whether an answer marks a tag that was unknown, which is news even if the label stays."""
    return bool(answer.marked and set(state.unknown_tags.get(row, ())).difference(left_open))


def batch_moment(origin: dict[str, str]) -> int | None:
    """How many entries the project had when an answer's batch was written."""
    moment = origin.get("batch", "").partition("-")[2]
    return int(moment) if moment.isdecimal() else None


def _unrounded(state: State, row: int, value: float | None) -> float | None:
    """A spreadsheet keeps ten to fifteen digits of a label that the row has had."""
    had = (state.history.entries[at].label for at in state.history.answers(row))
    return next((old for old in had if old and value and math.isclose(old, value)), value)


def _added_since(state: State, moment: int | None) -> set[Label]:
    introduced = state.history.introduced.items() if moment is not None else ()
    return {tag for tag, (at, declared) in introduced if declared and at >= (moment or 0)}


def _by_marks(state: State, row: int, marked: Marked, tags: set[Label]) -> tuple[Label, set[Label]]:
    """A tag without a mark stays as it was on the row, or else is unknown."""
    if not marked.tags and not marked.absent:
        return None, set()
    unknown = tags.difference(marked.absent)
    if (before := state.history.labels.get(row)) is not None:
        unknown.intersection_update(state.unknown_tags.get(row, ()))
    return tuple(sorted({*marked.tags, *set(before or ()).difference(marked.absent)})), unknown


def _with_cell(state: State, row: int, answer: Answer, typed: Label, marked: Marked) -> Label:
    """In a batch, the label cell adds to the marks. In an export, the edited one counts."""
    if answer.origin.get("batch") == EXPORT and typed is not None:
        others = set(typed).difference(marked.absent, marked.unknown)
        ticked = tuple(sorted({*marked.tags, *others}))
        if len(edited := {typed, ticked} - {state.history.labels.get(row)}) < 2:
            return next(iter(edited), typed)
    elif typed or not marked.tags:
        return typed and tuple(sorted({*typed, *marked.tags}))
    raise InputError(
        f"Row {answer.id!r} has the label {answer.label!r}, but its tags' columns say "
        f"{state.target.text(marked.tags)!r}. Make them agree."
    )
