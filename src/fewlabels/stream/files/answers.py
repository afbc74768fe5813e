"""Filled files of wanted rows, and the marks that tie their lines to one stream."""

from __future__ import annotations

import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from fewlabels._arrays import Matrix
from fewlabels.errors import InputError
from fewlabels.labels.gaps import Gaps
from fewlabels.stream.files.labels import Spellings
from fewlabels.stream.live import LiveStream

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
        gaps: Gaps,
        spellings: Spellings,
        *,
        new: Iterable[str],
        **reading: Any,
    ) -> Taken:
        """Learn the labels of the rows that wait or, if the file cannot be used, none.

        A label that may be a slip is refused, unless it is in `new`.
        """
        from fewlabels.labels.spelling import read_labels

        lines = self._read(path, live, gaps, **reading)
        classes = list(dict.fromkeys([*live.engine.classes, *map(spellings.of, gaps.declared)]))
        texts = [text for _, text in lines]
        meaning = read_labels(texts, classes, closed=False, renamed={}, new=new)
        typed: dict[int, str | None] = {}
        for row, text in lines:
            if typed.setdefault(row, meaning[text]) != meaning[text]:
                raise InputError(f"{path} gives row {row} two different labels.")
        given = {row: label for row, label in typed.items() if label is not None}
        earlier = dict(zip(self.rows, self.labels, strict=True))
        rows = sorted(row for row in given if row in live.waiting)
        labels = [spellings.of(given[row]) for row in rows]
        changed = [
            (row, earlier[row], now) for row, now in given.items() if earlier.get(row, now) != now
        ]
        repeated = len(given.keys() & earlier.keys()) - len(changed)
        unawaited = sorted(given.keys() - earlier.keys() - live.waiting.keys())
        live.tell(rows, labels)
        most = int(live.engine.settings.max_pending)
        self.rows, self.labels = (self.rows + rows)[-most:], (self.labels + labels)[-most:]
        new_classes = sorted(set(labels) - set(classes))
        return Taken(len(rows), repeated, changed, len(typed) - len(given), unawaited, new_classes)

    def _read(
        self, path: Path, live: LiveStream, gaps: Gaps, **reading: Any
    ) -> list[tuple[int, str]]:
        """The row and the text of each line that has a label."""
        import pandas as pd

        from fewlabels.io.names import column_named, find_column
        from fewlabels.io.reading import read_table
        from fewlabels.stream.files.frames import labels_in

        frame = read_table(path, **reading).frame
        ids, labels = frame[column_named("row_id", frame)], frame[column_named("label", frame)]
        rows = pd.to_numeric(ids, errors="coerce").to_numpy(float, na_value=np.nan)
        marks = frame[column].tolist() if (column := find_column(MARK, frame)) else [""] * len(ids)
        names, lines = labels_in(labels, gaps), []
        for i in np.flatnonzero(names.keys >= 0).tolist():
            mark = str(marks[i]).strip().lower()
            if mark and not mark.startswith(self.name):
                raise InputError(
                    f"{path} was written for another stream. Give it that stream's --state. If its "
                    f"row_ids are right for this one too, delete the column {MARK}."
                )
            if not (0 <= rows[i] < live.engine.count("seen") and rows[i].is_integer()):
                raise InputError(f"{path} has the row_id {ids.iloc[i]!r}, which no row has had.")
            row = int(rows[i])
            if mark and row in live.waiting and [mark] != self.marks(live.waiting[row][0]):
                raise InputError(
                    f"In {path}, the line with row_id {row} is about another row. Were only some "
                    "columns sorted, or is it from another copy of the state?"
                )
            lines.append((row, names.at(i)))
        return lines


def check_no_answers(
    path: Path, *, name: str = "", live: LiveStream | None = None, from_data: bool = True
) -> None:
    """Refuse to overwrite labels that people gave, unless the stream of that `name` took them.

    `from_data` says that this run copies labels from its rows, as the last one then did too.
    """
    if not path.is_file():
        return
    # Any bytes can be read as Latin-1, and it matters only which cells are filled.
    for reading in {}, {"encoding": "latin-1"}:
        try:
            count = _untaken(path, name, live, from_data, **reading)
        except InputError:
            continue
        if count:
            raise InputError(
                f"{path} holds {count:,} label(s) that this run's state has never taken, so it is "
                "not overwritten. Take them with `fewlabels stream --answers`, or delete the file."
            )
        return


def _untaken(
    path: Path, name: str, live: LiveStream | None, from_data: bool, **reading: Any
) -> int:
    import pandas as pd

    from fewlabels.io.names import find_column
    from fewlabels.io.reading import read_chunks
    from fewlabels.labels.spelling import is_skip

    count = 0
    for frame in read_chunks(path, **reading):
        ids, labels, marks = (find_column(each, frame) for each in ("row_id", "label", MARK))
        if not (ids and labels) or (not marks and from_data and find_column("chance", frame)):
            return 0
        texts = frame[labels].astype("str").fillna("").str.strip()
        frame = frame[texts.isin([text for text in texts.unique() if text and not is_skip(text)])]
        if marks:
            frame = frame[frame[marks].fillna("") != ""]
        if live:
            ours = frame[marks].str.strip().str.lower().str.startswith(name) if marks else True
            rows = pd.to_numeric(frame[ids], errors="coerce")
            settled = (rows < live.engine.count("seen")) & ~rows.isin(live.waiting)
            frame = frame[~(settled & ours)]
        count += len(frame)
    return count
