"""The target `tags`: any number of classes for each row, or none."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from fewlabels._arrays import Floats, Label
from fewlabels.errors import InputError
from fewlabels.labels.checking import SKIP
from fewlabels.labels.context import Context
from fewlabels.labels.keys import class_key
from fewlabels.labels.tag_reading import column_tags, sorted_tags, told_tags, typed_tags
from fewlabels.labels.tag_splitting import can_be_joined
from fewlabels.labels.target import Target

if TYPE_CHECKING:
    import pandas as pd

    from fewlabels.labels.guesses import Guesses

NO_TAG = "(none)"
SEPARATOR = ";"
_RESERVED = {NO_TAG: "says that no tag applies", SKIP: "skips the row"}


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

    def check_names(self, names: Iterable[Label]) -> None:
        for name in names:
            if meaning := _RESERVED.get(class_key(name)):
                raise InputError(
                    f"{name!r} cannot be a tag. It is always a valid answer, which {meaning}."
                )

    def checked(
        self, answers: Any, known: Collection[Label], context: Context | None = None
    ) -> list[Label]:
        """
        >>> TARGET.checked([["b", "a"], "B; a", [], "?"], [])
        [('a', 'b'), ('a', 'b'), (), None]
        """
        return told_tags(answers, context or Context(list(known)))

    def typed(self, texts: Sequence[Any], context: Context) -> list[Label]:
        return typed_tags(texts, context)

    def in_columns(self, frame: pd.DataFrame, context: Context) -> dict[int, Label]:
        labels = column_tags(frame, context)
        self.check_names(context.named)
        return labels

    def classes_in(self, label: Label) -> tuple[Label, ...]:
        return tuple(label)

    def renamed(self, label: Label, old: Label, new: Label) -> Label:
        if label is None or old not in label:
            return label
        return sorted_tags(new if t == old else t for t in label if t != old or new is not None)

    def given(self, label: Label) -> Any:
        return None if label is None else list(label)

    def text(self, label: Label) -> str:
        if not can_be_joined(label):
            return json.dumps(label, ensure_ascii=False)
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

    def listed_guesses(self, guesses: Any) -> Any:
        from fewlabels.labels.tag_guesses import listed_guesses

        return listed_guesses(guesses)

    def with_guessed(
        self, guesses: Guesses, context: Context, certain: Sequence[Label]
    ) -> list[Label]:
        from fewlabels.labels.tag_guesses import with_guessed_tags

        return with_guessed_tags(context.classes, context.renamed, guesses)

    def check_guesses(self, guesses: Guesses, context: Context) -> None:
        from fewlabels.labels.tag_guesses import TagFinder, check_lists

        check_lists(guesses, TagFinder(context.classes, context.renamed))


TARGET = Tags()
