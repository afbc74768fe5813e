"""`Project`: a `Learner` whose rows and history are in one file."""

from __future__ import annotations

import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from fewlabels._arguments import checked_rows, whole_number
from fewlabels._arrays import Data, Ints, Label
from fewlabels.errors import InputError, examples
from fewlabels.features.encoders.text import DEFAULT_EMBEDDING
from fewlabels.io import parts
from fewlabels.io.writing import atomic_write
from fewlabels.labels.checking import checked_classes
from fewlabels.labels.spelling import brought_labels
from fewlabels.learner import Learner
from fewlabels.project import creation, intake
from fewlabels.project.layout import OURS
from fewlabels.project.ledger import Ledger, SavedHistory
from fewlabels.project.results import Results
from fewlabels.project.stored import StoredPool, as_frame
from fewlabels.state.history import Entry
from fewlabels.state.state import positions


class Project(Learner):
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

    def __init__(
        self,
        path: str | PathLike[str],
        *,
        model: Any = None,
        strategy: str | Callable[..., Any] | None = None,
    ) -> None:
        self.path = Path(path)
        self.ledger = Ledger(self.path)
        self._own = model, strategy
        with self.ledger.transaction(writing=False):
            self._load(SavedHistory(self.ledger, lambda: self._load(self._state.history)))

    def _load(self, history: Any) -> None:
        pool = creation.open_pool(self.ledger)
        saved, (model, strategy) = pool.settings, self._own
        strategy = saved["strategy"] if strategy is None else strategy
        self._start(pool, history, model, strategy, saved["debias"], saved["audit"], saved["seed"])
        # Nothing tells whether a user's own model or strategy is the same as last time.
        if all(own is None for own in self._own):
            self._state.keeper = Results(self.ledger, history, pool.identity)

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
        folder = Path(data) if isinstance(data, str | PathLike) and Path(data).is_dir() else None
        if folder and features is not None:
            raise InputError("With a folder of Parquet files, features must be columns in them.")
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
            with closing(Ledger.create(draft)) as ledger, ledger.transaction():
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

    def close(self) -> None:
        """Let go of the file. Nothing is left to save."""
        self.ledger.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    @property
    def pool(self) -> StoredPool:
        """The stored rows. It is for the package's own use, and may change."""
        pool = self.state.pool
        assert isinstance(pool, StoredPool)
        return pool

    def ids(self, rows: Any) -> list[str]:
        """The ids of rows: the id column's values, or else their positions, counted from 0."""
        rows = checked_rows(rows, len(self.pool))
        if self.pool.layout.id is None:
            return [str(row) for row in rows]
        found = self.ledger.ids_of(rows)
        return [found[row] for row in rows]

    def find_ids(self, ids: Sequence[str]) -> dict[str, int]:
        """The position of each of `ids` that the project has."""
        if self.pool.layout.id is not None:
            return self.ledger.rows_of(ids)
        count = len(self.pool)
        numbers = {id: int(id) for id in ids if id.isascii() and id.isdigit() and len(id) < 19}
        return {id: row for id, row in numbers.items() if row < count and str(row) == id}

    def positions(self, ids: Iterable[Any]) -> Ints:
        """The positions of the rows with these ids, for `tell`."""
        texts = [str(id) for id in ids]
        found = self.find_ids(texts)
        if unknown := [id for id in texts if id not in found]:
            raise InputError(f"The project has no row with id {examples(unknown)}.")
        return positions([found[id] for id in texts])

    def table(self, rows: Any) -> pd.DataFrame:
        """Rows as they came, with the columns that someone labelling them should see."""
        pool = self.pool
        rows = positions(checked_rows(rows, len(pool)))
        hidden = self._state.history.hidden_columns
        shown = [name for name in pool.layout.shown if name not in hidden]
        return parts.as_written(pool.table(rows, shown)).set_axis(rows)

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

    def disagreements(self) -> dict[int, dict[str | None, Label]]:
        """Each person's label, for rows where people differ. The latest counts until `settle`."""
        votes = self.state.history.votes
        return {row: dict(votes[row]) for row in sorted(votes) if len(set(votes[row].values())) > 1}

    def settle(self, rows: Any, labels: Any, *, who: str | None = None) -> None:
        """Give rows their final labels, which ends any disagreement about them."""
        with self._state.history.writing() as entries:
            told = self._label_entries(rows, labels, who)
            entries += [entry._replace(detail={"settles": True}) for entry in told]

    def history(self) -> pd.DataFrame:
        """Every draw, label and correction, in order."""
        from fewlabels.project.outputs import history_frame

        return history_frame(self)

    def export(
        self, path: str | PathLike[str], *, certified: bool | None = None, force: bool = False
    ) -> str:
        """Write every row in input order, with `row_id`, `label`, `source` and `confidence`.

        Gives a sentence on whether the machine's labels are the certified ones.
        """
        from fewlabels.project.outputs import export

        return export(self, Path(path), certified=certified, force=force)

    def export_model(self, path: str | PathLike[str], *, force: bool = False) -> None:
        """Save, with skops, a scikit-learn pipeline that takes raw rows. See `load_model`."""
        from fewlabels.project.pipelines import save_model

        save_model(self, Path(path), force=force)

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
            brought = brought_labels(
                cells[name], history.classes, closed=bool(history.declared), renamed=history.renamed
            )
            self.tell(list(brought), list(brought.values()), random_sample=random_sample)
        self.pool.compute(frame)
        self.pool.save_caches()


def _frame(data: Data | str | PathLike[str], features: np.ndarray | None) -> pd.DataFrame:
    from fewlabels.io.reading import read_table

    frame = read_table(Path(data)).frame if isinstance(data, str | PathLike) else as_frame(data)
    return intake.with_vectors(frame, features)
