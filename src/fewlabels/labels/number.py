"""The target `number`: a measurement for each row."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from fewlabels._arrays import Floats, Label
from fewlabels.labels.checking import SKIP, one_for_each_row
from fewlabels.labels.context import Context
from fewlabels.labels.spelling import is_skip
from fewlabels.labels.target import Target

if TYPE_CHECKING:
    import pandas as pd

    from fewlabels.labels.guesses import Guesses

_BY_INTERVAL = "Each prediction has a 90% interval instead."
_BY_WIDTH = "The goal `width` says how well the error and the mean are to be known."
# A normal error's mean size, over the width of its 90% interval.
_ERROR_PER_WIDTH = 0.2425


class Number(Target):
    """A label is a float. Outputs are the prediction, and the ends of its 90% interval."""

    name, noun, numeric = "number", "a number", True
    estimator = "regressor, such as SVR()"
    lacks: ClassVar = {
        "accuracy": "error() gives the mean absolute error.",
        "prevalence": "mean() gives the pool's mean.",
        "probability": _BY_INTERVAL,
        "triage": _BY_INTERVAL,
        "threshold": _BY_INTERVAL,
        "list of classes": "Any number is welcome.",
        "search for a class": "Any number is welcome, and none is a class.",
        "column for each tag": "That needs --target tags.",
        "review of a late tag": "Without `find`, a review gives the labels that look wrong.",
        "goal `right`": _BY_WIDTH,
        "goal `find`": _BY_WIDTH,
        "certification": _BY_WIDTH,
        "debiasing": "Leave debias out.",
    }

    def checked(
        self, answers: Any, known: Collection[Label], context: Context | None = None
    ) -> list[Label]:
        """
        >>> TARGET.checked([3, "2,5 kg", "?"], [])
        [3.0, 2.5, None]
        """
        answers = one_for_each_row(answers)
        return _numbers(answers, context or Context(), lambda text: text.strip() == SKIP)

    def typed(self, texts: Sequence[Any], context: Context) -> list[Label]:
        from fewlabels.labels.number_reading import as_stored

        return _numbers(as_stored(texts, "label", context), context, is_skip)

    def in_columns(self, frame: pd.DataFrame, context: Context) -> dict[int, Label]:
        from fewlabels.labels.number_reading import column_numbers

        return column_numbers(frame.iloc[:, 0], context)

    def classes_in(self, label: Label) -> tuple[Label, ...]:
        return ()

    def text(self, label: Label) -> str:
        return repr(label).removesuffix(".0")

    def encoded(self, labels: Sequence[Label], classes: Sequence[Label]) -> Floats:
        return np.array(labels, float)

    def loss(self, outputs: Floats, y: Floats) -> Floats:
        return np.abs(outputs[:, 0] - y)

    def uncertainty(self, outputs: Floats) -> Floats:
        return _ERROR_PER_WIDTH * (outputs[:, 2] - outputs[:, 1])

    def confidence(self, outputs: Floats) -> Floats:
        return np.full(len(outputs), np.nan)

    def check_guesses(self, guesses: Guesses, context: Context) -> None:
        from fewlabels.labels.number_guesses import check_numbers

        check_numbers(guesses)


def _numbers(answers: Sequence[Any], context: Context, skips: Callable[[str], bool]) -> list[Label]:
    from fewlabels.labels.number_reading import as_numbers

    skipped = [isinstance(answer, str) and skips(answer) for answer in answers]
    given = [answer for answer, skip in zip(answers, skipped, strict=True) if not skip]
    values = iter(as_numbers(given, context))
    return [None if skip else next(values) for skip in skipped]


TARGET = Number()
