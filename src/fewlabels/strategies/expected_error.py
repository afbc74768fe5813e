"""Expected error reduction (Roy and McCallum, 2001).

A row's score is minus the mean entropy that the unlabelled rows would have after its label,
averaged over the labels that the model expects for it.
"""

from collections.abc import Callable, Iterator

import numpy as np

from fewlabels._arrays import Floats, Ints, blocks, some
from fewlabels._progress import track
from fewlabels.models.default_model import DefaultModel
from fewlabels.strategies.choosing import highest
from fewlabels.strategies.distances import distance_blocks
from fewlabels.strategies.logistic_update import can_update, updated_entropies
from fewlabels.strategies.round import Picks, Round
from fewlabels.strategies.uncertainty import entropy

Entropies = Callable[[Round, Ints, Ints, Ints, float], Iterator[tuple[slice, Floats]]]

# How many rows are tried, and with how many of their likeliest labels, unless the user says.
_BY_UPDATE, _BY_REFIT = (2000, 10), (100, 3)


def pick(round: Round, n: int, *, tried: int | None, labels: int | None, judged: int) -> Picks:
    """Choose the `n` best of the rows tried."""
    most = tried or _method(round)[1][0]
    rows = some(round.candidates, max(most, 2 * n), round.rng)
    return Picks(rows[highest(_scores(round, rows, labels, judged), n, round.rng)])


def scores(
    round: Round, rows: Ints, *, tried: int | None, labels: int | None, judged: int
) -> Floats:
    """The score of each row tried. Any other row takes that of the nearest one tried."""
    sample = some(rows, tried or _method(round)[1][0], round.rng)
    known = _scores(round, sample, labels, judged)
    if len(sample) == len(rows):
        return known
    parts = distance_blocks(round.features, rows, round.features[sample])
    return known[np.concatenate([cells.argmin(axis=1) for _, cells in parts])]


def _method(round: Round) -> tuple[Entropies, tuple[int, int]]:
    if isinstance(round.model.estimator, DefaultModel):
        return _posterior_entropies, _BY_UPDATE
    if can_update(round.model.estimator):
        return updated_entropies, _BY_UPDATE
    return _refitted_entropies, _BY_REFIT


def _scores(round: Round, rows: Ints, most_labels: int | None, most_judged: int) -> Floats:
    entropies, (_, usual_labels) = _method(round)
    judged = some(np.union1d(round.candidates, round.pending), most_judged, round.rng)
    if not len(judged):
        return np.zeros(len(rows))
    chances = round.probabilities(rows)
    labels = np.argsort(-chances, axis=1, kind="stable")[:, : most_labels or usual_labels]
    chances = np.take_along_axis(chances, labels, axis=1)
    weight = 1.0 if round.training_weights is None else float(round.training_weights.mean())
    after = np.empty(labels.shape)
    for block, cells in entropies(round, rows, labels, judged, weight):
        others = (rows[block, None] != judged).astype(cells.dtype)
        totals = (cells @ others[:, :, None])[:, :, 0]
        after[block] = totals / np.maximum(others.sum(axis=1, keepdims=True), 1)
    return -(chances * after).sum(axis=1) / chances.sum(axis=1)


def _refitted_entropies(
    round: Round, rows: Ints, labels: Ints, judged: Ints, weight: float
) -> Iterator[tuple[slice, Floats]]:
    inputs = round.trainer.inputs(judged)
    weights = None if round.training_weights is None else np.append(round.training_weights, weight)
    for number in track(range(len(rows)), "Trying labels"):
        known = np.append(round.labeled, rows[number])
        models = (
            round.trainer.fit(known, np.append(round.y, label), round.classes, weights)
            for label in labels[number]
        )
        cells = np.array([[entropy(model.predict_proba(inputs)) for model in models]])
        yield slice(number, number + 1), cells


def _posterior_entropies(
    round: Round, rows: Ints, labels: Ints, judged: Ints, weight: float
) -> Iterator[tuple[slice, Floats]]:
    """Condition the default model's Gaussian process on each label, keeping its settings.

    The outcomes for one row differ in a single logit each, so all of them together cost as much
    as one softmax.
    """
    model, inputs = round.model.estimator, round.trainer.inputs
    belief = model.posterior(inputs(rows), inputs(judged))
    before = model.posterior(inputs(judged), inputs(judged[:1])).mean
    before = np.ascontiguousarray(belief.sharpness * before.T, dtype=np.float32)
    scale = belief.sharpness / (belief.variance + belief.noise)
    means = belief.mean.astype(np.float32)
    for block in blocks(len(rows), max(1, 2**16 // before.size)):
        lift = (scale[block, None] * belief.covariance[block]).astype(np.float32)[:, None, :]
        logits = before - lift * means[block, :, None]
        logits -= logits.max(axis=1, keepdims=True)
        odds = np.exp(np.maximum(logits, -30, out=logits))
        terms = odds * logits
        own = np.arange(len(lift))[:, None], labels[block]
        raised = np.clip(logits[own] + lift, -30, 60)
        raised_odds = np.exp(raised)
        total = np.maximum(odds.sum(axis=1, keepdims=True) - odds[own], 0) + raised_odds
        moment = terms.sum(axis=1, keepdims=True) - terms[own] + raised * raised_odds
        yield block, np.clip(np.log(total) - moment / total, 0, np.log(len(before)))
