"""The one ask-and-tell loop."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import islice
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from fewlabels.arrays import Data, Floats, Ints, Label
from fewlabels.errors import InputError, examples, unknown_name
from fewlabels.features.pool import Pool
from fewlabels.history import Entry, History
from fewlabels.loop.batches import draw_batch
from fewlabels.loop.checks import checked_labels, checked_rows, whole_number
from fewlabels.loop.state import State, positions
from fewlabels.pool.strategies import resolve

if TYPE_CHECKING:
    from fewlabels.estimates.estimate import Estimate
    from fewlabels.features.featurizer import Featurizer


class Learner:
    """Chooses the rows worth labelling, trains a classifier, and says how good it is.

    Parameters
    ----------
    X
        The pool: a data frame, an array, a sparse matrix or a list of texts.
    model
        Any scikit-learn classifier or pipeline; None is ours, which tunes itself.
    strategy
        A name from `docs/pools.md`, or a function `strategy(model, X)` that scores each row of
        `X`, higher for more wanted.
    debias
        Draws rows at random by their scores, and trains with importance weights.
    audit
        The share of each batch that is drawn at random, to estimate accuracy.
    classes
        The only labels allowed. Without it, any label is welcome at any time.
    seed
        With the same labels, one seed gives one history.
    featurizer
        A `Featurizer` with your own column kinds or embedding model.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> learner = Learner(X)
    >>> for _ in range(4):
    ...     rows = learner.ask(10)
    ...     learner.tell(rows, y[rows])
    >>> learner.predict(X[:2])
    array([0, 0])
    >>> estimate = learner.accuracy()
    >>> estimate.low < 0.95 < estimate.high
    True
    """

    def __init__(
        self,
        X: Data,
        model: Any = None,
        strategy: str | Callable[..., Any] = "auto",
        debias: Any = None,
        audit: float = 0.2,
        classes: Iterable[Label] | None = None,
        seed: int = 0,
        *,
        featurizer: Featurizer | None = None,
    ) -> None:
        pool, history = Pool(X, featurizer), History()
        history.apply([Entry("rows", detail={"count": len(pool)})])
        self._start(pool, history, model, strategy, debias, audit, seed)
        if classes is not None:
            self.add_classes(classes)

    def _start(
        self,
        pool: Pool,
        history: History,
        model: Any,
        strategy: str | Callable[..., Any],
        debias: Any,
        audit: float,
        seed: int,
    ) -> None:
        if not isinstance(audit, Real) or not 0 <= audit <= 1:
            raise InputError(f"audit is a share of each batch, from 0 to 1; got {audit!r}.")
        if model is not None and (isinstance(model, type) or not hasattr(model, "fit")):
            raise InputError(f"model must be a classifier, such as SVC(), or None; got {model!r}.")
        seed = whole_number("seed", seed)
        self._state = State(pool, history, model, resolve(strategy, debias), float(audit), seed)

    @property
    def state(self) -> State:
        """The inner state, up to date. It is for the package's own use, and may change."""
        self._state.history.refresh()
        return self._state

    def ask(self, n: int = 10, *, find: Label = None, audit_only: bool = False) -> Ints:
        """Give the positions of `n` rows to label, or fewer if the pool is running out.

        Rows that were asked for and not answered come first. `find` looks for rows of that class
        instead of the rows that teach the most. `audit_only` spends the batch on the estimates.
        """
        n = whole_number("n", n)
        history = self.state.history
        if find is not None and history.declared and find not in history.classes:
            raise unknown_name("class", find, history.classes)
        if audit_only and not self._state.audit:
            raise InputError("No rows were set aside for an audit, since audit is 0.")
        while (missing := n - len(history.pending)) > 0:
            before = history.asks, len(history.segments)
            drawn = draw_batch(self._state, missing, audit_only=audit_only, find=find)
            # Drawing is slow, so it locks nobody out. It is done again if someone else drew first.
            with history.writing() as entries:
                if before == (history.asks, len(history.segments)):
                    entries += [
                        e for e in drawn if e.kind != "ask" or e.row not in history.answered
                    ]
                    break
        return positions(list(islice(history.pending, n)))

    def tell(
        self, rows: Any, labels: Any, *, who: str | None = None, random_sample: bool = False
    ) -> None:
        """Record labels for any rows, asked for or not. Telling a row again corrects it.

        `who` names the person who answered. `random_sample` declares that these rows were drawn
        uniformly from the whole pool, so that they count as audit rows.
        """
        history = self._state.history
        with history.writing() as entries:
            entries += self._label_entries(rows, labels, who)
            if random_sample:
                told = dict.fromkeys(entry.row for entry in entries)
                if late := [row for row in told if row in history.asked or row in history.labels]:
                    raise InputError(
                        f"Rows {examples(late)} were already asked for or labelled, so they "
                        "cannot join a random sample."
                    )
                entries[:0] = [Entry("draw", row, purpose="sample") for row in told]

    def skip(self, rows: Any, *, who: str | None = None) -> None:
        """Record that rows cannot be labelled. They are not asked for again, but can be told."""
        with self._state.history.writing() as entries:
            entries += [Entry("skip", row, who=who) for row in self._rows(rows)]

    def undo(self, rows: Any, *, who: str | None = None) -> None:
        """Take back a label or a skip. A row that was asked for is pending again."""
        with self._state.history.writing() as entries:
            entries += [Entry("clear", row, who=who) for row in self._rows(rows)]

    def add_classes(self, classes: Iterable[Label]) -> None:
        """Declare classes. From then on, a label must be declared or already in use."""
        history = self._state.history
        with history.writing() as entries:
            declared = checked_labels(classes, history.classes)
            entries.append(Entry("classes", detail={"classes": declared}))

    def rename_class(self, old: Label, new: Label) -> None:
        """Rename a class everywhere. If `new` is a class already, the two are merged."""
        history = self._state.history
        with history.writing() as entries:
            if old not in history.classes:
                raise unknown_name("class", old, history.classes)
            [new] = checked_labels([new], history.classes)
            entries.append(Entry("rename", label=new, detail={"old": old}))

    def predict(self, X: Data) -> np.ndarray:
        """The likeliest class of each new row, in your own values."""
        state = self.state
        return state.delivered.predict(state.trainer.new_inputs(X))

    def predict_proba(self, X: Data) -> Floats:
        """Class probabilities for new rows, with one column for each of `classes_`."""
        state = self.state
        return state.delivered.predict_proba(state.trainer.new_inputs(X))

    def accuracy(self) -> Estimate:
        """The model's accuracy on new rows like the pool's, with a 95% interval."""
        from fewlabels.assessment import figures

        return figures.accuracy(self.state)

    def prevalence(self) -> dict[Label, Estimate]:
        """Each class's share of the pool, with a 95% interval."""
        from fewlabels.assessment import figures

        return figures.prevalence(self.state)

    @property
    def classes_(self) -> np.ndarray:
        """Every class that is declared or in use, sorted."""
        from fewlabels.models.training import class_array

        return class_array(self.state.history.classes)

    @property
    def labels(self) -> dict[int, Label]:
        """The label of each labelled row, by position."""
        return dict(self.state.history.labels)

    @property
    def pending(self) -> Ints:
        """Rows that were asked for and wait for an answer."""
        return positions(list(self.state.history.pending))

    @property
    def finished(self) -> bool:
        """Whether every row has been labelled or skipped."""
        history = self.state.history
        return len(history.answered) == sum(history.segments)

    @property
    def rounds(self) -> list[dict[str, Any]]:
        """What the strategy noted in each round, such as its temperature."""
        return [
            {name: note for name, note in past.notes.items() if not name.startswith("_")}
            for past in self.state.history.rounds
        ]

    def _rows(self, rows: Any) -> list[int]:
        return checked_rows(rows, sum(self._state.history.segments))

    def _label_entries(self, rows: Any, labels: Any, who: str | None) -> list[Entry]:
        history = self._state.history
        classes = history.classes
        rows, labels = self._rows(rows), checked_labels(labels, classes)
        if len(rows) != len(labels):
            raise InputError(f"Got {len(rows)} rows but {len(labels)} labels.")
        if history.declared and (new := set(labels).difference(classes)):
            raise InputError(
                f"Not among the declared classes: {examples(sorted(new))}. They are "
                f"{examples(classes, most=30)}; add_classes() declares more."
            )
        pairs = zip(rows, labels, strict=True)
        return [Entry("label", row, label, who=who) for row, label in pairs]
