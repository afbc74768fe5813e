"""Checking the labels that users pass in."""

import math
import re
from collections.abc import Collection, Mapping, Set
from typing import Any

import numpy as np

from fewlabels._arguments import listed
from fewlabels._arrays import Label
from fewlabels.errors import InputError, examples
from fewlabels.labels.no_classes import MOST_CLASSES, as_list, check_are_classes, tags_refused

SKIP = "?"
_SPELLED = re.compile(r"-?\d+(\.\d+)?|True|False")


def checked_answers(answers: Any, known: Collection[Label]) -> list[Label]:
    """Like `checked_labels`, but `?` is a skip, as it is in files, and becomes None.

    >>> checked_answers([1, "?", 0], [])
    [1, None, 0]
    """
    answers = one_for_each_row(answers)
    skips = [isinstance(a, str) and a.strip() == SKIP and SKIP not in known for a in answers]
    given = [answer for answer, skip in zip(answers, skips, strict=True) if not skip]
    labels = iter(checked_labels(given, known))
    return [None if skip else next(labels) for skip in skips]


def one_for_each_row(answers: Any) -> list[Any]:
    """Answers as a list. Of a frame they are the cells of its only column, not its headers."""
    if not hasattr(answers, "columns"):
        return list(map(_unwrapped, listed(answers)))
    if len(names := list(answers.columns)) != 1:
        raise InputError(
            f"The labels have the columns {examples(names)}, and here a row has one label. A "
            'column for each tag needs target="tags".'
        )
    return listed(answers[names[0]])


def checked_labels(labels: Any, known: Collection[Label]) -> list[Label]:
    """One label or many, as plain Python values that can stand beside the `known` classes."""
    labels = _plain(labels, known)
    check_are_classes(labels, known)
    return labels


def checked_classes(classes: Any, known: Collection[Label]) -> list[Label]:
    """Classes to declare, which one text cannot be. They may look like anything."""
    if isinstance(classes, str):
        raise InputError(f"classes is a list, such as {classes.split(',')}.")
    return _plain(classes, known)


def _plain(labels: Any, known: Collection[Label]) -> list[Label]:
    plain = [label.item() if isinstance(label, np.generic) else label for label in listed(labels)]
    if unfit := [label for label in plain if not _is_class(label)]:
        if lists := [items for label in unfit if (items := as_list(label))]:
            raise InputError(tags_refused(lists))
        raise InputError(
            f"A label is a text, a boolean or a number; got {examples(unfit)}. "
            "Leave out rows that have no label, or pass them to skip()."
            + ' For lists of tags, give target="tags".'
            * (as_list(unfit[0]) == [])
        )
    if known and all(isinstance(label, str) and _SPELLED.fullmatch(label) for label in known):
        plain = list(map(str, plain))  # Files gave these classes as text, so 1 means "1".
    classes = {*known, *plain}
    one_of_each = {isinstance(label, str): label for label in classes}
    if len(one_of_each) > 1:
        raise InputError(f"Classes mix texts and numbers: {examples(one_of_each.values())}.")
    if len(classes) > MOST_CLASSES:
        raise InputError(
            f"These labels make {len(classes):,} classes, and the limit is {MOST_CLASSES:,}. "
            "Are they ids, free text or measurements?"
        )
    # 1, 1.0 and True are equal, so a class keeps the spelling that it came with.
    spelling = {label: label for label in [*reversed(plain), *known]}
    return [spelling[label] for label in plain]


def in_order_of(rows: list[int], labels: Any) -> Any:
    """The labels in the order of `rows`: a mapping is looked up, and the rest pair by position."""
    if isinstance(labels, Mapping):
        if missing := [row for row in rows if row not in labels]:
            raise InputError(f"The mapping has no label for rows {examples(missing)}.")
        return [labels[row] for row in rows]
    if isinstance(labels, Set):
        raise InputError("A set has no order. Give a list of labels, or a mapping from rows.")
    index = labels.index.tolist() if hasattr(labels, "iloc") else rows
    if index != rows and set(index) == set(rows) != set(range(len(rows))):
        raise InputError(
            "The labels' index holds these rows in another order. To pair them by that index, "
            "pass labels.to_dict(); by position, labels.to_numpy()."
        )
    return labels


def _unwrapped(answer: Any) -> Any:
    """The value in an array or a tensor of no dimensions."""
    is_lone = getattr(answer, "ndim", None) == 0 and not isinstance(answer, np.generic)
    return answer.tolist() if is_lone else answer


def _is_class(label: Any) -> bool:
    if isinstance(label, float):
        return math.isfinite(label)
    return bool(label.strip()) if isinstance(label, str) else isinstance(label, int)
