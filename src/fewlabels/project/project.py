"""`Project`: a `Learner` whose rows and history are in one file."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np

from fewlabels._arguments import listed, whole_number
from fewlabels._arrays import Ints, Label
from fewlabels.errors import InputError
from fewlabels.features.encoders.text import DEFAULT_EMBEDDING
from fewlabels.io.writing import atomic_write
from fewlabels.labels.checking import checked_classes
from fewlabels.labels.target import TargetName, target_named
from fewlabels.project import (
    appending,
    creation,
    duplicates,
)
from fewlabels.project.exchanging import Exchanging
from fewlabels.project.handouts import Handouts
from fewlabels.project.sources import Rows, read_source
from fewlabels.state.answers import file_context
from fewlabels.state.audit_split import checked_audit

if TYPE_CHECKING:
    from fewlabels.evaluation.goals.goal import Goal


class Project(Exchanging):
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
        data: Rows,
        *,
        target: TargetName = "class",
        id: str | None = None,
        label: str | Iterable[str] | None = None,
        guesses: str | Iterable[str] = (),
        guess_confidence: str | Iterable[str] = (),
        classes: Iterable[Label] | None = None,
        ignore: Iterable[str] = (),
        kinds: Mapping[str, str] | None = None,
        embedding: str = DEFAULT_EMBEDDING,
        features: np.ndarray | None = None,
        images: str | PathLike[str] | None = None,
        random_sample: bool = False,
        strategy: str | dict[str, Any] = "auto",
        debias: str | dict[str, Any] | None = None,
        audit: float | Literal["auto"] = "auto",
        seed: int = 0,
        prepare: bool = True,
        decimal: str | None = None,
        empty: str | None = None,
        **reading: Any,
    ) -> Self:
        """Make a project file, whole or not at all. An existing file is never replaced.

        Parameters
        ----------
        data
            Rows, or a file of them, which are copied into the project; or a folder of Parquet
            files or of pictures, which stays where it is.
        id, label
            The columns that hold each row's id, and any labels that people have already given.
            Tags may have several columns; in a name, * stands for any letters.
        guesses, guess_confidence
            One or more columns of a machine's labels, and for each how sure it is. The model
            learns from them, and people who label never see them.
        ignore, kinds, embedding
            Columns to leave out, and how to read the others: see `Featurizer`.
        features
            Your own numbers for each row, such as embeddings, used beside the columns.
        images
            The folder of the pictures that a column names, if they are not beside the file.
        random_sample
            Declares that the labelled rows were drawn at random, so they count as audit rows.
        prepare
            With False, the slow work on the features waits for `prepare`, or their first use.
        decimal, empty
            Where the labels leave it open: a number's decimal mark, "point" or "comma"; and
            whether rows without a tag are "unanswered" or have "no-tag".
        reading
            How to read a file: `encoding`, `separator`, `sheet` and the like, as `init` has them.
        """
        path = Path(path)
        creation.check_free(path)
        if callable(strategy):
            raise InputError(
                "A file holds no code: give a function as Project(path, strategy=...)."
            )
        kind, labels = target_named(target), listed(label or ())
        if random_sample and not labels:
            raise InputError("A random sample needs the column that holds its labels.")
        classes = [] if classes is None else checked_classes(classes, [])
        source = read_source(data, features, reading, images)
        left_out = dict.fromkeys(listed(ignore), "ignore")
        settings = creation.column_settings(
            source,
            id=id,
            target=kind,
            labels=labels,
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
        if embedding == DEFAULT_EMBEDDING and settings["details"]:
            embedding = "tfidf"  # References are screened by their words, so nobody waits.
        # A model's folder must be found again from wherever the next command is run.
        model = Path(embedding).resolve() if Path(embedding).is_dir() else embedding
        settings |= {"embedding": str(model), "ending": source.ending}
        with atomic_write(path) as draft:
            frame = creation.fill(draft, source, settings, kind)
            with cls(draft) as project:
                if classes:
                    project.add_classes(classes)
                history = project.state.history
                context = file_context(history, history.classes, decimal=decimal, empty=empty)
                context.separator, context.exact = source.separator, source.exact
                if labels:
                    creation.take_labels(history, project.pool, context, sampled=random_sample)
                project.state.check_guesses()
                if prepare or source.folder:
                    project.pool.compute(frame)
                    project.pool.save_caches()
                elif "picture" in settings["kinds"].values():
                    from fewlabels.features.encoders.pictures import embed_pictures

                    embed_pictures([])  # Without the extra, it could never be prepared.
                merged = project._merge_references()
        project = cls(path)
        project.notes = [
            *source.notes,
            *context.notes,
            *creation.notes(settings, project.classes, target, all_labelled=project.finished),
            *merged,
        ]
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
        data: Rows,
        *,
        features: np.ndarray | None = None,
        images: str | PathLike[str] | None = None,
        label: str | Iterable[str] | None = None,
        who: str | None = None,
        new_classes: Iterable[str] = (),
        keep_copies: bool = False,
        decimal: str | None = None,
        empty: str | None = None,
        **reading: Any,
    ) -> Ints:
        """Add the rows that the project does not have yet, and any labels. Gives their positions.

        `notes` then says what was done. Labels come from the project's label column, or from
        `label`; one that looks like a slip must be among `new_classes`. Without an id column, a
        row is known by its cells, unless you `keep_copies`.
        """
        source = read_source(data, features, reading, images, self.picture_folder)
        if source.folder:
            raise InputError("Append a folder's Parquet files one at a time.")
        said = {"new": list(new_classes), "decimal": decimal, "empty": empty}
        rows, self.notes = appending.append(
            self,
            source.seen_from(self.picture_folder),
            labels=listed(label or ()),
            who=who,
            keep_copies=keep_copies,
            said=said | {"separator": source.separator, "exact": source.exact},
        )
        self.notes += [*source.notes, *(self._merge_references() if len(rows) else [])]
        return rows

    def set_goal(self, **goal: Any) -> Goal:
        """As `Learner.set_goal`. A goal to find a class also merges duplicate records."""
        from fewlabels.evaluation import goals

        self.record_goal(**goal)
        return goals.standing(self.state)

    def record_goal(self, **goal: Any) -> None:
        """As `set_goal`, but without working out where the goal stands, which may take long."""
        from fewlabels.evaluation import goals

        unset = dict.fromkeys(["right", "find", "recall", "about", "width"])
        goals.set_goal(self.state, **unset | goal)
        self.notes = self._merge_references()

    def merge_duplicates(self) -> list[duplicates.Merge]:
        """Withdraw the later records of each paper, known by its DOI, or its title and year."""
        return duplicates.merge(self.state.history, self.pool)

    @property
    def merges(self) -> list[duplicates.Merge]:
        """Each merged `row`, the one that was `kept`, and `by` what. `restore` undoes a merge."""
        return duplicates.merges(self.state.history)

    @property
    def handouts(self) -> Handouts:
        """Who holds which waiting rows, among pages and batch files."""
        return Handouts(self)

    def _merge_references(self) -> list[str]:
        if not appending.holds_references(self) or not (count := len(self.merge_duplicates())):
            return []
        return [f"Merged {count:,} duplicate record(s); `fewlabels duplicates` lists them."]
