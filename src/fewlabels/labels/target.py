"""What is to be learnt for each row: a class, several tags, or a number."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np

from fewlabels._arrays import Floats, Label
from fewlabels.errors import InputError, unknown_name

if TYPE_CHECKING:
    import pandas as pd

    from fewlabels.labels.context import Context
    from fewlabels.labels.guesses import Guesses

TargetName = Literal["class", "tags", "number"]

_MODULES = {"class": "classes", "tags": "tags", "number": "number"}
NAMES = tuple(_MODULES)


class Target(ABC):
    """Checks, encodes and writes one kind of label, and scores a model's outputs for it.

    Attributes
    ----------
    noun
        What each row has, for messages.
    estimator
        The kind of model that learns it, for messages.
    exclusive, several, numeric
        Whether a row has exactly one class; any number of classes, which are then called tags; or
        a value on a scale, whose outputs are a prediction and the two ends of its interval.
    lacks
        The features that have no meaning for it, each with what serves instead.
    """

    name: ClassVar[TargetName]
    noun: ClassVar[str]
    estimator: ClassVar[str] = "classifier, such as SVC()"
    exclusive: ClassVar[bool] = False
    several: ClassVar[bool] = False
    numeric: ClassVar[bool] = False
    lacks: ClassVar[Mapping[str, str]] = {}

    @property
    def module(self) -> str:
        """What its module is called, in each package that has one for every target."""
        return _MODULES[self.name]

    @property
    def singular(self) -> str:
        """What one of its classes is called."""
        return "tag" if self.several else "class"

    @property
    def plural(self) -> str:
        """What its classes are called."""
        return "tags" if self.several else "classes"

    def require(self, feature: str) -> None:
        """Refuse a feature that it `lacks`."""
        if feature in self.lacks:
            raise InputError(
                f"There is no {feature} where each row has {self.noun}. {self.lacks[feature]}"
            )

    def check_names(self, names: Iterable[Label]) -> None:  # noqa: B027
        """Refuse a new class or tag whose name has another meaning in an answer."""

    @abstractmethod
    def checked(
        self, answers: Any, known: Collection[Label], context: Context | None = None
    ) -> list[Label]:
        """Answers as they are stored, beside the `known` classes. A skip is None."""

    @abstractmethod
    def typed(self, texts: Sequence[Any], context: Context) -> list[Label]:
        """The answers in a batch's cells, of which none is blank. Likely slips are refused."""

    @abstractmethod
    def in_columns(self, frame: pd.DataFrame, context: Context) -> dict[int, Label]:
        """The label of each row that has one in a table's own label columns, by its index."""

    @abstractmethod
    def classes_in(self, label: Label) -> tuple[Label, ...]:
        """The classes that a label names."""

    def classes_among(self, labels: Iterable[Label]) -> set[Label]:
        """The classes that any of the labels names. A skip names none."""
        return {name for label in set(labels) - {None} for name in self.classes_in(label)}

    def renamed(self, label: Label, old: Label, new: Label) -> Label:
        """The label once the class `old` is called `new`, or is removed if that is None."""
        return label

    def given(self, label: Label) -> Any:
        """A stored label as users get it."""
        return label

    def text(self, label: Label) -> str:
        """A stored label as it is written in a cell."""
        return str(label)

    @abstractmethod
    def encoded(self, labels: Sequence[Label], classes: Sequence[Label]) -> np.ndarray:
        """Labels as models learn them."""

    @abstractmethod
    def loss(self, outputs: Floats, y: np.ndarray) -> Floats:
        """How wrong a model's outputs for each row are, given the encoded labels."""

    @abstractmethod
    def uncertainty(self, outputs: Floats) -> Floats:
        """The loss that a model expects on each row."""

    def confidence(self, outputs: Floats) -> Floats:
        """The chance that each row's predicted label is exactly right."""
        return 1 - self.uncertainty(outputs)

    def listed_guesses(self, guesses: Any) -> Any:
        """A user's guesses with one plain value for each row and source."""
        return guesses

    def with_guessed(
        self, guesses: Guesses, context: Context, certain: Sequence[Label]
    ) -> list[Label]:
        """The known classes, the `certain` ones and those that only guesses name, sorted."""
        return context.classes

    @abstractmethod
    def check_guesses(self, guesses: Guesses, context: Context) -> None:
        """Refuse a source of guesses that gives no label of this kind."""


def target_named(name: Any) -> Target:
    """
    >>> target_named("tags").noun
    'tags'
    """
    if not isinstance(name, str) or name not in NAMES:
        raise unknown_name("target", name, NAMES)
    return import_module(f"{__package__}.{_MODULES[name]}").TARGET
