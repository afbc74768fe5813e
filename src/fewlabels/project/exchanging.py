"""The part of a project that writes files, and takes filled ones back."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from fewlabels._arrays import Label
from fewlabels.errors import InputError
from fewlabels.features.columns.inputs import Columns
from fewlabels.features.encoders.text import language_notes
from fewlabels.io.writing import check_target, table_format, write_table
from fewlabels.project import adding, batches, outputs, overwriting, pipelines
from fewlabels.project.saved_learner import SavedLearner
from fewlabels.project.sources import Rows, read_source

if TYPE_CHECKING:
    from fewlabels.evaluation.thresholds import Threshold


class Exchanging(SavedLearner):
    """Batches, exports, predictions and the model, as files."""

    @property
    def ending(self) -> str:
        """The file ending that writes the rows in the format that they came in."""
        return self.pool.settings.get("ending", ".csv")

    def check_output(self, path: str | PathLike[str]) -> None:
        """Refuse a file to write that is a project, or holds labels that were never added."""
        overwriting.check_output(self, Path(path))

    def write_batch(
        self,
        rows: Any,
        path: str | PathLike[str],
        *,
        tag_columns: bool | Iterable[Label] | None = None,
        force: bool = False,
    ) -> None:
        """Write rows for someone to label: a table, or to `.json` Label Studio's tasks.

        `tag_columns` gives every tag, or those listed, a column to mark; by default, if the
        project's first labels came so. A tag that is not marked stays as it was on its row.
        """
        self.check_output(path)
        with self.snapshot():
            tags = batches.column_tags(self, tag_columns)
            batches.write_batch(self, rows, Path(path), force=force, tags=tags)

    def add_batch(
        self,
        path: str | PathLike[str],
        *,
        who: str | None = None,
        new_classes: Iterable[str] = (),
        decimal: str | None = None,
        empty: str | None = None,
        **reading: Any,
    ) -> adding.Added:
        """Take the labels of a filled batch, all or none, and say what was new in it.

        `decimal` and `empty` are as in `create`.
        """
        said = {"new": list(new_classes), "decimal": decimal, "empty": empty}
        return adding.add_batch(self, Path(path), who=who, said=said, **reading)

    def history(self) -> pd.DataFrame:
        """Every draw, label and correction, in order."""
        with self.snapshot():
            return outputs.history_frame(self)

    def export(
        self,
        path: str | PathLike[str],
        *,
        certified: bool | None = None,
        people_only: bool = False,
        tag_columns: bool | None = None,
        threshold: Threshold | None = None,
        verbatim: bool = False,
        force: bool = False,
    ) -> str:
        """Write every row in input order, with `row_id`, `label`, `source` and `confidence`.

        Gives a sentence on whether the machine's labels are the certified ones. `people_only`
        writes just the rows that people labelled. Withdrawn rows are always left out. `verbatim`
        writes even those texts unchanged to CSV that a spreadsheet would run as formulas.
        `tag_columns` adds a column of 1 and 0 for each tag. A number has no `confidence`, but
        `label_low` and `label_high`.
        """
        self._check_table(path, force)
        with self.snapshot():
            form = outputs.Form.of(self, Path(path), batches.column_tags(self, tag_columns))
            frames, note = outputs.exported(
                self, form, certified=certified, people_only=people_only, threshold=threshold
            )
            notes = self._write(frames, Path(path), force=force, verbatim=verbatim)
        return " ".join([note, *notes])

    def export_predictions(
        self,
        data: Rows,
        path: str | PathLike[str],
        *,
        certified: bool = False,
        accuracy: float | None = None,
        tag_columns: bool | None = None,
        threshold: Threshold | None = None,
        verbatim: bool = False,
        features: np.ndarray | None = None,
        images: str | PathLike[str] | None = None,
        force: bool = False,
    ) -> str:
        """Write new rows, or those of a file or a folder, with labels as `export` has them.

        With `accuracy` they gain a `decision`, as `triage` makes it. Gives what that rests on.
        """
        if threshold and (certified or accuracy is not None):
            raise InputError("A threshold goes with neither the certified model nor an accuracy.")
        if certified and accuracy is not None:
            raise InputError("Rows are marked to accept or review by the newest model only.")
        self._check_table(path, force)
        source = read_source(data, features, {}, images, self.picture_folder)
        rows = list(source.parts) or source.frame
        with self.snapshot():
            triage = None if accuracy is None else self.triage(accuracy)
            form = outputs.Form.of(self, Path(path), batches.column_tags(self, tag_columns))
            frames = outputs.predictions(
                self, form, rows, certified=certified, triage=triage, threshold=threshold
            )
            notes = self._write(frames, Path(path), force=force, verbatim=verbatim)
            if self.state.trainer.uses_features:
                table = Columns(self.pool.inputs_of(source.frame))
                notes += language_notes(self.pool.featurizer.columns_, table)
        return " ".join([*map(str, filter(None, [triage, threshold])), *source.notes, *notes])

    def export_model(
        self, path: str | PathLike[str], *, certified: bool = False, force: bool = False
    ) -> None:
        """Save the newest model, or the certified one, as data. `load_model` opens it."""
        self.check_output(path)
        if certified:
            self._having("certification")
        with self.snapshot():
            pipelines.save_model(self, Path(path), force=force, certified=certified)

    def _check_table(self, path: str | PathLike[str], force: bool) -> None:
        """Refuse a table to write now, before the work that is to fill it."""
        table_format(path)
        batches.check_format(self, Path(path))
        self.check_output(path)
        check_target(path, force=force)

    def _write(self, frames: Iterable[pd.DataFrame], path: Path, **how: Any) -> list[str]:
        machine = Counter[Label]()

        def counted(frame: pd.DataFrame) -> pd.DataFrame:
            machine.update(overwriting.machine_labels_in(frame))
            return frame

        relevant = batches.relevant_class(self)
        notes = write_table(map(counted, frames), path, relevant=relevant, **how)
        overwriting.note_written(self, path, machine)
        return notes
