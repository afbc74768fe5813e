"""The one ask-and-tell loop."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import islice
from numbers import Integral
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from fewlabels._arguments import checked_rows, listed, whole_number
from fewlabels._arrays import Data, Ints, Label
from fewlabels.errors import InputError, examples, unknown_name
from fewlabels.evaluation.measuring import Measuring
from fewlabels.features.pool import Pool
from fewlabels.labels.checking import checked_classes, in_order_of
from fewlabels.labels.target import TargetName, target_named
from fewlabels.state.answers import answer_entries, context_of, preamble
from fewlabels.state.audit_split import checked_audit
from fewlabels.state.batches import draw_batch
from fewlabels.state.entries import first_entries
from fewlabels.state.history import Entry, History
from fewlabels.state.late_tags import introductions
from fewlabels.state.state import State, positions
from fewlabels.state.tables import rows_frame, summary_html
from fewlabels.strategies.strategies import resolve

if TYPE_CHECKING:
    import pandas as pd

    from fewlabels.evaluation.goals.goal import Goal
    from fewlabels.features.featurizer import Featurizer


class Learner(Measuring):
    """Chooses the rows worth labelling, trains a model, and says how good it is.

    Parameters
    ----------
    X
        The pool: a data frame, an array, a sparse matrix or a list of texts.
    model
        A classifier or pipeline with `fit` and `predict_proba`, or for a number a regressor; None
        is ours, which tunes itself. One that is fitted already is also a source of guesses.
    strategy
        A name from `docs/pools.md`, or a function `strategy(model, X)` that scores each row of
        `X`, higher for more wanted.
    debias
        Draws rows at random by their scores, and trains with importance weights.
    audit
        The share of each batch that is drawn at random, to estimate accuracy. "auto" starts at a
        fifth, and grows as learning levels off.
    classes
        The only classes or tags allowed. Without it, any is welcome at any time.
    seed
        With the same labels, one seed gives one history.
    target
        What each row has: "class", "tags" (a list of them, perhaps empty) or "number".
    featurizer
        A `Featurizer` with your own column kinds or embedding model.
    guesses, guess_confidence
        A machine's label for each row, with None for a gap, and how sure it is, from 0 to 1.
        Several sources are the columns of a frame, or a mapping. See `docs/guesses.md`.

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
        audit: float | Literal["auto"] = "auto",
        classes: Iterable[Label] | None = None,
        seed: int = 0,
        *,
        target: TargetName = "class",
        featurizer: Featurizer | None = None,
        guesses: Any = None,
        guess_confidence: Any = None,
    ) -> None:
        guesses = None if guesses is None else target_named(target).listed_guesses(guesses)
        pool, history = Pool(X, featurizer, guesses, guess_confidence), History()
        history.apply(first_entries(len(pool), target))
        self._start(pool, history, model, strategy, debias, audit, seed)
        if classes is not None:
            self.add_classes(classes)
        self._state.check_guesses()

    def _start(
        self,
        pool: Pool,
        history: History,
        model: Any,
        strategy: str | Callable[..., Any],
        debias: Any,
        audit: float | Literal["auto"],
        seed: int,
    ) -> None:
        if model is not None and (isinstance(model, type) or not hasattr(model, "fit")):
            kind = history.target.estimator
            raise InputError(f"model must be a {kind}, or None; got {model!r}.")
        seed, picking = whole_number("seed", seed), resolve(strategy, debias, history.target)
        self._state = State(pool, history, model, picking, checked_audit(audit), seed)

    @property
    def target(self) -> TargetName:
        """What each row has: "class", "tags" or "number"."""
        return self._state.target.name

    def ask(
        self, n: int = 10, *, find: Label = None, audit_only: bool = False, review: bool = False
    ) -> Ints:
        """Give the positions of `n` rows to label, or fewer if the pool is running out.

        Rows that were asked for and not answered come first. `find` looks for rows of that class
        instead of the rows that teach the most. `audit_only` spends the batch on the estimates.
        `review` gives labelled rows that look wrong; one that is told again is not given again.
        With `find` too, it gives those on which that tag is unknown, the likeliest first.
        Otherwise a goal or an open certification gets the batch. Near a goal the batch may be
        short, and once it is met, empty.
        """
        n = whole_number("n", n)
        if review:
            from fewlabels.evaluation.suspects import send_for_review

            if find is not None:
                self._state.target.require("review of a late tag")
            return send_for_review(self.state, n, find)
        history = self.state.history
        if find is not None:
            history.target.require("search for a class")
        if find is not None and history.declared and find not in history.classes:
            raise unknown_name(history.target.singular, find, history.classes)
        if audit_only and not self._state.audit:
            raise InputError("No rows were set aside for an audit, since audit is 0.")
        while (missing := n - len(history.pending)) > 0:
            before = history.draw_mark
            if not (drawn := self._draw(missing, find, audit_only)):
                break
            # Drawing is slow, so it locks nobody out. It is done again if someone else drew first.
            with history.writing() as entries:
                if before == history.draw_mark:
                    entries += [
                        e for e in drawn if e.kind != "ask" or e.row not in history.answered
                    ]
                    if any(entry.kind == "ask" for entry in drawn):
                        break
        return positions(list(islice(history.pending, n)))

    def _draw(self, n: int, find: Label, audit_only: bool) -> list[Entry] | None:
        """The entries of the next batch, or of a step that comes before it."""
        state, history = self._state, self._state.history
        if audit_only:
            return draw_batch(state, n, audit_only=True)
        if find is not None:
            from fewlabels.evaluation.goals.find import draw_likeliest

            return draw_likeliest(state, n, find)
        if history.freezes:
            from fewlabels.evaluation.certification import certifying, draw_checks

            if certifying(history) and (checks := draw_checks(state, n)):
                return checks
        if history.pursuit:
            from fewlabels.evaluation import goals

            if (drawn := goals.draw(state, n)) != []:
                return drawn
        return draw_batch(state, n)

    def tell(
        self, rows: Any, labels: Any, *, who: str | None = None, random_sample: bool = False
    ) -> None:
        """Record labels for any rows, asked for or not. Telling a row again corrects it.

        The label `?` skips a row. `who` names the person who answered. `random_sample` declares
        that these rows were drawn uniformly from the whole pool, so that they count as audit rows.
        """
        history = self._state.history
        with history.writing() as entries:
            entries += self._label_entries(rows, labels, who)
            if random_sample:
                told = dict.fromkeys(entry.row for entry in entries if entry.row is not None)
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
        """Declare classes or tags. From then on, each must be declared or already in use.

        A new tag is unknown on the rows that are labelled already: see `unknown_tags`.
        """
        history = self._having("list of classes").history
        with history.writing() as entries:
            declared, known = checked_classes(classes, history.classes), self._state.classes
            new = [tag for tag in dict.fromkeys(declared) if tag not in known]
            history.target.check_names(new)
            entries += introductions(history, new, declared=True)
            entries.append(Entry("classes", detail={"classes": declared}))

    def rename_class(self, old: Label, new: Label) -> None:
        """Rename a class or tag everywhere. If `new` is one already, the two are merged."""
        history = self._having("list of classes").history
        with history.writing() as entries:
            if old not in (classes := self._state.classes):
                raise unknown_name(history.target.singular, old, classes)
            others = [label for label in classes if label != old]
            if isinstance(new, str) and not isinstance(old, str):
                # Classes are all texts or all numbers, so the others become texts too.
                entries += [Entry("rename", label=str(c), detail={"old": c}) for c in others]
                others = list(map(str, others))
            [new] = checked_classes([new], others)
            history.target.check_names([new])
            entries.append(Entry("rename", label=new, detail={"old": old}))

    def describe_class(self, label: Label, description: str) -> None:
        """Say what a class or tag means. Labellers see it, and on texts the model learns from it.

        An empty description removes the old one.
        """
        history = self._having("list of classes").history
        if not isinstance(description, str):
            raise InputError(f"A description must be a text, not {description!r}.")
        with history.writing() as entries:
            sought = history.pursuit and history.pursuit.wanted
            classes = list({*self._state.classes, sought} - {None})
            if label not in classes:
                raise unknown_name(history.target.singular, label, self._state.classes)
            own, text = classes[classes.index(label)], description.strip()
            if text != history.descriptions.get(own, ""):
                entries.append(Entry("describe", label=own, detail={"description": text}))

    @property
    def descriptions(self) -> dict[Label, str]:
        """The description of each class or tag that has one."""
        return {label: text for label, text in self.state.history.descriptions.items() if text}

    def set_goal(
        self,
        *,
        right: float | None = None,
        find: Label = None,
        recall: float | None = None,
        about: str | None = None,
        width: float | None = None,
    ) -> Goal:
        """Say what "done" means. From now on `ask` gives the rows that lead there.

        Parameters
        ----------
        right
            Every row has a label, and at least this share of them is right.
        find, recall
            People have found at least this share, by default 0.95, of the rows of that class.
        about
            With `find`: a sentence that describes what is wanted, to rank by until rows are found.
        width
            The intervals of the accuracy and of the classes' shares are at most this wide.
        """
        from fewlabels.evaluation import goals

        goals.set_goal(self.state, right=right, find=find, recall=recall, about=about, width=width)
        return goals.standing(self.state)

    def clear_goal(self) -> None:
        """Go back to batches that only teach the model."""
        from fewlabels.evaluation import goals

        goals.clear(self.state)

    @property
    def goal(self) -> Goal | None:
        """Where the goal stands, if one is set."""
        from fewlabels.evaluation import goals

        state = self.state
        return goals.standing(state) if state.history.pursuit else None

    @property
    def training_weights(self) -> dict[int, float]:
        """The weight with which each labelled row trains the model, for use with another."""
        data = self.state.training
        weights = np.ones(len(data.rows)) if data.weights is None else data.weights
        return dict(zip(data.rows.tolist(), weights.tolist(), strict=True))

    @property
    def labels(self) -> dict[int, Label]:
        """The label of each labelled row, by position."""
        state = self.state
        return {row: state.target.given(label) for row, label in state.history.labels.items()}

    @property
    def unknown_tags(self) -> dict[int, list[Label]]:
        """For each labelled row that has any, the tags that were added after its answer."""
        return {row: list(tags) for row, tags in self.state.unknown_tags.items()}

    @property
    def pending(self) -> Ints:
        """Rows that were asked for and wait for an answer."""
        return positions(list(self.state.history.pending))

    @property
    def finished(self) -> bool:
        """Whether every row has been labelled or skipped."""
        history = self.state.history
        return len(history.answered) == history.size

    @property
    def rounds(self) -> list[dict[str, Any]]:
        """What the strategy noted in each round, such as its temperature."""
        return [
            {name: note for name, note in past.notes.items() if not name.startswith("_")}
            for past in self.state.history.rounds
        ]

    def to_frame(self) -> pd.DataFrame:
        """The `status`, `label` and `who` of each row that is labelled, skipped or pending."""
        return rows_frame(self.state.history)

    def _repr_html_(self) -> str:
        return summary_html(self.state.history)

    def _rows(self, rows: Any) -> list[int]:
        return checked_rows(rows, sum(self._state.history.segments))

    def _label_entries(self, rows: Any, labels: Any, who: str | None) -> list[Entry]:
        history = self._state.history
        classes = history.classes
        is_list = isinstance(labels, list | tuple | np.ndarray) and len(listed(labels)) != 1
        is_whole = is_list or isinstance(labels, set)
        if history.target.several and isinstance(rows, Integral) and is_whole:
            labels = [labels]  # They are the one row's tags.
        rows = self._rows(rows)
        context = context_of(history, classes)
        labels = history.target.checked(in_order_of(rows, labels), classes, context)
        if len(rows) != len(labels):
            raise InputError(f"Got {len(rows)} rows but {len(labels)} labels.")
        named = history.target.classes_among(labels)
        if history.declared and (new := named.difference(classes)):
            raise InputError(
                f"Not among the declared classes: {examples(sorted(new))}. They are "
                f"{examples(classes, most=30)}; add_classes() declares more."
            )
        return preamble(history, labels, context) + answer_entries(
            dict(enumerate(labels)), rows, context, who
        )
