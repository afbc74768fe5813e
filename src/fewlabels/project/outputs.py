"""The tables that a project gives out: its labelled rows, predictions, and its history."""

from __future__ import annotations

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from fewlabels._arrays import blocks
from fewlabels._parallel import spread
from fewlabels._progress import track
from fewlabels.errors import InputError
from fewlabels.io.parts import Part, as_written
from fewlabels.io.writing import check_target, table_format, write_table
from fewlabels.project.formats import is_project
from fewlabels.project.intake import id_texts, with_columns
from fewlabels.project.layout import Layout
from fewlabels.project.pipelines import pipeline
from fewlabels.project.saved_learner import SavedLearner


def check_output(project: SavedLearner, path: Path) -> None:
    """Refuse a file that no `force` may overwrite."""
    if path.is_file() and is_project(path):
        raise InputError(f"{path} is a project, and is never overwritten. Choose another name.")
    project.pool.check_output(path)


def export(project: SavedLearner, path: Path, *, certified: bool | None, force: bool) -> str:
    """Write every row with its label. People's labels always win over the model's."""
    table_format(path)
    check_output(project, path)
    check_target(path, force=force)
    machine = project.machine_labels(certified=certified)
    pool, told = project.pool, project.labels
    labels, confidence, by_person = machine.labels, machine.confidence, np.zeros(len(pool), bool)
    rows = list(told)
    labels[rows], confidence[rows], by_person[rows] = list(told.values()), 1.0, True
    # One type for the whole column, whichever classes a run of rows happens to hold.
    kind = pd.array([label for label in pd.unique(labels) if label is not None]).dtype

    def frames() -> Iterator[pd.DataFrame]:
        here = slice(0, 0)
        for table in pool.runs("Writing rows"):
            here = slice(here.stop, here.stop + len(table))
            numbers = pa.array(np.arange(here.start, here.stop))
            ids = id_texts(numbers if pool.layout.id is None else table[pool.layout.id])
            yield pool.layout.for_writing(as_written(table)).assign(
                row_id=ids.to_pandas(),
                label=pd.array(labels[here], dtype=kind),
                source=pd.Categorical.from_codes(
                    by_person[here].astype(np.int8), ["model", "person"]
                ),
                confidence=confidence[here].round(4),
            )

    write_table(frames(), path, force=force)
    return machine.note


def predictions(
    project: SavedLearner, rows: pd.DataFrame | list[Part], *, certified: bool = False
) -> Iterator[pd.DataFrame]:
    """New rows with `label` and `confidence`, a part at a time, on the cluster if there is one."""
    pool = project.pool
    first = rows if isinstance(rows, pd.DataFrame) else rows[0].read()[:0].to_pandas()
    headers = list(pool.inputs_of(with_columns(first, pool.layout)).columns)
    work = partial(_predicted, pipeline(project, certified=certified), headers)
    if isinstance(rows, pd.DataFrame):
        pieces: list[Any] = [rows.iloc[block] for block in blocks(len(rows), 65_536)]
    else:
        pieces = rows
    yield from track(spread(work, pieces), "Predicting", total=len(pieces))


def _predicted(model: Any, headers: list[str], rows: pd.DataFrame | Part) -> pd.DataFrame:
    frame = as_written(rows.read()) if isinstance(rows, Part) else rows
    probabilities = model.predict_proba(frame.set_axis(headers, axis=1))
    return (
        Layout([])
        .for_writing(frame)
        .assign(
            label=model.classes_[probabilities.argmax(axis=1)],
            confidence=probabilities.max(axis=1).astype(float).round(4),
        )
    )


def history_frame(project: SavedLearner) -> pd.DataFrame:
    """The ledger's entries, with row ids in place of positions."""
    entries = project.state.history.entries
    frame = pd.DataFrame(entries, dtype=object)
    rows = sorted({entry.row for entry in entries if entry.row is not None})
    ids = dict(zip(rows, project.ids(rows), strict=True))
    details = [
        json.dumps(_public(e.detail), ensure_ascii=False) if e.detail else None for e in entries
    ]
    frame = frame.assign(row=frame["row"].map(ids), detail=details).rename(
        columns={"row": "row_id"}
    )
    frame.insert(0, "time", project.ledger.times()[: len(entries)])
    return frame.astype("str").assign(chance=frame["chance"].astype(float))


def _public(detail: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in detail.items() if not name.startswith("_")}
