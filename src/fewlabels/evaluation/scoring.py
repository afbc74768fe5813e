"""What models say about the audit's rows without having seen their labels, and about the rest."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import astuple, dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np

from fewlabels._arrays import Bools, Floats, Ints, some
from fewlabels._progress import track
from fewlabels.estimates.audit import Audit
from fewlabels.evaluation.sample import audit_sample, rows_ahead
from fewlabels.state.state import State, positions

if TYPE_CHECKING:
    from fewlabels.models.class_training import ClassTrainer
    from fewlabels.models.fitted import Fitted
    from fewlabels.models.trained import Trained

# A fold's model lacks this share of the labels, and so is a little worse than the delivered one.
# The share grows with the labels, as the learning curve flattens and each fit takes longer.
_FOLD_SHARE_BY_LABELS, _MOST_FOLDS = ([300, 600], [0.035, 0.07]), 10
# From so many labels on, the default model learns from a fold's rows too. Only its tuning lacks
# them, which costs far less accuracy, so that one large fold usually does.
_LEAST_LABELS_FOR_BLIND, _BLIND_SHARE, _MOST_COPIED = 1_000, 0.4, 0.01
_LEAST_SCORED, _SCORED_PER_LABEL = 6_000, 10


@dataclass(frozen=True)
class Stage:
    """A model, and the positions in `State.training`, ascending, that it was trained on."""

    fit: Callable[[], Trained]
    used: Ints

    @cached_property
    def model(self) -> Trained:
        return self.fit()


class ScoredAudit(NamedTuple):
    """An audit for any target. The fields are those of `Audit`, with outputs for probabilities.

    `y` holds the encoded labels of the `known` lines, and `ahead` the held-out models' outputs for
    further random rows.
    """

    known: Bools
    y: np.ndarray
    rows: Ints
    held_out: Floats
    kept_in: Floats
    seen: Floats
    ahead: Floats
    comparable: Ints
    overlap: float


def latest(state: State) -> Stage:
    """The delivered model, which has every label."""
    return Stage(lambda: state.delivered, np.arange(len(state.training.rows)))


def trained_on(state: State, used: Ints) -> Stage:
    """A model that has only some of the labels."""
    used = np.sort(used)
    return Stage(partial(state.fit, used), used)


def latest_audit(state: State) -> Audit:
    """The audit of the delivered model."""
    arrays: list[Any] = state.kept("audit", lambda: astuple(audit_of(state, latest(state))))
    return state.cached("audit", lambda: Audit(*arrays))


def audit_of(state: State, stage: Stage) -> Audit:
    """Score the audit's rows as the stage's classifier would score new ones."""
    scored = scored_audit(state, stage)
    truth = np.full(len(scored.rows), -1)
    truth[scored.known] = scored.y
    confidences = state.target.confidence(scored.ahead)
    lines = scored.rows, scored.held_out, scored.kept_in, scored.seen
    return Audit(truth, *lines, confidences, scored.comparable, scored.overlap)


def scored_audit(state: State, stage: Stage) -> ScoredAudit:
    """The outputs for the audit's rows that the stage's model would give for new ones."""
    sample, data = audit_sample(state), state.training
    labeled = np.isin(sample.rows, data.rows)
    y = data.y[np.searchsorted(data.rows, sample.rows[labeled])]
    trained = np.isin(sample.rows, data.rows[stage.used])
    comparable, ahead = rows_ahead(state)
    if not trained[labeled].all() or not trained.any():
        ahead = ahead[:0]  # They would be scored by other models than the audit's rows are.
    left_out, others, whole = _cross_fitted(state, stage, sample.rows[trained], ahead)
    # An earlier stage's own model is delivered to nobody, so any that has its labels will do.
    model = whole if whole and len(stage.used) < len(data.rows) else stage.model
    kept_in = state.trainer.outputs(model, sample.rows).astype(float)
    unseen = kept_in.copy()
    unseen[trained] = left_out
    seen = np.where(sample.lent, 1, trained * _chance_of_a_twin(state, stage, sample.rows))
    overlap = float(trained.sum() / len(stage.used))
    return ScoredAudit(
        labeled, y, sample.counts, unseen, kept_in, seen, others, comparable, overlap
    )


def _chance_of_a_twin(state: State, stage: Stage, rows: Ints) -> Floats:
    """How likely a copy of each row was to be picked, had the audit not come to the row first."""
    originals, history = state.pool.originals, state.history
    present = np.delete(originals, positions(list(history.withdrawn)))
    copies = np.bincount(present, minlength=len(originals))
    picks = np.isin(state.training.rows[stage.used], history.drawn_for("pick")).sum()
    others = np.count_nonzero(copies) - (len(stage.used) - picks)
    return (copies[originals[rows]] > 1) * picks / max(others, picks, 1)


def held_out(state: State, stage: Stage, rows: Ints) -> Floats:
    """Outputs for training rows, each from a model that was trained without it."""
    return _cross_fitted(state, stage, rows, rows[:0])[0]


def _cross_fitted(
    state: State, stage: Stage, rows: Ints, others: Ints
) -> tuple[Floats, Floats, Trained | None]:
    """As `held_out`, with the outputs for `others`, which are dealt among the same models.

    Last comes one of those models, if they have all of the stage's labels.
    """
    data, trainer, whole = state.training, state.trainer, None
    uninformed = trainer.uninformed(data.classes)
    if len(stage.used) == 1:
        return np.tile(uninformed, (len(rows), 1)), np.empty((0, len(uninformed))), None
    result, rest = (np.empty((len(part), len(uninformed))) for part in (rows, others))
    places = np.searchsorted(data.rows[stage.used], rows)
    blind = _can_fit_blind(state, stage, places)
    share = _BLIND_SHARE if blind else np.interp(len(stage.used), *_FOLD_SHARE_BY_LABELS)
    folds = min(len(rows), _MOST_FOLDS, math.ceil(len(rows) / (share * len(stage.used))))
    # Rows are often sorted by class, so folds are dealt at random.
    order = np.random.default_rng([state.seed, 5]).permutation(len(rows))
    for start in track(range(folds), "Estimating accuracy"):
        fold, dealt = order[start::folds], slice(start, None, folds)
        if blind:
            whole, result[fold] = _fit_blind(state, stage, places[fold])
            rest[dealt] = trainer.outputs(whole, others[dealt])
        else:
            without = state.fit(np.delete(stage.used, places[fold]))
            outputs = trainer.outputs(without, np.append(rows[fold], others[dealt]))
            result[fold], rest[dealt] = np.split(outputs, [len(fold)])
    return result, rest, whole


def _can_fit_blind(state: State, stage: Stage, places: Ints) -> bool:
    """Leaving a row out leaves its copies out too, which a new row's would not be."""
    if len(stage.used) < _LEAST_LABELS_FOR_BLIND or not getattr(state.trainer, "fits_blind", False):
        return False
    originals = state.pool.originals[state.training.rows[stage.used]]
    _, groups, sizes = np.unique(originals, return_inverse=True, return_counts=True)
    return bool(np.sum(sizes[groups[places]] > 1) <= _MOST_COPIED * len(places))


def _fit_blind(state: State, stage: Stage, places: Ints) -> tuple[Trained, Floats]:
    """The stage's model, tuned without the labels at `places`; and their outputs when left out."""
    data, used, trainer = state.training, stage.used, cast("ClassTrainer", state.trainer)
    weights = None if data.weights is None else data.weights[used]
    labels = data.rows[used], data.y[used], data.classes, weights
    return trainer.fit_blind(*labels, places, foreseen=state.history.foreseen)


def own_held_out(state: State) -> Floats | None:
    """Each training row's probabilities when left out, if the model gives them without a refit."""

    def own() -> list[Floats]:
        model, data = state.delivered, state.training
        if (found := getattr(model.estimator, "held_out_", None)) is None:
            return []
        result = np.zeros((len(data.y), len(data.classes)), found.dtype)
        # The model may also have learnt from class names, whose rows come last.
        result[:, cast("Fitted", model).present] = found[: len(data.y)]
        return [result]

    return next((found.astype(float) for found in state.kept("left out", own)), None)


def scored_rest(state: State) -> tuple[Ints, Floats]:
    """The unlabelled rows, or a uniform sample of many, and the delivered model's outputs."""

    def score() -> tuple[Ints, Floats]:
        history = state.history
        gone = positions([*history.labels, *history.withdrawn])
        left = np.delete(np.arange(sum(history.segments)), gone)
        most = max(_LEAST_SCORED, _SCORED_PER_LABEL * len(audit_sample(state).rows))
        rows = some(left, most, np.random.default_rng([state.seed, 6]))
        return rows, state.trainer.outputs(state.delivered, rows)

    rows, outputs = state.kept("rest", score)
    return rows, outputs
