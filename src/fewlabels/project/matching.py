"""Find the row that each answer is about, from its id and the cells beside it, or refuse."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from functools import cached_property
from operator import itemgetter

import numpy as np
import pyarrow as pa

from fewlabels.errors import InputError, examples
from fewlabels.io.answers import Answer
from fewlabels.io.mangling import number_ranges, survives_as
from fewlabels.io.parts import as_written
from fewlabels.io.records import cell_texts
from fewlabels.labels.keys import date_parts, same_date, tidy
from fewlabels.project.saved_learner import SavedLearner

_LONGEST_PADDING = 20


class _Ids:
    """Lists the rows whose id a spreadsheet may have turned into a given text."""

    def __init__(self, project: SavedLearner, written: set[str]) -> None:
        self._project = project
        self._numbered = project.pool.layout.id is None
        self.exact = project.find_ids(list(written))
        asked = list(project.state.history.asked)
        # An id that the file holds intact has not also been turned into another.
        self._others = {
            id: row for id, row in zip(project.ids(asked), asked, strict=True) if id not in written
        }

    @cached_property
    def _numbers(self) -> list[tuple[object, int]]:
        ranges = ((number_ranges(id), row) for id, row in self._others.items())
        return sorted((value, row) for found, row in ranges for value, _ in found)

    @cached_property
    def _dates(self) -> dict[str, int]:
        return {id: row for id, row in self._others.items() if date_parts(id)}

    @cached_property
    def _texts(self) -> dict[str, list[int]]:
        texts = defaultdict(list)
        for id, row in self._others.items():
            texts[tidy(id)].append(row)
        return texts

    def candidates(self, id: str) -> list[int]:
        rows = [self.exact[id]] if id in self.exact else []
        if rows and (self._numbered or not self._others):
            return rows
        for value, slack in number_ranges(id):
            # Only long numbers are rounded.
            slack = (
                slack if abs(value) >= 10**11 and (slack > 0.5 or "e" in id.lower()) else 0 * slack
            )
            low = bisect_left(self._numbers, value - slack, key=itemgetter(0))
            high = bisect_right(self._numbers, value + slack, key=itemgetter(0))
            rows += [row for _, row in self._numbers[low:high]]
        if id not in self.exact:
            rows += self._texts.get(tidy(id).lstrip("'"), [])
            if date_parts(id):
                rows += [row for other, row in self._dates.items() if same_date(id, other)]
        return list(dict.fromkeys(rows)) or self._never_asked(id)

    def _never_asked(self, id: str) -> list[int]:
        integers = [
            value for value, _ in number_ranges(id) if 0 <= value < 10**15 and value % 1 == 0
        ]
        if "e" in id.lower():
            return []
        padded = {
            f"{int(value):0{width}}" for value in integers for width in range(_LONGEST_PADDING)
        }
        return list(self._project.find_ids(sorted(padded)).values())


def _lines(table: pa.Table, columns: list[str]) -> Iterator[tuple[str, ...]]:
    """Each row's cells as text. Those that are text already need no detour through pandas."""
    typed = [field.name for field in table.schema if field.type != pa.large_string()]
    texts = {name: cell_texts(cells) for name, cells in as_written(table.select(typed)).items()}
    cells = (
        texts.get(name) or [text or "" for text in table[name].to_pylist()] for name in columns
    )
    return zip(*cells, strict=True)


def _stored(
    project: SavedLearner, rows: Iterable[int], columns: list[str]
) -> dict[int, dict[str, str]]:
    rows = sorted(set(rows))
    if not columns or not rows:
        return {row: {} for row in rows}
    lines = _lines(project.pool.table(np.array(rows), columns), columns)
    return {
        row: dict(zip(columns, line, strict=True)) for row, line in zip(rows, lines, strict=True)
    }


def _differences(answer: Answer, stored: dict[str, str]) -> list[str]:
    """Name the columns that differ. A cell that is blank in the file tells nothing."""
    return [
        name
        for name, cell in answer.cells.items()
        if cell.strip() and not survives_as(stored[name], cell)
    ]


def match_rows(project: SavedLearner, answers: list[Answer]) -> list[int]:
    """Give each answer's row."""
    if any(answer.id is None for answer in answers):
        return _by_content(project, answers)
    written = [str(answer.id).strip() for answer in answers]
    if blank := [answer.label for answer, id in zip(answers, written, strict=True) if not id]:
        raise InputError(f"Some lines have a label but no row_id: {examples(blank)}.")
    ids = _Ids(project, set(written))
    options = {id: ids.candidates(id) for id in dict.fromkeys(written)}
    if unknown := [id for id, rows in options.items() if not rows]:
        raise InputError(
            f"The project has no row with id {examples(unknown)}. Is the file from another "
            "project, or was its row_id column changed?"
        )
    columns = list(answers[0].cells)
    stored = _stored(project, (row for rows in options.values() for row in rows), columns)
    rows, changed = [], []
    for answer, id in zip(answers, written, strict=True):
        fitting = [row for row in options[id] if not _differences(answer, stored[row])]
        if len(fitting) > 1 or (not fitting and len(options[id]) > 1):
            raise InputError(
                f"The id {id!r} could be any of {examples(project.ids(options[id]))}. If a "
                "spreadsheet changed the ids, put them back; an .xlsx batch keeps them intact."
            )
        rows.append((fitting or options[id])[0])
        if not fitting:
            changed.append((answer, rows[-1]))
    _check_changes(project, changed, stored, mostly_intact=2 * len(changed) <= len(answers))
    return rows


def _check_changes(
    project: SavedLearner,
    changed: list[tuple[Answer, int]],
    stored: dict[int, dict[str, str]],
    *,
    mostly_intact: bool,
) -> None:
    """Let a touched-up cell pass, as long as the line cannot be taken for another row."""
    if not changed:
        return
    columns = list(changed[0][0].cells)
    asked = _stored(project, project.state.history.asked, columns)
    values = {name: {tidy(cells[name]) for cells in asked.values()} for name in columns}
    for answer, row in changed:
        name, *more = _differences(answer, stored[row])
        cell, original = answer.cells[name], stored[row][name]
        agreeing = sum(bool(cell.strip()) for cell in answer.cells.values()) - 1
        if row in asked and not more and (agreeing >= 4 or _is_edit(original, cell)):
            # In a file that is surely ours, a new value cannot have come from another line.
            if "batch" in answer.origin and tidy(cell) not in values[name]:
                continue
            if mostly_intact and all(_differences(answer, other) for other in asked.values()):
                continue
        raise InputError(
            f"{len(changed):,} line(s) do not hold the row that their id names. For one, row "
            f"{project.ids([row])[0]!r} has {original[:60]!r} in column {name!r}, but the file has "
            f"{cell[:60]!r}. Is it from another project, or were only some columns sorted? If the "
            "ids are right and the cells were edited, delete the edited columns from the file."
        )


def _is_edit(original: str, cell: str) -> bool:
    if re.findall(r"\d+", original) != re.findall(r"\d+", cell):
        return False
    return SequenceMatcher(None, original[:1_000], cell[:1_000], autojunk=False).ratio() > 0.8


def _by_content(project: SavedLearner, answers: list[Answer]) -> list[int]:
    """Find rows that went to Label Studio without our ids. Of exact copies, take the first."""
    columns = list(answers[0].cells)
    if not columns:
        raise InputError("Its tasks have no row_id, and none of the project's columns.")
    table = project.pool.table(slice(None), columns)
    whole = set(columns) >= set(project.pool.layout.shown)
    wanted = {tuple(answer.cells[name].strip() for name in columns) for answer in answers}
    found = defaultdict(list)
    for row, cells in enumerate(_lines(table, columns)):
        if (line := tuple(map(str.strip, cells))) in wanted:
            found[line].append(row)
    rows = []
    for answer in answers:
        line = tuple(answer.cells[name].strip() for name in columns)
        if not found[line] or (len(found[line]) > 1 and not whole):
            raise InputError(
                f"Its tasks have no row_id, and {len(found[line])} rows of the project hold "
                f"{examples(cell[:60] for cell in line)}. `fewlabels next` writes tasks with ids."
            )
        rows.append(found[line][0])
    return rows
