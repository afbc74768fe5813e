"""The tables that a project gives out: its labelled rows, predictions, and its history."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import pyarrow as pa

from fewlabels._arrays import Floats, Label, blocks
from fewlabels._parallel import spread
from fewlabels._progress import track
from fewlabels.errors import InputError, NoLabelsError
from fewlabels.io.layout import ENDS, Layout
from fewlabels.io.names import find_column
from fewlabels.io.parts import Part, as_written
from fewlabels.io.tag_answers import as_lists, as_marks, prefixed
from fewlabels.io.writing import table_format
from fewlabels.labels.target import Target
from fewlabels.project.intake import id_texts
from fewlabels.project.pipelines import pipeline
from fewlabels.project.saved_learner import SavedLearner

if TYPE_CHECKING:
    from fewlabels.evaluation.thresholds import Threshold
    from fewlabels.evaluation.triage import Triage

_SOURCES = ["model", "person"]
_ON_ENDS = "For the model's values, label_low and label_high are the ends of a 90% interval."


@dataclass(frozen=True)
class Form:
    """How labels are written: for tags, whether as lists, and which tags have a column each."""

    target: Target
    classes: list[Label]
    as_lists: bool
    tags: list[Label]

    @classmethod
    def of(cls, project: SavedLearner, path: Path, tags: list[Label]) -> Form:
        has_lists = table_format(path).startswith((".jsonl", ".parquet"))
        return cls(project.state.target, project.classes, has_lists, tags)

    def cells(self, labels: np.ndarray, kind: Any = None) -> Any:
        """The column `label`, of the dtype `kind` if a row has one value."""
        if not self.target.several:
            return labels if kind is None else pd.array(labels, dtype=kind)
        if self.as_lists:
            return as_lists(labels.tolist(), self.classes)
        text = cache(self.target.text)
        return pd.array([None if t is None else text(tuple(t)) for t in labels], dtype="str")

    def marks(self, labels: np.ndarray, unknown: dict[int, list[Label]]) -> dict[str, Any]:
        """The tags' own columns."""
        return as_marks(labels.tolist(), self.tags, unknown) if self.tags else {}

    def beside(self, layout: Layout, frame: pd.DataFrame, ours: Iterable[str]) -> pd.DataFrame:
        """The user's columns, under headers that cannot be taken for ours."""
        stale = prefixed(frame) if self.target.several else []
        return layout.for_writing(frame, [name.lower() for name in (*ours, *stale)])


def exported(
    project: SavedLearner,
    form: Form,
    *,
    certified: bool | None,
    people_only: bool,
    threshold: Threshold | None,
) -> tuple[Iterator[pd.DataFrame], str]:
    """The pool's rows with their labels, a run at a time, and a sentence on the machine's labels.

    People's labels always win over the model's.
    """
    pool, history, unknown = project.pool, project.state.history, project.unknown_tags
    rows, told = list(history.labels), np.fromiter(history.labels.values(), object)
    by_person, wanted = np.zeros(len(pool), bool), np.ones(len(pool), bool)
    by_person[rows], wanted[list(history.withdrawn)] = True, False
    if people_only:
        if certified is not None or threshold:
            raise InputError("People's labels alone come from no model, and need no threshold.")
        if not rows:
            raise NoLabelsError("No row has a label yet. Label a batch first.")
        names = ENDS if form.target.numeric else ["confidence"]
        labels, extra = np.full(len(pool), None), {name: np.ones(len(pool)) for name in names}
        wanted, note = by_person, "The other rows are left out."
    else:
        labels, extra, note = _by_machine(project, certified, threshold)
    labels[rows] = told
    for name in extra.keys() & {"confidence", *ENDS}:
        extra[name][rows] = told if name in ENDS else 1.0
    if unknown:
        way = "their cells are empty" if form.tags else "--tag-columns shows where"
        note += f" On {len(unknown):,} labelled row(s), tags that came later are unknown: {way}."
    # One type for the whole column, whichever classes a run of rows happens to hold.
    kind: Any = float
    if form.target.exclusive:
        kind = pd.array([label for label in pd.unique(labels) if label is not None]).dtype

    def frames() -> Iterator[pd.DataFrame]:
        stop = 0
        for run in pool.runs("Writing rows"):
            start, stop = stop, stop + len(run)
            if not len(here := start + np.flatnonzero(wanted[start:stop])):
                continue
            table = run if len(here) == len(run) else run.take(here - start)
            ids = id_texts(pa.array(here) if pool.layout.id is None else table[pool.layout.id])
            places = np.flatnonzero(np.isin(here, list(unknown))).tolist()
            ours = {
                "row_id": ids.to_pandas().array,
                "label": form.cells(labels[here], kind),
                "source": pd.Categorical.from_codes(by_person[here].astype(np.int8), _SOURCES),
                **{name: values[here] for name, values in extra.items()},
                **form.marks(labels[here], {at: unknown[here[at]] for at in places}),
            }
            theirs = form.beside(pool.layout, as_written(table), extra.keys() & ENDS)
            yield pd.concat([theirs, pd.DataFrame(ours, theirs.index)], axis=1)

    return frames(), note


def _by_machine(
    project: SavedLearner, certified: bool | None, threshold: Threshold | None
) -> tuple[np.ndarray, dict[str, np.ndarray], str]:
    """Every row's label from the model, the columns that say how sure it is, and a sentence."""
    state = project.state
    _require(state.target, certified, threshold)
    if state.target.numeric:
        outputs = state.trainer.outputs(state.delivered, np.arange(len(state.pool)))
        values, *ends = _significant(outputs).T
        return values, dict(zip(ENDS, ends, strict=True)), _ON_ENDS
    machine = project.machine_labels(certified=certified, threshold=threshold)
    extra: dict[str, np.ndarray] = {"confidence": machine.confidence.round(4)}
    if state.pursues("right"):
        # A column of the user's keeps this name, under which `add` knows it again.
        taken = find_column("proved", project.pool.layout.columns)
        extra["fewlabels_proved" if taken else "proved"] = machine.certified
    return machine.labels, extra, machine.note


def _require(target: Target, certified: bool | None, threshold: Threshold | None) -> None:
    if certified or threshold:
        target.require("certification" if certified else "threshold")


def _significant(outputs: Floats) -> Floats:
    """Predictions and their intervals, each to a thousandth or so of its interval's width."""
    outputs = outputs.astype(float)
    width = np.maximum(outputs[:, 2] - outputs[:, 1], 1e-9 * np.abs(outputs[:, 0]))
    digits = 3 - np.floor(np.log10(np.where((width > 0) & np.isfinite(width), width, 1)))
    for count in np.unique(digits):
        outputs[digits == count] = outputs[digits == count].round(int(count))
    return outputs + 0.0


def predictions(
    project: SavedLearner,
    form: Form,
    rows: pd.DataFrame | list[Part],
    *,
    certified: bool = False,
    triage: Triage | None = None,
    threshold: Threshold | None = None,
) -> Iterator[pd.DataFrame]:
    """New rows with their labels, a part at a time, on the cluster if there is one."""
    pool = project.pool
    _require(form.target, certified, threshold)
    first = rows if isinstance(rows, pd.DataFrame) else rows[0].read()[:0].to_pandas()
    headers = list(pool.inputs_of(first).columns)
    if project.state.trainer.uses_features:
        pool.check_model()
    if certified or not project.state.trainer.uses_features:
        model = [step for _, step in pipeline(project, certified=certified).steps]
    else:  # The same two steps, without loading scikit-learn.
        model = [pool.featurizer, project.state.delivered]
    work = partial(_predicted, model, form, pool.layout, headers, triage, threshold)
    if isinstance(rows, pd.DataFrame):
        pieces: list[Any] = [rows.iloc[block] for block in blocks(len(rows), 65_536)]
    else:
        pieces = rows
    yield from track(spread(work, pieces), "Predicting", total=len(pieces))


def _predicted(
    model: Any,
    form: Form,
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
    reading, trained = model
    inputs = named if reading == "passthrough" else reading.transform(named)
    outputs = trained.outputs(inputs, **guessed)
    if form.target.numeric:
        ours = dict(zip(("label", *ENDS), _significant(outputs).T, strict=True))
    else:
        labels, confidence = _decided(trained, form.target, outputs, threshold)
        ours = {"label": form.cells(labels), "confidence": confidence.round(4)}
        ours |= {"decision": triage.marks(confidence)} if triage else {}
        ours |= form.marks(labels, {})
    theirs = form.beside(Layout([]), frame, ours)
    return pd.concat([theirs, pd.DataFrame(ours, theirs.index)], axis=1)


def _decided(
    model: Any, target: Target, outputs: Floats, threshold: Threshold | None
) -> tuple[np.ndarray, Floats]:
    if threshold is None:
        return model.labels_of(outputs), target.confidence(outputs).astype(float)
    return threshold.applied(model, outputs, target)


def history_frame(project: SavedLearner) -> pd.DataFrame:
    """The ledger's entries, with row ids in place of positions."""
    entries = project.state.history.entries
    frame = pd.DataFrame(entries, dtype=object)
    rows = sorted({entry.row for entry in entries if entry.row is not None})
    ids = dict(zip(rows, project.ids(rows), strict=True))
    details = [
        json.dumps(_public(e.detail), ensure_ascii=False) if e.detail else None for e in entries
    ]
    text = project.state.target.text
    frame["label"] = pd.Series(
        [text(e.label) if e.kind == "label" else e.label for e in entries], dtype=object
    )
    frame = frame.assign(row=frame["row"].map(ids), detail=details).rename(
        columns={"row": "row_id"}
    )
    frame.insert(0, "time", project.ledger.times()[: len(entries)])
    return frame.astype("str").assign(chance=frame["chance"].astype(float))


def _public(detail: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in detail.items() if not name.startswith("_")}
