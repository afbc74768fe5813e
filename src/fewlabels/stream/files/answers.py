"""Filled files of wanted rows, and the marks that tie their lines to one stream."""

from __future__ import annotations

import zlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy import sparse

from fewlabels._arrays import Matrix
from fewlabels.errors import InputError
from fewlabels.labels.gaps import spelled
from fewlabels.labels.spelling import is_skip, read_labels
from fewlabels.stream.live import LiveStream

if TYPE_CHECKING:
    from fewlabels.io.answers import Answer
    from fewlabels.io.layout import Layout

MARK = "fewlabels_stream"
"""The column of marks."""


class Taken(NamedTuple):
    """What became of a file's labels. `changed` has a row, its label so far and the file's."""

    learned: int
    repeated: int
    changed: list[tuple[int, str, str]]
    skipped: int
    unawaited: list[int]
    new_classes: list[str]
    notes: list[str]


@dataclass
class Answers:
    """A stream's own name, and the latest labels that files gave it."""

    name: str
    rows: list[int] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)

    @classmethod
    def of_new(cls, state: Path) -> Answers:
        """Named after the state's place, so a run that was cut short gives the same marks again."""
        return cls(f"s{zlib.crc32(bytes(state.resolve())):08x}")

    def marks(self, X: Matrix) -> list[str]:
        """The name and a checksum of each row, which tells apart copies of one state too."""
        X = sparse.csr_matrix(X, dtype="<f8", copy=True)
        X.sum_duplicates()
        X.eliminate_zeros()
        cells = np.column_stack([X.indices, X.data]).astype("<f8", order="C")
        spans = zip(X.indptr[:-1].tolist(), X.indptr[1:].tolist(), strict=True)
        return [f"{self.name}-{zlib.crc32(cells[start:stop].data):08x}" for start, stop in spans]

    def take(
        self,
        path: Path,
        live: LiveStream,
        layout: Layout,
        *,
        classes: list[str],
        new: Iterable[str],
        **reading: Any,
    ) -> Taken:
        """Learn the labels of the rows that wait or, if the file cannot be used, none.

        A label that may be a slip for one of `classes` is refused, unless it is in `new`.
        """
        from fewlabels.io.answers import read_answers

        returned = read_answers(path, layout, **reading)
        if not self.wrote(returned.marks):
            raise InputError(
                f"{path} was written for another stream. Give it that stream's --state. If its "
                f"row_ids are right for this one too, delete the column {MARK}."
            )
        returned.check_label_column()
        lines = [(self._row_of(a, live, path), spelled(a.label) or "?") for a in returned.answers]
        meaning = read_labels((t for _, t in lines), classes, closed=False, renamed={}, new=new)
        typed: dict[int, str | None] = {}
        for row, text in lines:
            if typed.setdefault(row, meaning[text]) != meaning[text]:
                raise InputError(f"{path} gives row {row} two different labels.")
        given = {row: label for row, label in typed.items() if label is not None}
        earlier = dict(zip(self.rows, self.labels, strict=True))
        rows = sorted(row for row in given if row in live.waiting)
        labels = [given[row] for row in rows]
        changed = [
            (row, earlier[row], now) for row, now in given.items() if earlier.get(row, now) != now
        ]
        repeated = len(given.keys() & earlier.keys()) - len(changed)
        unawaited = sorted(given.keys() - earlier.keys() - live.waiting.keys())
        live.tell(rows, labels)
        most = int(live.engine.settings.max_pending)
        self.rows, self.labels = (self.rows + rows)[-most:], (self.labels + labels)[-most:]
        new_classes = sorted(set(labels) - set(classes))
        skipped = len(typed) - len(given)
        return Taken(len(rows), repeated, changed, skipped, unawaited, new_classes, returned.notes)

    def wrote(self, marks: Iterable[str]) -> bool:
        """Whether none of these marks is another stream's."""
        return all(mark.lower().startswith(self.name) for mark in marks if mark)

    def _row_of(self, answer: Answer, live: LiveStream, path: Path) -> int:
        if (row := _row_seen(answer, live)) is None:
            raise InputError(f"{path} has the row_id {answer.id!r}, which no row has had.")
        mark = answer.origin.get("batch")
        if mark and row in live.waiting and [mark] != self.marks(live.waiting[row][0]):
            raise InputError(
                f"In {path}, the line with row_id {row} is about another row. Were only some "
                "columns sorted, or is it from another copy of the state?"
            )
        return row


class Asker(NamedTuple):
    """A stream that has asked for labels, and the columns of the files that it writes."""

    answers: Answers
    live: LiveStream
    layout: Layout


def _row_seen(answer: Answer, live: LiveStream) -> int | None:
    text = spelled(answer.id) or ""
    is_number = text.isdecimal() and len(text) < 20
    return int(text) if is_number and int(text) < live.engine.count("seen") else None


def check_no_answers(path: Path, *, stream: Asker | None = None, from_data: bool = True) -> None:
    """Refuse to overwrite labels that people gave, unless this run's `stream` has taken them.

    `from_data` says that this run copies labels from its rows, as the last one then did too.
    """
    from fewlabels.io.answers import has_mark, tables_in

    for sheet in tables_in(path) if path.is_file() else []:
        # Any bytes can be read as Latin-1, and it matters only which cells are filled.
        for encoding in None, "latin-1":
            with suppress(InputError):
                loss = _loss(path, stream, from_data, sheet=sheet, encoding=encoding)
                break
        else:
            loss = "may hold labels, but cannot be read" * has_mark(path, MARK, sheet)
        if loss:
            raise InputError(
                f"{path} {loss}, so it is not overwritten. Take them with `fewlabels stream "
                "--answers`, or delete the file."
            )


def _loss(path: Path, stream: Asker | None, from_data: bool, **reading: Any) -> str:
    from fewlabels.io.answers import table_answers
    from fewlabels.io.layout import Layout
    from fewlabels.io.reading import read_chunks

    count, layout = 0, stream.layout if stream else Layout([], mark=MARK)
    for frame in read_chunks(path, **reading):
        if MARK in frame:  # Only a blank label got a mark, so one beside a mark was typed.
            frame = frame[frame[MARK].fillna("") != ""]
        elif from_data and "chance" in frame:
            break
        returned = table_answers(frame, layout, path.name)
        answers = [answer for answer in returned.answers if not is_skip(str(answer.label))]
        if stream and stream.answers.wrote(returned.marks):
            if returned.beside:
                return f"may hold labels in its column {returned.beside[0]!r} in place of label"
            rows = (_row_seen(answer, stream.live) for answer in answers)
            count += sum(row is None or row in stream.live.waiting for row in rows)
        else:
            count += len(answers)
    return f"holds {count:,} label(s) that this run's state has never taken" if count else ""
