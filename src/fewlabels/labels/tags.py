"""The target `tags`: any number of classes for each row, or none."""

from collections.abc import Collection, Sequence
from typing import Any, ClassVar

import numpy as np

from fewlabels._arguments import listed
from fewlabels._arrays import Floats, Label
from fewlabels.errors import InputError, examples
from fewlabels.labels.checking import SKIP, checked_classes
from fewlabels.labels.keys import class_key
from fewlabels.labels.no_classes import as_list
from fewlabels.labels.target import Target

NO_TAG = "(none)"
SEPARATOR = ";"


class Tags(Target):
    """A label is a sorted tuple of tags.

    It is encoded as a line with 1 or 0 for each tag, or NaN where that is not known. Outputs are
    the chance of each tag, and then 1 or 0 for each: whether the model gives it.
    """

    name, noun, several = "tags", "tags", True
    lacks: ClassVar = {
        "prediction interval": "predict_proba() gives each tag's chance.",
        "mean absolute error": "assess() says how good the model is.",
        "mean": "prevalence() gives each tag's share.",
        "debiasing": "Leave debias out.",
    }

    def checked(self, answers: Any, known: Collection[Label]) -> list[Label]:
        """
        >>> TARGET.checked([["b", "a"], "B; a", [], "?"], [])
        [('a', 'b'), ('a', 'b'), (), None]
        """
        lists = _from_columns(answers) if hasattr(answers, "columns") else listed(answers)
        lists = [_items(answer) for answer in lists]
        given = [tag for tags in lists for tag in tags or ()]
        spelling: dict[str, Label] = {}
        for tag in [*known, *checked_classes(given, known)]:
            spelling.setdefault(class_key(tag), tag)
        exact = {tag: tag for tag in known}
        return [
            None if tags is None else _sorted(exact.get(t, spelling[class_key(t)]) for t in tags)
            for tags in lists
        ]

    def classes_in(self, label: Label) -> tuple[Label, ...]:
        return tuple(label)

    def renamed(self, label: Label, old: Label, new: Label) -> Label:
        if label is None or old not in label:
            return label
        return _sorted(new if tag == old else tag for tag in label if tag != old or new is not None)

    def given(self, label: Label) -> Any:
        return None if label is None else list(label)

    def text(self, label: Label) -> str:
        return SEPARATOR.join(map(str, label)) or NO_TAG

    def encoded(self, labels: Sequence[Label], classes: Sequence[Label]) -> Floats:
        column = {tag: position for position, tag in enumerate(classes)}
        y = np.zeros((len(labels), len(classes)))
        rows = np.repeat(np.arange(len(labels)), [len(label) for label in labels])
        y[rows, np.array([column[tag] for label in labels for tag in label], np.intp)] = 1
        return y

    def loss(self, outputs: Floats, y: Floats) -> Floats:
        return (np.hsplit(outputs, 2)[1] == 1 - y).any(axis=1).astype(float)

    def uncertainty(self, outputs: Floats) -> Floats:
        chances, given = np.hsplit(outputs, 2)
        return 1 - np.where(given, chances, 1 - chances).prod(axis=1)


def _sorted(tags: Any) -> tuple[Label, ...]:
    # While tags that are numbers become texts, one by one, a label holds both.
    return tuple(sorted(set(tags), key=lambda tag: (isinstance(tag, str), tag)))


def _items(answer: Any) -> list[Any] | None:
    if (items := as_list(answer)) is not None:
        return [item.strip() if isinstance(item, str) else item for item in items]
    if not isinstance(answer, str) or not answer.strip():
        raise InputError(
            f"An answer is a list of tags, or a text such as 'a;b'; got {answer!r}. Give [] where "
            "no tag applies. Leave out rows that have no answer, or pass them to skip()."
        )
    if answer.strip() == SKIP:
        return None
    return [tag for part in answer.split(SEPARATOR) if (tag := part.strip()) not in ("", NO_TAG)]


def _from_columns(frame: Any) -> list[list[Label]]:
    marks = frame.to_numpy()
    if not (fit := frame.isin([0, 1]).to_numpy(bool)).all():
        raise InputError(f"A tag's column holds 0 or 1; got {examples(marks[~fit])}.")
    return [frame.columns[line.astype(bool)].tolist() for line in marks]


TARGET = Tags()
