"""The one ask-and-tell loop."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import islice
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from fewlabels._arguments import checked_rows, share, whole_number
from fewlabels._arrays import Data, Floats, Ints, Label
from fewlabels._display import Estimates, Records
from fewlabels.errors import InputError, examples, unknown_name
from fewlabels.features.pool import Pool
from fewlabels.labels.checking import checked_answers, checked_classes, in_order_of
from fewlabels.state.audit_split import checked_audit
from fewlabels.state.batches import draw_batch
from fewlabels.state.history import Entry, History
from fewlabels.state.state import State, positions
from fewlabels.state.tables import rows_frame, summary_html
from fewlabels.strategies.strategies import resolve

if TYPE_CHECKING:
    import pandas as pd

    from fewlabels.estimates.estimate import Estimate
    from fewlabels.evaluation.advice import Advice
    from fewlabels.evaluation.certification import Certificate
    from fewlabels.evaluation.delivery import MachineLabels
    from fewlabels.evaluation.figures import Assessment
    from fewlabels.evaluation.goals.goal import Goal
    from fewlabels.evaluation.suspects import Suspect
    from fewlabels.evaluation.thresholds import Threshold
    from fewlabels.evaluation.triage import Triage
    from fewlabels.features.featurizer import Featurizer
    from fewlabels.models.fitted import Fitted


class Learner:
    """Chooses the rows worth labelling, trains a classifier, and says how good it is.

    Parameters
    ----------
    X
        The pool: a data frame, an array, a sparse matrix or a list of texts.
    model
        A classifier or pipeline with `fit` and `predict_proba`; None is ours, which tunes itself.
        One that is fitted already is also a source of guesses.
    strategy
        A name from `docs/pools.md`, or a function `strategy(model, X)` that scores each row of
        `X`, higher for more wanted.
    debias
        Draws rows at random by their scores, and trains with importance weights.
    audit
        The share of each batch that is drawn at random, to estimate accuracy. "auto" starts at a
        fifth, and grows as learning levels off.
    classes
        The only labels allowed. Without it, any label is welcome at any time.
    seed
        With the same labels, one seed gives one history.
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

    _state: State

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
        featurizer: Featurizer | None = None,
        guesses: Any = None,
        guess_confidence: Any = None,
    ) -> None:
        pool, history = Pool(X, featurizer, guesses, guess_confidence), History()
        history.apply([Entry("rows", detail={"count": len(pool)})])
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
            raise InputError(f"model must be a classifier, such as SVC(), or None; got {model!r}.")
        seed = whole_number("seed", seed)
        self._state = State(
            pool, history, model, resolve(strategy, debias), checked_audit(audit), seed
        )

    @property
    def state(self) -> State:
        """The inner state, up to date. It is for the package's own use, and may change."""
        if not self._state.history.is_held:
            self._state.history.refresh()
        return self._state

    def ask(
        self, n: int = 10, *, find: Label = None, audit_only: bool = False, review: bool = False
    ) -> Ints:
        """Give the positions of `n` rows to label, or fewer if the pool is running out.

        Rows that were asked for and not answered come first. `find` looks for rows of that class
        instead of the rows that teach the most. `audit_only` spends the batch on the estimates.
        `review` gives labelled rows that look wrong; one that is told again is not given again.
        Otherwise a goal or an open certification gets the batch. Near a goal the batch may be
        short, and once it is met, empty.
        """
        n = whole_number("n", n)
        if review:
            from fewlabels.evaluation.suspects import send_for_review

            return send_for_review(self.state, n)
        history = self.state.history
        if find is not None and history.declared and find not in history.classes:
            raise unknown_name("class", find, history.classes)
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
            declared = checked_classes(classes, history.classes)
            entries.append(Entry("classes", detail={"classes": declared}))

    def rename_class(self, old: Label, new: Label) -> None:
        """Rename a class everywhere. If `new` is a class already, the two are merged."""
        history = self._state.history
        with history.writing() as entries:
            if old not in (classes := self._state.classes):
                raise unknown_name("class", old, classes)
            others = [label for label in classes if label != old]
            if isinstance(new, str) and not isinstance(old, str):
                # Classes are all texts or all numbers, so the others become texts too.
                entries += [Entry("rename", label=str(c), detail={"old": c}) for c in others]
                others = list(map(str, others))
            [new] = checked_classes([new], others)
            entries.append(Entry("rename", label=new, detail={"old": old}))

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

    def predict(
        self,
        X: Data,
        *,
        certified: bool = False,
        threshold: Threshold | None = None,
        guesses: Any = None,
        guess_confidence: Any = None,
    ) -> np.ndarray:
        """The likeliest class of each new row, in your own values. See `fitted` and `threshold`."""
        from fewlabels.evaluation.frozen_model import certified_labels

        state = self.state
        if threshold:
            threshold.check_newest(certified)
            chances = self.predict_proba(X, guesses=guesses, guess_confidence=guess_confidence)
            return self.classes_[threshold.decide(chances, self.classes_)]
        if certified:
            return certified_labels(state, X, guesses=guesses, guess_confidence=guess_confidence)
        return state.delivered.predict(state.trainer.new_inputs(X, guesses, guess_confidence))

    def predict_proba(
        self, X: Data, *, guesses: Any = None, guess_confidence: Any = None
    ) -> Floats:
        """Class probabilities for new rows, with one column for each of `classes_`."""
        state = self.state
        return state.delivered.predict_proba(state.trainer.new_inputs(X, guesses, guess_confidence))

    def triage(self, accuracy: float) -> Triage:
        """The confidence from which labels for new rows can be accepted, at this accuracy."""
        from fewlabels.evaluation.triage import triage

        return triage(self.state, share("accuracy", accuracy))

    def threshold(
        self, label: Label, *, precision: float | None = None, recall: float | None = None
    ) -> Threshold:
        """The probability from which to give a costly class, for this precision or this recall.

        Pass it to `predict` or `machine_labels`, and work it out again after more labels.
        """
        from fewlabels.evaluation.thresholds import threshold

        return threshold(self.state, label, precision=precision, recall=recall)

    def fitted(self, *, certified: bool = False) -> Fitted:
        """The newest model or, with `certified`, the one that `certify` last froze."""
        from fewlabels.evaluation.frozen_model import frozen_model

        return frozen_model(self.state) if certified else self.state.delivered

    def machine_labels(
        self, *, certified: bool | None = None, threshold: Threshold | None = None
    ) -> MachineLabels:
        """A label for every row of the pool, from the certified model or from the newest.

        The default is the certified one, until the certification ends and training goes on.
        """
        from fewlabels.evaluation.delivery import machine_labels

        if threshold:
            threshold.check_newest(certified)
            return threshold.machine_labels(self.state)
        return machine_labels(self.state, certified=certified)

    def accuracy(self) -> Estimate:
        """The model's accuracy on new rows like the pool's, with a 95% interval."""
        from fewlabels.evaluation.figures import accuracy

        return accuracy(self.state)

    def prevalence(self) -> Estimates[Label, Estimate]:
        """Each class's share of the pool, with a 95% interval."""
        from fewlabels.evaluation.figures import prevalence

        return Estimates(prevalence(self.state))

    def guess_accuracy(self) -> Estimates[str, Estimate]:
        """How often each source of guesses is right, with a 95% interval."""
        from fewlabels.evaluation.guesses import guess_accuracy

        return Estimates(guess_accuracy(self.state))

    def assess(self) -> Assessment:
        """Every estimate: also the baseline, precision, recall, macro-F1 and the confusions."""
        from fewlabels.evaluation.figures import assess

        return assess(self.state)

    def learning_curve(self) -> Estimates[int, Estimate]:
        """The accuracy of models trained on the first so many labels."""
        from fewlabels.evaluation.growth import learning_curve

        return Estimates(learning_curve(self.state))

    def advice(self, *, width: float = 0.1) -> Advice:
        """Whether to go on labelling, and how many audit labels an interval of `width` needs."""
        from fewlabels.evaluation.advice import advise

        return advise(self.state, share("width", width))

    def suspects(self) -> Records[Suspect]:
        """Labels that are more likely wrong than right, the likeliest first."""
        from fewlabels.evaluation.suspects import suspects

        return Records(suspects(self.state))

    def certify(
        self,
        target: float | None = None,
        *,
        min_confidence: float | None = None,
        predictions: Any = None,
        confidence: Any = None,
        restart: bool = False,
    ) -> Certificate:
        """Freeze the machine's labels for the unlabelled rows, and bound the share that is right.

        From now on `ask` gives rows that check them, until `stop_certifying` or until the target
        is refuted. Calling this again gives the present bounds, which hold whenever you stop.

        Parameters
        ----------
        target
            The share to prove or refute. It may be changed later.
        min_confidence
            Covers only the rows that are at least this sure. Once the target is proved, `ask`
            gives the others.
        predictions, confidence
            Someone else's label for each row of the pool, and how sure it is, from 0 to 1.
        restart
            Freezes anew, though a certification is open.

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> X, y = load_iris(return_X_y=True)
        >>> learner = Learner(X)
        >>> learner.tell(range(0, 150, 5), y[::5])
        >>> while learner.certify(0.8).verdict == "undecided":
        ...     rows = learner.ask(10)
        ...     learner.tell(rows, y[rows])
        >>> learner.certificate.verdict
        'proved'
        """
        from fewlabels.evaluation.certification import certify
        from fewlabels.evaluation.freezing import Request

        request = Request(
            None if min_confidence is None else share("min_confidence", min_confidence),
            predictions,
            confidence,
        )
        target = None if target is None else share("target", target)
        return certify(self.state, request, target, restart=restart)

    def stop_certifying(self) -> Certificate:
        """Go back to training. The certificate and its frozen labels are kept."""
        from fewlabels.evaluation.certification import stop

        return stop(self.state)

    @property
    def certificate(self) -> Certificate | None:
        """Where the latest certification stands, if there is one."""
        from fewlabels.evaluation.certification import certificate, certifying

        state = self.state
        return certificate(state) if certifying(state.history) else None

    @property
    def training_weights(self) -> dict[int, float]:
        """The weight with which each labelled row trains the model, for use with another."""
        data = self.state.training
        weights = np.ones(len(data.rows)) if data.weights is None else data.weights
        return dict(zip(data.rows.tolist(), weights.tolist(), strict=True))

    @property
    def classes_(self) -> np.ndarray:
        """Every class that is declared, in use or guessed, sorted."""
        from fewlabels.models.fitted import class_array

        return class_array(self.state.classes)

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
        rows = self._rows(rows)
        labels = checked_answers(in_order_of(rows, labels), classes)
        if len(rows) != len(labels):
            raise InputError(f"Got {len(rows)} rows but {len(labels)} labels.")
        if history.declared and (new := set(labels).difference(classes, [None])):
            raise InputError(
                f"Not among the declared classes: {examples(sorted(new))}. They are "
                f"{examples(classes, most=30)}; add_classes() declares more."
            )
        pairs = zip(rows, labels, strict=True)
        return [
            Entry("skip" if label is None else "label", row, label, who=who) for row, label in pairs
        ]
