"""Reading a table's own column of labels: a pool's whole, and a stream's a part at a time."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from fewlabels._arrays import Label
from fewlabels.errors import InputError
from fewlabels.labels.gaps import GAP, GAPS_OR_CLASSES
from fewlabels.labels.keys import tidy
from fewlabels.labels.no_classes import (
    MOST_CLASSES,
    as_list,
    check_are_classes,
    check_column,
    tags_refused,
    unseen_marks,
)
from fewlabels.labels.spelling import ClassFinder, is_slip

if TYPE_CHECKING:
    import pandas as pd

_RARER = 10


def column_labels(
    column: pd.Series,
    classes: list[Label],
    *,
    closed: bool = False,
    renamed: Mapping[Label, Label] | None = None,
) -> dict[int, Label]:
    """The label of each row that has one, by the column's index. See `LabelColumn`."""
    reader, rows = LabelColumn(column.name, classes, closed=closed, renamed=renamed), len(column)
    column = column.dropna()
    if column.dtype.kind == "f" and (column % 1 == 0).all() and (column.abs() < 2**53).all():
        column = column.astype("int64")  # Its gaps had made floats of whole numbers.
    elif column.dtype == "str" and column.str.fullmatch(r"(?:-?\d+\.0)?").all():
        column = column.str.removesuffix(".0")  # And pandas then saved it so.
    values = list(map(reader.value_of, column.tolist()))
    reader.add(Counter(values) + Counter({None: rows - len(values)}))
    reader.check_gaps()
    reader.check_classes()
    pairs = zip(column.index.tolist(), values, strict=True)
    return {row: reader.meaning[value] for row, value in pairs if value in reader.meaning}


class LabelColumn:
    """The `counts` of a column's values so far, and the `meaning` of those that are labels.

    `closed` says that `classes` are all the classes, so that a mark for "not seen" is none. With
    `several`, the values are single tags.

    >>> column = LabelColumn("kind", [])
    >>> column.add(Counter(["Spam", "spam", "spam", "null"]))
    >>> column.add(Counter(["SPAM", "ham"]))
    >>> column.meaning
    {'spam': 'spam', 'Spam': 'spam', 'SPAM': 'spam', 'ham': 'ham'}
    """

    def __init__(
        self,
        name: object,
        classes: Iterable[Label],
        *,
        closed: bool = False,
        renamed: Mapping[Label, Label] | None = None,
        several: bool = False,
    ) -> None:
        self.name, self.classes, self.closed, self.several = name, list(classes), closed, several
        self.counts: Counter[Any] = Counter()
        self.meaning: dict[Any, Label] = {}
        self._known = ClassFinder(self.classes, renamed)
        self._new: list[Any] = []

    def value_of(self, cell: Any) -> Any:
        """Annotation tools put even one label in a list, and write no label as an empty one."""
        if isinstance(cell, dict):
            raise InputError(f"A label is a text, a boolean or a number; got {cell!r:.80}.")
        if (items := as_list(cell)) is None or self._known.find(str(cell)) is not None:
            return cell
        if len(items) > 1 or any(isinstance(item, list | dict) for item in items):
            raise InputError(tags_refused([items]))
        return items[0] if items else None

    def add(self, counts: Counter[Any]) -> None:
        """Take in more rows' values. A class takes its commonest spelling where it first occurs."""
        values = [v for v, _ in counts.most_common() if v is not None and v not in self.counts]
        self.counts.update(counts)
        if not values:
            return
        new = [value for value in values if self._known.find(str(value)) is None]
        gaps = {value for value in new if GAP.fullmatch(tidy(str(value)))}
        self._new += [value for value in new if value not in gaps]
        either, _, marks = self._ambiguous()
        # Whether -1 is a mark depends on values yet to come, so `check_gaps` has the last word.
        gaps.update(either, marks * self.closed)
        for value in (value for value in values if value not in gaps):
            is_spelled = self.classes or isinstance(value, str)
            self.meaning[value] = self._known.find_or_add(str(value)) if is_spelled else value

    def _ambiguous(self) -> tuple[list[Any], list[Any], list[Any]]:
        """The values like NA; the other labels; and those of them that may mean "not seen"."""
        either = [value for value in self._new if tidy(str(value)) in GAPS_OR_CLASSES]
        others = [*self.classes, *(value for value in self._new if value not in either)]
        return either, others, [mark for mark in unseen_marks(others) if mark not in self.classes]

    def check_gaps(self) -> None:
        """Refuse a value that may or may not be a label. Among words, NA may be North America."""
        either, others, marks = self._ambiguous()
        words = {tidy(str(label)) for label in others} - {"true", "false"}
        unsure = marks + either * any(word[-1:].isalpha() for word in words)
        if unsure and not self.closed:
            raise InputError(
                f"In column {self.name!r}, {unsure[0]!r} may be a class or a missing label. List "
                "the classes, with it or without it, in --classes; later, in a project, in "
                "`fewlabels classes --add`."
            )

    def class_counts(self) -> Counter[Label]:
        """The rows of each class."""
        counts: Counter[Label] = Counter()
        for value, count in self.counts.items():
            if value in self.meaning:
                counts[self.meaning[value]] += count
        return counts

    def check_classes(self) -> None:
        """Refuse measurements and lists of tags and, with no classes to go by, ids and slips."""
        counts = self.class_counts()
        check_are_classes(counts, self.classes, several=self.several)
        if self.classes:
            return
        check_column(counts, self.counts.total())
        # Two real classes may look alike, but then each has its share of the rows.
        ranked = counts.most_common(MOST_CLASSES)
        for label, count in ranked:
            commoner = [other for other, rows in ranked if rows >= _RARER * count]
            # Many tags are rare, but two that differ only in punctuation are one.
            if self.several:
                commoner += [o for o, rows in ranked if rows >= count and _bare(o) == _bare(label)]
            if like := [other for other in commoner if other != label and is_slip(label, other)]:
                raise InputError(
                    f"In column {self.name!r}, is {label!r} ({count:,} row(s)) a slip for "
                    f"{like[0]!r}? Correct the file, or list all the classes in --classes."
                )


def _bare(label: Label) -> str:
    return str(label).strip(".,:!?'\"")
