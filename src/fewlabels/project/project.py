"""`Project`: a `Learner` whose rows and history are in one file."""

from __future__ import annotations

import uuid
from collections.abc import Iterable, Mapping
from contextlib import closing
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from fewlabels._arguments import whole_number
from fewlabels._arrays import Data, Ints, Label
from fewlabels.errors import InputError
from fewlabels.features.encoders.text import DEFAULT_EMBEDDING
from fewlabels.io import parts
from fewlabels.io.writing import atomic_write, write_table
from fewlabels.labels.checking import checked_classes
from fewlabels.labels.spelling import column_labels
from fewlabels.project import batches, creation, intake, outputs, pipelines
from fewlabels.project.layout import OURS
from fewlabels.project.ledger import Ledger
from fewlabels.project.saved_learner import SavedLearner
from fewlabels.project.stored import as_frame
from fewlabels.state.history import Entry


class Project(SavedLearner):
    """A `Learner` in a file. Every draw and label is on disk before the call returns.

    `Project(path)` opens a file that `Project.create` or `fewlabels init` made. The file holds no
    code, so your own `model`, or a `strategy` function, is given at each opening. Several
    processes may have one project open; each thread needs its own `Project`.

    Examples
    --------
    >>> import tempfile
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> path = Path(tempfile.mkdtemp(), "iris.fl")
    >>> with Project.create(path, X) as project:
    ...     rows = project.ask(10)
    ...     project.tell(rows, y[rows])
    >>> with Project(path) as project:
    ...     len(project.labels)
    10
    """

    @classmethod
    def create(
        cls,
        path: str | PathLike[str],
        data: Data | str | PathLike[str],
        *,
        id: str | None = None,
        label: str | None = None,
        classes: Iterable[Label] | None = None,
        ignore: Iterable[str] = (),
        kinds: Mapping[str, str] | None = None,
        embedding: str = DEFAULT_EMBEDDING,
        features: np.ndarray | None = None,
        random_sample: bool = False,
        strategy: str | dict[str, Any] = "auto",
        debias: str | dict[str, Any] | None = None,
        audit: float = 0.2,
        seed: int = 0,
    ) -> Self:
        """Make a project file, whole or not at all. An existing file is never replaced.

        Parameters
        ----------
        data
            Rows, or a file of them, which are copied into the project; or a folder of Parquet
            files, which stays where it is.
        id, label
            The columns that hold each row's id, and any labels that you already have.
        ignore, kinds, embedding
            Columns to leave out, and how to read the others: see `Featurizer`.
        features
            Your own numbers for each row, such as embeddings, used beside the columns.
        random_sample
            Declares that the labelled rows were drawn at random, so they count as audit rows.
        """
        path = Path(path)
        creation.check_free(path)
        if callable(strategy):
            raise InputError(
                "A file holds no code: give a function as Project(path, strategy=...)."
            )
        if random_sample and label is None:
            raise InputError("A random sample needs the column that holds its labels.")
        classes = [] if classes is None else checked_classes(classes, [])
        folder = _folder(data, features)
        found = parts.folder_parts(folder) if folder else []
        frame = found[0].read().to_pandas() if folder else _frame(data, features)
        table = intake.as_table(frame)
        left_out = dict.fromkeys([ignore] if isinstance(ignore, str) else ignore, "ignore")
        settings = creation.column_settings(
            frame, id=id, label=label, kinds={**(kinds or {}), **left_out}, classes=classes
        )
        settings |= {
            "strategy": strategy,
            "debias": debias,
            "audit": audit,
            "seed": whole_number("seed", seed),
        }
        # A model's folder must be found again from wherever the next command is run.
        model = Path(embedding).resolve() if Path(embedding).is_dir() else embedding
        settings |= {"embedding": str(model), "project": uuid.uuid4().hex}
        with atomic_write(path) as draft:
            with closing(Ledger(draft, new=True)) as ledger, ledger.transaction():
                ledger.save_settings(settings)
                if folder:
                    creation.refer_to_folder(ledger, folder, found)
                else:
                    creation.store_table(ledger, table)
                count = sum(count for _, count, _ in ledger.parts())
                ledger.add_entries([Entry("rows", detail={"count": count})], 0)
            with cls(draft) as project:
                if classes:
                    project.add_classes(classes)
                project._take_in(0, None if folder else table.to_pandas(), random_sample)
        return cls(path)

    def append(
        self, data: Data | str | PathLike[str], *, features: np.ndarray | None = None
    ) -> Ints:
        """Add rows with the same columns, and any labels in them. Gives their positions."""
        frame = intake.with_columns(_frame(data, features), self.pool.layout)
        # This refuses unfit rows early, and fills the embedding cache before others are locked out.
        self.pool.new_features(frame)
        # A second opening does the work, so that a failure leaves this one as it was.
        with Project(self.path) as project, project.ledger.transaction():
            start = len(project.pool)
            with project.state.history.writing() as entries:
                creation.append_table(project.ledger, project.pool, frame)
                entries.append(Entry("rows", detail={"count": len(frame)}))
            project._take_in(start)
        return np.arange(start, start + len(frame))

    def check_output(self, path: str | PathLike[str]) -> None:
        """Refuse a file to write that is a project, or would become part of this one's rows."""
        outputs.check_output(self, Path(path))

    def write_batch(self, rows: Any, path: str | PathLike[str], *, force: bool = False) -> None:
        """Write rows for someone to label: a table, or to `.json` Label Studio's tasks."""
        with self.snapshot():
            batches.write_batch(self, rows, Path(path), force=force)

    def add_batch(
        self,
        path: str | PathLike[str],
        *,
        who: str | None = None,
        new_classes: Iterable[str] = (),
        **reading: Any,
    ) -> batches.Added:
        """Take the labels of a filled batch, all or none, and say what was new in it."""
        return batches.add_batch(self, Path(path), who=who, new_classes=new_classes, **reading)

    def history(self) -> pd.DataFrame:
        """Every draw, label and correction, in order."""
        with self.snapshot():
            return outputs.history_frame(self)

    def export(
        self, path: str | PathLike[str], *, certified: bool | None = None, force: bool = False
    ) -> str:
        """Write every row in input order, with `row_id`, `label`, `source` and `confidence`.

        Gives a sentence on whether the machine's labels are the certified ones.
        """
        with self.snapshot():
            return outputs.export(self, Path(path), certified=certified, force=force)

    def export_predictions(
        self,
        data: Data | str | PathLike[str],
        path: str | PathLike[str],
        *,
        certified: bool = False,
        features: np.ndarray | None = None,
        force: bool = False,
    ) -> None:
        """Write new rows, or those of a file or a folder, with a `label` and a `confidence`."""
        self.check_output(path)
        folder = _folder(data, features)
        rows = parts.folder_parts(folder) if folder else _frame(data, features)
        with self.snapshot():
            write_table(outputs.predictions(self, rows, certified=certified), path, force=force)

    def export_model(self, path: str | PathLike[str], *, force: bool = False) -> None:
        """Save, with skops, a scikit-learn pipeline that takes raw rows. See `load_model`."""
        self.check_output(path)
        with self.snapshot():
            pipelines.save_model(self, Path(path), force=force)

    def _take_in(
        self, start: int, frame: pd.DataFrame | None = None, random_sample: bool = False
    ) -> None:
        """Record the labels that came with the rows from `start` on, and make the features."""
        pool, history = self.pool, self._state.history
        if (name := pool.layout.label) is not None:
            wanted = {name, *OURS}.intersection(pool.layout.columns)
            cells = parts.as_written(pool.table(slice(start, None), list(wanted)))
            cells.index += start
            if name == "label" and intake.is_export(cells):
                cells = cells[cells["source"] == "person"]
            brought = column_labels(
                cells[name], history.classes, closed=bool(history.declared), renamed=history.renamed
            )
            self.tell(list(brought), list(brought.values()), random_sample=random_sample)
        self.pool.compute(frame)
        self.pool.save_caches()


def _folder(data: Data | str | PathLike[str], features: np.ndarray | None) -> Path | None:
    if not isinstance(data, str | PathLike) or not Path(data).is_dir():
        return None
    if features is not None:
        raise InputError("With a folder of Parquet files, features must be columns in them.")
    return Path(data)


def _frame(data: Data | str | PathLike[str], features: np.ndarray | None) -> pd.DataFrame:
    from fewlabels.io.reading import read_table

    frame = read_table(Path(data)).frame if isinstance(data, str | PathLike) else as_frame(data)
    return intake.with_vectors(frame, features)
