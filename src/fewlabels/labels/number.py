"""The target `number`: a measurement for each row."""

import math
from collections.abc import Collection, Sequence
from numbers import Real
from typing import Any, ClassVar

import numpy as np

from fewlabels._arguments import listed
from fewlabels._arrays import Floats, Label
from fewlabels.errors import InputError
from fewlabels.labels.checking import SKIP
from fewlabels.labels.target import Target

_BY_INTERVAL = "Each prediction has a 90% interval instead."
_BY_WIDTH = "The goal `width` says how well the error and the mean are to be known."
# A normal error's mean size, over the width of its 90% interval.
_ERROR_PER_WIDTH = 0.2425


class Number(Target):
    """A label is a float. Outputs are the prediction, and the ends of its 90% interval."""

    name, noun = "number", "a number"
    lacks: ClassVar = {
        "accuracy": "error() gives the mean absolute error.",
        "prevalence": "mean() gives the pool's mean.",
        "probability": _BY_INTERVAL,
        "triage": _BY_INTERVAL,
        "threshold": _BY_INTERVAL,
        "list of classes": "Any number is welcome.",
        "search for a class": "Any number is welcome, and none is a class.",
        "review of a late tag": "Without `find`, a review gives the labels that look wrong.",
        "goal `right`": _BY_WIDTH,
        "goal `find`": _BY_WIDTH,
        "certification": _BY_WIDTH,
        "debiasing": "Leave debias out.",
    }

    def checked(self, answers: Any, known: Collection[Label]) -> list[Label]:
        return [_number(answer) for answer in listed(answers)]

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


def _number(answer: Any) -> float | None:
    if isinstance(answer, str) and answer.strip() == SKIP:
        return None
    if isinstance(answer, bool) or not isinstance(answer, Real) or not math.isfinite(answer):
        raise InputError(
            f"An answer is a finite number; got {answer!r}. Leave out rows that have none, or "
            "pass them to skip()."
        )
    return float(answer)


TARGET = Number()
