"""Files that no `force` overwrites: projects, their rows, and labels that were never added."""

import json
import zlib
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from fewlabels._arrays import Label
from fewlabels.errors import InputError
from fewlabels.io.answers import EXPORT, Returned, has_mark, tables_in
from fewlabels.io.reading import read_table
from fewlabels.io.records import as_text
from fewlabels.io.tag_answers import prefixed
from fewlabels.labels.keys import class_key
from fewlabels.labels.spelling import is_skip
from fewlabels.project.adding import answers_review, context_for, returned_by
from fewlabels.project.formats import is_project
from fewlabels.project.matching import match_rows
from fewlabels.project.reading import fills_in, labels_of
from fewlabels.project.saved_learner import SavedLearner

_LARGE_BYTES = 2**22
_HASHES = 4_096
_HISTORY_COLUMNS = {"time", "kind", "purpose", "chance"}


def check_output(project: SavedLearner, path: Path) -> None:
    """Refuse a file to write whose loss could not be made good."""
    project.pool.check_output(path)
    if not path.is_file():
        return
    if is_project(path):
        raise InputError(f"{path} is a project, and is never overwritten. Choose another name.")
    written = json.loads(project.ledger.cache(_name(path)) or "{}")
    if written.get("stamp") == _stamp(path):
        return
    for number, sheet in enumerate(tables_in(path)):
        if loss := _loss(project, path, sheet, Counter(written.get("machine", {}))):
            where = f"in its sheet {sheet!r} (see --sheet), " * (number > 0)
            raise InputError(f"{path} is not overwritten: {where}{loss}, or delete the file.")


def note_written(project: SavedLearner, path: Path, machine: Counter[Label]) -> None:
    """Remember an output and the model's labels in it, to tell later whether they were edited."""
    counts = _by_key(project, machine)
    written = {"stamp": _stamp(path) if path.stat().st_size > _LARGE_BYTES else None}
    project.ledger.offer_cache(_name(path), json.dumps(written | {"machine": counts}).encode())


def machine_labels_in(frame: pd.DataFrame) -> Counter[Any]:
    """Count the model's labels in a part of an export, as `read_answers` will find them."""
    if "source" not in frame:
        return Counter()
    by_model = frame["source"] == "model"
    labels = frame["label"][by_model].dropna()
    if isinstance(labels.dtype, pd.ArrowDtype):
        counts = Counter({as_text(t): n for t, n in Counter(map(tuple, labels.tolist())).items()})
    else:
        counts = Counter(labels.value_counts().to_dict())
    marks = [name for name in prefixed(frame) if frame[name].dtype == "Int8"]
    return counts + Counter({name: int(frame[name][by_model].sum()) for name in marks})


def _by_key(project: SavedLearner, cells: Counter[Any]) -> Counter[str]:
    """Count labels however they were saved. Tags and numbers may all differ, so they are hashed."""
    counts, hashed = Counter[str](), not project.state.target.exclusive
    for cell, count in cells.items():
        key = repr(cell) if hashed and isinstance(cell, float) else class_key(cell)
        if hashed:
            with suppress(ValueError):
                key = repr(float(key.replace(",", ".")))
            key = str(zlib.crc32(key.encode()) % _HASHES)
        counts[key] += count
    return counts


def _name(path: Path) -> str:
    return f"output {path.resolve().as_uri()}"


def _stamp(path: Path) -> str:
    """With this unchanged, a large file need not be searched for labels."""
    return f"{path.stat().st_size} {path.stat().st_mtime_ns}"


def _loss(
    project: SavedLearner, path: Path, sheet: str | None, machine: Counter[str]
) -> str | None:
    """What would be lost with the file, and how to save it."""
    try:
        returned = returned_by(project, path, sheet=sheet)
    except InputError:
        unread = "it is a batch whose labels cannot be read. Ask `fewlabels add` why"
        return unread if has_mark(path, sheet=sheet) else None
    if (count := _unadded(project, returned)) and not _is_history(path, sheet):
        return (
            f"it holds {count:,} label(s) that were never added to this project. Take them with "
            "`fewlabels add`"
        )
    if returned.beside:
        return f"its column {returned.beside[0]!r} may hold labels. Move them to label and add them"
    if machine and _by_key(project, returned.machine) - machine:
        return (
            "some of the model's labels in it were changed. Set their source to 'person' and take "
            "them with `fewlabels add`"
        )
    return None


def _unadded(project: SavedLearner, returned: Returned) -> int:
    answers = [a for a in returned.answers if a.marked or (a.label and not is_skip(a.label))]
    if not answers:
        return 0
    try:
        rows = match_rows(project, answers)
    except InputError:
        # Another project has what it exported; of its batches, nothing can be known.
        return sum(answer.origin.get("batch") != EXPORT for answer in answers)
    history = project.state.history
    had = {row: {*map(history.label_now, history.answers(row))} - {None} for row in rows}
    # A class that has been corrected away since is no slip.
    ever = history.target.classes_among(label for labels in had.values() for label in labels)
    context = context_for(project, returned)
    context.classes, context.closed = sorted(ever.union(context.classes)), False
    try:
        labels = labels_of(project.state, rows, answers, context)
    except InputError:
        return len(answers)

    def is_new(at: int) -> bool:
        answer, row, label = answers[at], rows[at], labels[at]
        if label is None or row in history.withdrawn:
            return False
        completes = fills_in(project.state, row, answer, context.unknown.get(at, ()))
        return label not in had[row] or completes or answers_review(history, row, answer.origin)

    return sum(map(is_new, range(len(rows))))


def _is_history(path: Path, sheet: str | None) -> bool:
    """Whether it is from `fewlabels history`, which also has the columns row_id and label."""
    is_table = path.suffix.lower() != ".json"
    return is_table and _HISTORY_COLUMNS.issubset(read_table(path, sheet=sheet).frame)
