"""The target `class`: one of a few values for each row."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from fewlabels._arrays import Floats, Ints, Label
from fewlabels.labels.checking import checked_answers
from fewlabels.labels.target import Target

if TYPE_CHECKING:
    import pandas as pd

    from fewlabels.labels.context import Context
    from fewlabels.labels.guesses import Guesses


class OneClass(Target):
    """A label is encoded as its position among the classes. Outputs are their probabilities."""

    name, noun, exclusive = "class", "one class", True
    lacks: ClassVar = {
        "prediction interval": "predict_proba() says how sure the model is.",
        "mean absolute error": "accuracy() says how good the model is.",
        "mean": "prevalence() gives each class's share.",
        "column for each tag": "That needs --target tags.",
        "review of a late tag": "Without `find`, a review gives the labels that look wrong.",
    }

    def checked(
        self, answers: Any, known: Collection[Label], context: Context | None = None
    ) -> list[Label]:
        return checked_answers(answers, known)

    def typed(self, texts: Sequence[Any], context: Context) -> list[Label]:
        from fewlabels.labels.spelling import read_labels

        meaning = read_labels(
            texts, context.classes, closed=context.closed, renamed=context.renamed, new=context.new
        )
        return [meaning[text] for text in texts]

    def in_columns(self, frame: pd.DataFrame, context: Context) -> dict[int, Label]:
        from fewlabels.labels.column import column_labels

        column = frame.iloc[:, 0]
        return column_labels(
            column, context.classes, closed=context.closed, renamed=context.renamed
        )

    def classes_in(self, label: Label) -> tuple[Label, ...]:
        return (label,)

    def classes_among(self, labels: Iterable[Label]) -> set[Label]:
        return set(labels) - {None}

    def renamed(self, label: Label, old: Label, new: Label) -> Label:
        return new if label == old else label

    def encoded(self, labels: Sequence[Label], classes: Sequence[Label]) -> Ints:
        code = {label: position for position, label in enumerate(classes)}
        return np.array([code[label] for label in labels], np.intp)

    def loss(self, outputs: Floats, y: Ints) -> Floats:
        return (outputs.argmax(axis=1) != y).astype(float)

    def uncertainty(self, outputs: Floats) -> Floats:
        return 1 - self.confidence(outputs)

    def confidence(self, outputs: Floats) -> Floats:
        return outputs.max(axis=1)

    def with_guessed(
        self, guesses: Guesses, context: Context, certain: Sequence[Label]
    ) -> list[Label]:
        from fewlabels.labels.guess_spelling import with_guessed

        return with_guessed(context.classes, context.renamed, guesses.tally(), certain)

    def check_guesses(self, guesses: Guesses, context: Context) -> None:
        from fewlabels.labels.guesses import check_match

        check_match(guesses, context.classes, context.renamed, declared=context.closed)


TARGET = OneClass()
