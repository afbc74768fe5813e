"""The answers in a file that came back: a filled table, or an export from Label Studio."""

import hashlib
import re
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd

from fewlabels._arrays import Label
from fewlabels.errors import InputError, examples
from fewlabels.io import label_studio
from fewlabels.io.layout import ENDS, MARK, OURS, Layout
from fewlabels.io.limits import ADDED_COLUMNS
from fewlabels.io.reading import read_table, sheet_names
from fewlabels.io.records import as_text, cell_texts, is_json, read_objects
from fewlabels.io.sources import opened
from fewlabels.io.tag_answers import is_from_doccano, mark_headers
from fewlabels.labels.context import doccano_notes
from fewlabels.labels.no_classes import as_list
from fewlabels.labels.tag_columns import PREFIX, Marked, holds_marks, read_marks

EXPORT = "export"
"""Stands for the batch of an answer that came in one of our exports."""
_REMARKS = re.compile(r"note|comment|remark|reason|who|by$|name$|annotator|label|date|time|sure")
_FURTHER_TAGS = re.compile(
    r"(?:label|tag|code|column)s?\d+|(?:second|2nd|other|more)(?:label|tag)s?"
)


@dataclass
class Answer:
    """One line's label, or with `None` its skip.

    `cells` are the line's copies of the row's columns, under the project's names. `origin` says
    where the answer came from; it is recorded, so that the same answer is known again.
    Where tags have a column each, the line is `marked`, and its label may be blank.
    """

    id: str | None
    label: str | None
    cells: dict[str, str]
    origin: dict[str, str]
    who: str | None = None
    marked: Marked | None = None


@dataclass
class Returned:
    """A file's answers. `strange` lists its filled columns, if none of them is the project's.

    `beside` lists the columns that someone added and filled on lines that have no answer.
    `machine` counts the labels that were passed over as the model's. `are_typed` says that the
    labels were stored as numbers.
    """

    answers: list[Answer] = field(default_factory=list)
    marks: set[str] = field(default_factory=set)
    strange: list[str] = field(default_factory=list)
    beside: list[str] = field(default_factory=list)
    machine: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    are_typed: bool = False
    separator: str | None = None
    exact: Sequence[str] = ()

    def check_label_column(self) -> None:
        """Refuse a file whose labels seem to have been typed into another column."""
        if not self.answers and self.beside:
            raise InputError(
                f"Its column label is empty. If the labels are in {self.beside[0]!r}, move them."
            )


def read_answers(
    path: Path,
    layout: Layout,
    *,
    tags: Collection[Label] | None = None,
    empty: str | None = None,
    number: bool = False,
    **reading: Any,
) -> Returned:
    """Read the lines that have an answer.

    `tags` are given if a row may have several, and `empty` is as a `Context` has it.
    `number` says that each row has one.
    """
    with opened(path, whole=True) as source:
        text, encoding = (None, "") if source.is_binary else source.text(reading.get("encoding"))
        if text is not None and is_json(source.start(encoding)):
            objects = read_objects(text)
            first = next(objects, {})
            if label_studio.is_task(first):
                return _from_tasks(list(chain([first], objects)), layout, tags, empty, number)
    table = read_table(path, **reading)
    frame = table.frame
    if table.ending == ".ris":
        # Reference managers rewrite most fields, so only the title is compared with the row.
        frame = frame[[name for name in frame if name in (*ADDED_COLUMNS, "title")]]
        if "row_id" not in frame:
            raise InputError(
                f"The records of {path.name} lack the notes that name their rows. Screen a file "
                "from `fewlabels next` or `export`, and export it again with its notes."
            )
    returned = table_answers(frame, layout, path.name, tags, empty)
    returned.notes[:0] = table.notes
    returned.separator, returned.exact = table.separator, table.exact
    return returned


def has_mark(path: Path, mark: str = MARK, sheet: str | None = None) -> bool:
    """Whether a file has the column of marks, even if its answers cannot be read."""
    with suppress(InputError), opened(path) as source:
        if source.is_binary:
            return mark in read_table(path, sheet=sheet).frame
        return mark.encode() in source.head.replace(b"\0", b"")
    return False


def tables_in(path: Path) -> Sequence[str | None]:
    """What to pass as `sheet` to read every table in a file."""
    with suppress(InputError):
        return sheet_names(path) or [None]
    return [None]


def _loose(name: str) -> str:
    return re.sub(r"[\s_-]", "", name.casefold())


def _own_columns(headers: list[str], layout: Layout) -> dict[str, str]:
    """Pair each header that names one of the project's columns with that column."""
    written = layout.written(layout.shown)
    fields = dict(zip(label_studio.field_names(written.values()), written, strict=True))
    exact = fields | {header: name for name, header in written.items()}
    loose = {_loose(header): name for header, name in exact.items() if header not in headers}
    found = {header: exact.get(header) or loose.get(_loose(header)) for header in headers}
    return {header: name for header, name in found.items() if name is not None}


def _strange(filled: list[str], own: dict[str, str]) -> list[str]:
    return [] if own else [name for name in filled if not _REMARKS.search(name.lower())]


def _from_tasks(
    tasks: list[dict[str, Any]],
    layout: Layout,
    tags: Collection[Label] | None,
    empty: str | None,
    number: bool,
) -> Returned:
    if not all(map(label_studio.is_task, tasks)):
        raise InputError("Some of its objects are Label Studio tasks, and some are not.")
    fields = list(dict.fromkeys(name for task in tasks for name in task["data"]))
    others = [name for name in fields if name not in ("row_id", layout.mark)]
    own = _own_columns(others, layout)
    returned = Returned(strange=_strange(others, own))
    for task in tasks:
        data = {name: as_text(value) for name, value in task["data"].items()}
        returned.marks.add(data.get(layout.mark, ""))
        cells = {name: data.get(header, "") for header, name in own.items()}
        id = data.get("row_id", cells.get(layout.id or ""))
        for found in label_studio.annotations(task, number=number):
            if found.values is None:
                label = None
            elif tags is not None and (found.values or empty != "unanswered"):
                label = as_text(found.values)
            elif found.values:
                label = label_studio.only_value(found.values, task.get("id"))
                returned.are_typed |= not isinstance(found.values[0], str)
            else:
                continue
            origin = {"from": found.key, "at": found.at}
            returned.answers.append(Answer(id, label, cells, origin, found.who))
    return returned


class _Columns:
    """A returned table's columns, found whatever became of their headers' case and blanks."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self._frame = frame
        self._headers = {_loose(header): header for header in reversed(list(frame))}

    def __contains__(self, name: str) -> bool:
        return _loose(name) in self._headers

    def __getitem__(self, name: str) -> list[str]:
        if name not in self:
            return [""] * len(self._frame)
        header = name if name in self._frame else self._headers[_loose(name)]
        return [cell.strip() for cell in cell_texts(self._frame[header])]


def _check_headers(frame: pd.DataFrame, layout: Layout, name: str, *, has_answers: bool) -> None:
    if "row_id" not in _Columns(frame) or not has_answers:
        raise InputError(
            f"{name} needs the columns row_id and label, but has {examples(frame, most=8)}."
        )
    if "label_2" in frame and "label_2" not in layout.columns:
        raise InputError(f"{name} has two columns called label. Rename one of them.")
    is_data = len(frame.columns) > 2 and list(frame) == layout.columns
    if is_data and "label" not in layout.label_columns and not layout.tag_columns:
        raise InputError(
            f"{name} has the columns of the project's data, whose own label column is not taken "
            "for answers. Fill in a file from `fewlabels next`, or keep only row_id and label."
        )


def _unread_tags(frame: pd.DataFrame, added: list[str], name: str) -> list[str]:
    """Notes on the columns that someone added beside the tags. Further tags must not be lost."""
    filled = [header for header in added if any(map(str.strip, cell_texts(frame[header])))]
    if further := [header for header in filled if _FURTHER_TAGS.fullmatch(_loose(header))]:
        raise InputError(
            f"Does column {further[0]!r} of {name} hold further tags? Put all of a row's tags "
            "under label, with ; between them. If it holds remarks, call it notes."
        )
    return [
        f"Column {header!r} was not read. If it marks a new tag, call it {PREFIX + header!r} and "
        "add the file again."
        for header in filled
        if not _REMARKS.search(header.lower()) and holds_marks(frame[[header]])
    ]


def _studio_labels(column: _Columns, *, several: bool) -> list[str]:
    """The answers in Label Studio's CSV or JSON-MIN export, which has a column for each control."""
    lines = zip(column["label"], column[label_studio.TYPED], column["annotation_id"], strict=True)
    if not several:
        return [", ".join(filter(None, cells)) for *cells, _ in lines]
    return [
        as_text([tag for cell in cells if cell for tag in as_list(cell) or [cell]]) if key else ""
        for *cells, key in lines
    ]


def table_answers(
    frame: pd.DataFrame,
    layout: Layout,
    name: str,
    tags: Collection[Label] | None = None,
    empty: str | None = None,
) -> Returned:
    """The answers in some lines of the file `name`."""
    column = _Columns(frame)
    exported = {"annotator", "annotation_id"} <= set(frame) - set(layout.columns)
    exported |= {"annotation_id", "lead_time", "annotator_original"} <= set(frame)
    ticks = [] if tags is None or exported else mark_headers(list(frame), layout, tags)
    _check_headers(frame, layout, name, has_answers="label" in column or exported or bool(ticks))
    ours = set(map(_loose, (*OURS, *ENDS, layout.mark, *ticks)))
    if exported:
        ours |= set(map(_loose, (*label_studio.FLAT_EXPORT_COLUMNS, label_studio.TYPED)))
    others = [header for header in frame if _loose(header) not in ours]
    own = _own_columns(others, layout)
    filled = [] if own else [header for header in others if all(cell_texts(frame[header]))]
    ids, labels, marks = column["row_id"], column["label"], column[layout.mark]
    returned = Returned(marks=set(marks), strange=_strange(filled, own))
    returned.are_typed = "label" in frame and frame["label"].dtype.kind == "f"
    # Our batches ask only for the tags that apply.
    marked = read_marks(frame[ticks], ticks=any(marks)) if ticks else [None] * len(frame)
    if exported:
        labels = _studio_labels(column, several=tags is not None)
        people, times = column["annotator"], column["updated_at"]
        keys = list(map(label_studio.annotation_key, column["annotation_id"], column["created_at"]))
    elif tags is not None and empty == "no-tag":
        labels = [label or "[]" * (not row) for label, row in zip(labels, marked, strict=True)]
    elif tags is not None and (empty or is_from_doccano(list(frame))):
        returned.notes += [] if empty else doccano_notes(labels.count("[]"))
        labels = ["" if label == "[]" else label for label in labels]
    may_be_export = ("confidence" in column or ENDS[0] in column) and layout.mark == MARK
    sources = [source.lower() for source in column["source"]] if may_be_export else []
    lines = [line for line, label in enumerate(labels) if label or marked[line]]
    added = [h for h in others if h not in own and h not in (frame.columns[0], *layout.columns)]
    if tags is not None and not exported and not sources:
        returned.notes += _unread_tags(frame.iloc[lines], added, name)
    if any(marks) and not exported:
        blank = frame.drop(index=frame.index[lines])
        returned.beside = [h for h in added if any(map(str.strip, cell_texts(blank[h])))]
    if "model" in sources:
        for line in (line for line in lines if sources[line] == "model"):
            returned.machine[labels[line]] += 1
            if row := marked[line]:
                returned.machine.update(f"{PREFIX}{tag}" for tag in row.tags)
        lines = [line for line in lines if sources[line] != "model"]
        returned.notes.append(
            f"Passed over {sources.count('model'):,} label(s) whose source is 'model'. "
            "Change the source to 'person' where you have checked one."
        )
    said = [labels[line] + str(marked[line] or "") for line in lines]
    content = repr(sorted((ids[n], text, marks[n]) for n, text in zip(lines, said, strict=True)))
    digest = hashlib.blake2b(content.encode(), digest_size=8).hexdigest()
    answered = frame.iloc[lines]
    cells = {column_name: cell_texts(answered[header]) for header, column_name in own.items()}
    for rank, line in enumerate(lines):
        beside = {column_name: texts[rank] for column_name, texts in cells.items()}
        answer = Answer(ids[line], labels[line], beside, {"from": name}, marked=marked[line])
        if exported:
            answer.who = label_studio.person(people[line])
            answer.origin = {"from": keys[line], "at": times[line]}
        elif sources and sources[line] == "person":
            answer.origin["batch"] = EXPORT
        elif marks[line]:
            answer.origin |= {"batch": marks[line].lower(), "digest": digest}
        returned.answers.append(answer)
    return returned
