"""`Project`: a `Learner` whose rows and history are in one file."""

from __future__ import annotations

import uuid
from collections.abc import Iterable, Mapping
from contextlib import closing
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from fewlabels._arguments import listed, whole_number
from fewlabels._arrays import Data, Ints, Label
from fewlabels.errors import InputError, examples
from fewlabels.features.encoders.text import DEFAULT_EMBEDDING
from fewlabels.io import parts
from fewlabels.io.writing import atomic_write, check_target, table_format, write_table
from fewlabels.labels.checking import checked_classes
from fewlabels.project import appending, batches, creation, intake, outputs, overwriting, pipelines
from fewlabels.project.handouts import Handouts
from fewlabels.project.layout import OURS
from fewlabels.project.ledger import Ledger
from fewlabels.project.saved_learner import SavedLearner
from fewlabels.project.stored import as_frame
from fewlabels.state.audit_split import checked_audit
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
        guesses: str | Iterable[str] = (),
        guess_confidence: str | Iterable[str] = (),
        classes: Iterable[Label] | None = None,
        ignore: Iterable[str] = (),
        kinds: Mapping[str, str] | None = None,
        embedding: str = DEFAULT_EMBEDDING,
        features: np.ndarray | None = None,
        random_sample: bool = False,
        strategy: str | dict[str, Any] = "auto",
        debias: str | dict[str, Any] | None = None,
        audit: float | Literal["auto"] = "auto",
        seed: int = 0,
        prepare: bool = True,
        **reading: Any,
    ) -> Self:
        """Make a project file, whole or not at all. An existing file is never replaced.

        Parameters
        ----------
        data
            Rows, or a file of them, which are copied into the project; or a folder of Parquet
            files, which stays where it is.
        id, label
            The columns that hold each row's id, and any labels that people have already given.
        guesses, guess_confidence
            One or more columns of a machine's labels, and for each how sure it is. The model
            learns from them, and people who label never see them.
        ignore, kinds, embedding
            Columns to leave out, and how to read the others: see `Featurizer`.
        features
            Your own numbers for each row, such as embeddings, used beside the columns.
        random_sample
            Declares that the labelled rows were drawn at random, so they count as audit rows.
        prepare
            With False, the slow work on the features waits for `prepare`, or their first use.
        reading
            How to read a file: `encoding`, `separator`, `sheet` and the like, as `init` has them.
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
        frame = found[0].read().to_pandas() if folder else _frame(data, features, reading)
        table = intake.as_table(frame)
        left_out = dict.fromkeys(listed(ignore), "ignore")
        settings = creation.column_settings(
            frame,
            id=id,
            label=label,
            guesses=listed(guesses or ()),
            confidences=listed(guess_confidence or ()),
            kinds={**(kinds or {}), **left_out},
            classes=classes,
        )
        settings |= {
            "strategy": strategy,
            "debias": debias,
            "audit": checked_audit(audit),
            "seed": whole_number("seed", seed),
        }
        # A model's folder must be found again from wherever the next command is run.
        model = Path(embedding).resolve() if Path(embedding).is_dir() else embedding
        settings |= {"embedding": str(model), "project": uuid.uuid4().hex}
        settings["ending"] = ".parquet" if folder else frame.attrs.get("ending", ".csv")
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
                project._take_labels(random_sample)
                project.state.check_guesses()
                if prepare or folder:
                    project.pool.compute(None if folder else table.to_pandas())
                    project.pool.save_caches()
        project = cls(path)
        project.notes = creation.notes(settings, all_labelled=project.finished)
        return project

    def prepare(self) -> None:
        """Work out the rows' features now, if `create` left them for later."""
        self.pool.prepare()

    @property
    def prepared(self) -> bool:
        """Whether the features have been worked out, here or by another process."""
        return self.pool.is_prepared

    def append(
        self,
        data: Data | str | PathLike[str],
        *,
        features: np.ndarray | None = None,
        who: str | None = None,
        new_classes: Iterable[str] = (),
        keep_copies: bool = False,
        **reading: Any,
    ) -> Ints:
        """Add the rows that the project does not have yet, and any labels. Gives their positions.

        `notes` then says what was done. Labels are checked as those of a batch are, so a class that
        looks like a slip must be among `new_classes`. Without an id column, a row is known by its
        cells, unless you `keep_copies`.
        """
        frame = _frame(data, features, reading)
        rows, self.notes = appending.append(
            self, frame, who=who, new_classes=new_classes, keep_copies=keep_copies
        )
        return rows

    @property
    def handouts(self) -> Handouts:
        """Who holds which waiting rows, among pages and batch files."""
        return Handouts(self)

    @property
    def ending(self) -> str:
        """The file ending that writes the rows in the format that they came in."""
        return self.pool.settings.get("ending", ".csv")

    def check_output(self, path: str | PathLike[str]) -> None:
        """Refuse a file to write that is a project, or holds labels that were never added."""
        overwriting.check_output(self, Path(path))

    def write_batch(self, rows: Any, path: str | PathLike[str], *, force: bool = False) -> None:
        """Write rows for someone to label: a table, or to `.json` Label Studio's tasks."""
        self.check_output(path)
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
        self,
        path: str | PathLike[str],
        *,
        certified: bool | None = None,
        people_only: bool = False,
        force: bool = False,
    ) -> str:
        """Write every row in input order, with `row_id`, `label`, `source` and `confidence`.

        Gives a sentence on whether the machine's labels are the certified ones. `people_only`
        writes just the rows that people labelled. Withdrawn rows are always left out.
        """
        self._check_table(path, force)
        with self.snapshot():
            frames, note = outputs.exported(self, certified=certified, people_only=people_only)
            write_table(frames, path, force=force)
        return note

    def export_predictions(
        self,
        data: Data | str | PathLike[str],
        path: str | PathLike[str],
        *,
        certified: bool = False,
        accuracy: float | None = None,
        features: np.ndarray | None = None,
        force: bool = False,
    ) -> str:
        """Write new rows, or those of a file or a folder, with a `label` and a `confidence`.

        With `accuracy` they gain a `decision`, as `triage` makes it. Gives what that rests on.
        """
        if certified and accuracy is not None:
            raise InputError("Rows are marked to accept or review by the newest model only.")
        self._check_table(path, force)
        folder = _folder(data, features)
        rows = parts.folder_parts(folder) if folder else _frame(data, features, {})
        with self.snapshot():
            triage = None if accuracy is None else self.triage(accuracy)
            frames = outputs.predictions(self, rows, certified=certified, triage=triage)
            write_table(frames, path, force=force)
        return str(triage or "")

    def export_model(
        self, path: str | PathLike[str], *, certified: bool = False, force: bool = False
    ) -> None:
        """Save the newest model, or the certified one, as data. `load_model` opens it."""
        self.check_output(path)
        with self.snapshot():
            pipelines.save_model(self, Path(path), force=force, certified=certified)

    def _check_table(self, path: str | PathLike[str], force: bool) -> None:
        """Refuse a table to write now, before the work that is to fill it."""
        table_format(path)
        self.check_output(path)
        check_target(path, force=force)

    def _take_labels(self, random_sample: bool) -> None:
        """Record the labels that came with the first rows."""
        pool, history = self.pool, self._state.history
        if (name := pool.layout.label) is not None:
            table = pool.table(slice(None), list({name, *OURS}.intersection(pool.layout.columns)))
            labels = intake.labels_in(
                table, pool.layout, history.classes, bool(history.declared), {}
            )
            self.tell(list(labels), list(labels.values()), random_sample=random_sample)


def _folder(data: Data | str | PathLike[str], features: np.ndarray | None) -> Path | None:
    if not isinstance(data, str | PathLike) or not Path(data).is_dir():
        return None
    if features is not None:
        raise InputError("With a folder of Parquet files, features must be columns in them.")
    return Path(data)


def _frame(
    data: Data | str | PathLike[str], features: np.ndarray | None, reading: dict[str, Any]
) -> pd.DataFrame:
    from fewlabels.io.reading import read_table

    is_file = isinstance(data, str | PathLike)
    if reading and not is_file:
        raise InputError(f"These are no options for rows in memory: {examples(reading)}.")
    frame = read_table(Path(data), **reading).frame if is_file else as_frame(data)
    return intake.with_vectors(frame, features)
