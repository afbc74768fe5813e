"""A learner's state, and the models that follow from it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from fewlabels._arrays import Floats, Ints, Label
from fewlabels.errors import NoLabelsError
from fewlabels.features.pool import Pool
from fewlabels.labels.target import Target
from fewlabels.state.answers import context_of
from fewlabels.state.audit_split import AuditShare, AuditSplit
from fewlabels.state.history import History
from fewlabels.state.late_tags import unknown_tags
from fewlabels.strategies.round import Picks, Round, Strategy

if TYPE_CHECKING:
    from fewlabels.labels.guesses import Guesses
    from fewlabels.models.trained import Trained
    from fewlabels.models.training import Trainer

Result = TypeVar("Result")

_SLIPS = 0.02


@dataclass(frozen=True)
class Training:
    """Every labelled row, ascending, with its encoded label and its training weight."""

    rows: Ints
    y: np.ndarray
    classes: list[Label]
    weights: Floats | None


@dataclass
class State:
    """The pool, the history and the settings. All else is derived from these, and cached."""

    pool: Pool
    history: History
    model: Any
    strategy: Strategy
    audit: AuditShare
    seed: int
    keeper: Callable[[str, Callable[[], Sequence[Any]]], Sequence[Any]] | None = None
    _cache: dict[str, tuple[Any, Any]] = field(default_factory=dict)
    _memo: dict[str, Any] = field(default_factory=dict)

    def cached(self, name: str, compute: Callable[[], Result], *, key: Any = None) -> Result:
        """Compute something once for each `key`: by default, once for each state of the labels."""
        key = self.history.version if key is None else key
        if name not in self._cache or self._cache[name][0] != key:
            self._cache[name] = key, compute()
        return self._cache[name][1]

    def kept(self, name: str, compute: Callable[[], Sequence[Any]]) -> list[np.ndarray]:
        """Like `cached`, for a few arrays of numbers, which a project also keeps in its file."""

        def arrays() -> list[np.ndarray]:
            found = self.keeper(name, compute) if self.keeper else compute()
            return [np.asarray(values) for values in found]

        return self.cached(f"kept {name}", arrays)

    def rng(self, stream: int) -> np.random.Generator:
        """Randomness for one use, fixed by the seed and by how many rows have been asked for."""
        return np.random.default_rng([self.seed, stream, self.history.asks])

    @property
    def target(self) -> Target:
        return self.history.target

    @cached_property
    def trainer(self) -> Trainer:
        from fewlabels.models.training import trainer_for

        return trainer_for(self.target)(self.model, self.pool, self.seed, self.history)

    @property
    def unknown_tags(self) -> dict[int, list[Label]]:
        """For each labelled row that has any, the tags that came after its answer."""
        return self.cached("unknown tags", lambda: unknown_tags(self.history))

    @property
    def complete_labels(self) -> dict[int, Label]:
        """The labels that have no unknown tag, and so can be compared with a machine's."""
        labels, unknown = self.history.labels, self.unknown_tags
        return {row: labels[row] for row in labels if row not in unknown} if unknown else labels

    def pursues(self, kind: str) -> bool:
        """Whether the goal in force is of this kind."""
        return self.history.pursuit is not None and self.history.pursuit.detail["kind"] == kind

    @property
    def guesses(self) -> Guesses | None:
        """The pool's guesses, and those of a fitted model that the user gave."""
        return self.pool.guesses if self.model is None else self.trainer.guesses

    @property
    def has_model(self) -> bool:
        """Whether there is anything to predict from: a label, or guesses."""
        return bool(self.history.labels) or self.guesses is not None

    @property
    def classes(self) -> list[Label]:
        """The history's classes and, unless they are declared, those that only guesses name."""
        return self._with_guessed(self.history.classes)

    def check_guesses(self) -> None:
        """Refuse a source of guesses that gives no label."""
        if self.guesses is not None:
            self.target.check_guesses(self.guesses, context_of(self.history, self.classes))

    def _with_guessed(self, classes: list[Label]) -> list[Label]:
        history, guesses = self.history, self.guesses
        if guesses is None:
            return classes
        if history.declared:
            return sorted({*classes, *history.declared})
        found = self.cached("guessed classes", dict[Any, list[Label]], key=len(history.segments))
        if (key := repr([classes, history.renamed])) not in found:
            teacher = None if self.model is None else self.trainer.teacher
            certain = [] if teacher is None else teacher.classes_.tolist()
            found[key] = self.target.with_guessed(guesses, context_of(history, classes), certain)
        return list(found[key])

    @property
    def split(self) -> AuditSplit:
        segments, withdrawn = self.history.segments, list(self.history.withdrawn)
        return self.cached(
            "split",
            lambda: AuditSplit(segments, self.pool.originals, self.audit, self.seed, withdrawn),
            key=(len(segments), withdrawn),
        )

    @property
    def seen(self) -> Ints:
        """Rows that have been asked for, answered or withdrawn."""
        history = self.history
        return positions(
            [*history.asked.keys() | history.answered.keys() | history.withdrawn.keys()]
        )

    @property
    def labeled_copies(self) -> dict[int, list[int]]:
        """The labelled rows, grouped by the first row that they are an exact copy of."""

        def group() -> dict[int, list[int]]:
            groups: dict[int, list[int]] = {}
            rows = sorted(self.history.labels)
            for row, original in zip(rows, self.pool.originals[rows].tolist(), strict=True):
                groups.setdefault(original, []).append(row)
            return groups

        return self.cached("copies", group)

    @property
    def copies_agree(self) -> bool:
        """Whether exact copies have had the same label so far, but for the odd slip."""
        labels = self.history.labels
        pairs = (pair for rows in self.labeled_copies.values() for pair in pairwise(rows))
        differ = [labels[one] != labels[other] for one, other in pairs]
        return sum(differ) <= _SLIPS * len(differ)

    def round(self, candidates: Ints) -> Round:
        """What the strategy may see. Audit labels stay out, even out of the list of classes."""
        history = self.history
        audited = set(history.drawn_for("audit", "sample"))
        labeled = positions(sorted(history.labels.keys() - audited))
        classes = self.classes_of(labeled)
        if self.target.several:
            classes = self._with_guessed(sorted({*classes, *history.declared}))
        elif len(classes) > 1:
            classes = self._with_guessed(classes)
        waiting = (history.pending.keys() | history.skipped) - audited
        round = Round(
            self.trainer,
            self.strategy,
            labeled,
            self.encoded(labeled, classes),
            classes,
            candidates,
            positions(sorted(waiting)),
            self._earlier_picks(),
            self.rng(1),
            self._memo,
        )
        if not audited and classes == self.classes:
            # Both models would be trained on the same rows, so one fit serves both.
            round.train = lambda: self.delivered
        return round

    def classes_of(self, rows: Ints) -> list[Label]:
        """The classes that the labels of `rows` name, sorted."""
        return sorted(self.target.classes_among(self.history.labels[row] for row in rows.tolist()))

    def encoded(self, rows: Ints, classes: Sequence[Label]) -> np.ndarray:
        """The labels of `rows` as models learn them, with NaN for a tag that is unknown."""
        y = self.target.encoded([self.history.labels[row] for row in rows.tolist()], classes)
        if unknown := self.unknown_tags:
            column = {tag: position for position, tag in enumerate(classes)}
            for line, row in zip(y, rows.tolist(), strict=True):
                line[[column[tag] for tag in unknown.get(row, ()) if tag in column]] = np.nan
        return y

    @property
    def training(self) -> Training:
        """What the delivered model learns from: every label, the audit's included."""
        return self.cached("training", self._training)

    @property
    def delivered(self) -> Trained:
        """The model that makes the predictions."""
        if not self.has_model:
            raise NoLabelsError(
                "No row has a label yet, so there is no model. Label a batch first."
            )
        return self.cached("delivered", lambda: self.fit(slice(None)))

    def fit(self, used: Ints | slice) -> Trained:
        """A model trained on some positions of `training`."""
        data = self.training
        weights = None if data.weights is None else data.weights[used]
        return self.trainer.fit(
            data.rows[used], data.y[used], data.classes, weights, foreseen=self.history.foreseen
        )

    def _training(self) -> Training:
        rows, classes = positions(sorted(self.history.labels)), self.classes
        weights = None
        if self.strategy.training_weights:
            round = self.round(self.split.candidates(self.seen))
            if len(round.classes) > 1 and (steered := round.training_weights) is not None:
                weights = np.full(len(rows), steered.mean())
                weights[np.searchsorted(rows, round.labeled)] = steered
        return Training(rows, self.encoded(rows, classes), classes, weights)

    def _earlier_picks(self) -> list[Picks]:
        picks = self.cached("earlier", list[Picks], key=0)
        for past in self.history.rounds[len(picks) :]:
            chances = [draw.chance for draw in past.draws]
            rows = positions([draw.row for draw in past.draws])
            picks.append(Picks(rows, None if None in chances else np.array(chances), past.notes))
        return picks


def positions(values: Sequence[Any]) -> Ints:
    """An integer array, even of no values."""
    return np.array(values, dtype=np.intp)
