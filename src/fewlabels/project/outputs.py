"""The tables that a project gives out: its labelled rows, predictions, and its history."""

from __future__ import annotations

import json
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import pyarrow as pa

from fewlabels._arrays import Floats, blocks
from fewlabels._parallel import spread
from fewlabels._progress import track
from fewlabels.errors import InputError, NoLabelsError
from fewlabels.io.layout import Layout
from fewlabels.io.names import find_column
from fewlabels.io.parts import Part, as_written
from fewlabels.project.intake import id_texts, with_columns
from fewlabels.project.pipelines import pipeline
from fewlabels.project.saved_learner import SavedLearner

if TYPE_CHECKING:
    from fewlabels.evaluation.thresholds import Threshold
    from fewlabels.evaluation.triage import Triage


def exported(
    project: SavedLearner, *, certified: bool | None, people_only: bool, threshold: Threshold | None
) -> tuple[Iterator[pd.DataFrame], str]:
    """The pool's rows with their labels, a run at a time, and a sentence on the machine's labels.

    People's labels always win over the model's.
    """
    pool, told, history = project.pool, project.labels, project.state.history
    by_person, extra = np.zeros(len(pool), bool), {}
    by_person[list(told)] = True
    confidence: Floats
    if people_only:
        if certified is not None or threshold:
            raise InputError("People's labels alone come from no model, and need no threshold.")
        if not told:
            raise NoLabelsError("No row has a label yet. Label a batch first.")
        labels, confidence = np.full(len(pool), None), np.ones(len(pool))
        wanted, note = by_person, "The other rows are left out."
    else:
        machine = project.machine_labels(certified=certified, threshold=threshold)
        labels, confidence, note = machine.labels, machine.confidence, machine.note
        wanted = np.ones(len(pool), bool)
        wanted[list(history.withdrawn)] = False
        if history.pursuit and history.pursuit.detail["kind"] == "right":
            # A column of the user's keeps this name, under which `add` knows it again.
            taken = find_column("proved", pool.layout.columns)
            extra["fewlabels_proved" if taken else "proved"] = machine.certified
    labels[list(told)], confidence[list(told)] = list(told.values()), 1.0
    # One type for the whole column, whichever classes a run of rows happens to hold.
    kind = pd.array([label for label in pd.unique(labels) if label is not None]).dtype

    def frames() -> Iterator[pd.DataFrame]:
        stop = 0
        for run in pool.runs("Writing rows"):
            start, stop = stop, stop + len(run)
            if not len(here := start + np.flatnonzero(wanted[start:stop])):
                continue
            table = run if len(here) == len(run) else run.take(here - start)
            ids = id_texts(pa.array(here) if pool.layout.id is None else table[pool.layout.id])
            yield pool.layout.for_writing(as_written(table)).assign(
                row_id=ids.to_pandas().array,
                label=pd.array(labels[here], dtype=kind),
                source=pd.Categorical.from_codes(
                    by_person[here].astype(np.int8), ["model", "person"]
                ),
                confidence=confidence[here].round(4),
                **{name: values[here] for name, values in extra.items()},
            )

    return frames(), note


def predictions(
    project: SavedLearner,
    rows: pd.DataFrame | list[Part],
    *,
    certified: bool = False,
    triage: Triage | None = None,
    threshold: Threshold | None = None,
) -> Iterator[pd.DataFrame]:
    """New rows with `label` and `confidence`, a part at a time, on the cluster if there is one."""
    pool = project.pool
    first = rows if isinstance(rows, pd.DataFrame) else rows[0].read()[:0].to_pandas()
    headers = list(pool.inputs_of(with_columns(first, pool.layout)).columns)
    if project.state.trainer.uses_features:
        pool.check_model()
    model = pipeline(project, certified=certified)
    work = partial(_predicted, model, pool.layout, headers, triage, threshold)
    if isinstance(rows, pd.DataFrame):
        pieces: list[Any] = [rows.iloc[block] for block in blocks(len(rows), 65_536)]
    else:
        pieces = rows
    yield from track(spread(work, pieces), "Predicting", total=len(pieces))


def _predicted(
    model: Any,
    layout: Layout,
    headers: list[str],
    triage: Triage | None,
    threshold: Threshold | None,
    rows: pd.DataFrame | Part,
) -> pd.DataFrame:
    frame = as_written(rows.read()) if isinstance(rows, Part) else rows
    named = frame.set_axis(headers, axis=1)
    guesses, sure = layout.guesses_in(named)
    guessed = {} if guesses is None else {"guesses": guesses, "guess_confidence": sure}
    probabilities = model.predict_proba(named, **guessed)
    codes = (
        threshold.decide(probabilities, model.classes_)
        if threshold
        else probabilities.argmax(axis=1)
    )
    confidence = probabilities[np.arange(len(codes)), codes].astype(float)
    ours = {
        "label": model.classes_[codes],
        "confidence": confidence.round(4),
    }
    if triage:
        ours["decision"] = triage.marks(confidence)
    return Layout([]).for_writing(frame, ours).assign(**ours)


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
