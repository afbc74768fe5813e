"""Sampling-weighted active learning (Imberg, Jonasson and Axelson-Fisk, 2020)."""

import numpy as np
from scipy.special import xlogy

from fewlabels._arrays import Floats, Ints, blocks, some
from fewlabels.strategies import uncertainty
from fewlabels.strategies.curvature import (
    along_rows,
    design,
    kronecker_sum,
    label_covariance,
    main_directions,
)
from fewlabels.strategies.past import (
    model_key,
    remembered,
    rescaled,
    settled,
    totals_by_label,
    weight_notes,
)
from fewlabels.strategies.round import Picks, Round

_MOST_SUMMED = 20_000


def pick(round: Round, n: int, *, variant: str) -> Picks:
    """Make `n` independent draws among the candidates. Some may be the same row."""
    sizes = remembered(round, "swal", model_key(round), lambda: sampling_scores(round, variant))
    sizes = sizes[round.candidates].astype(float)
    sizes = np.maximum(sizes, 1e-6 * sizes.mean() or 1.0)
    chances = sizes / sizes.sum()
    drawn = round.rng.choice(len(chances), n, p=chances)
    notes = {**weight_notes(round), "_size": len(round.labeled) + len(round.pending) + len(chances)}
    return Picks(round.candidates[drawn], chances[drawn], notes)


def training_weights(round: Round, *, scale: str) -> Floats:
    """The running mean w ← w + b(g − w) in closed form. Each row's expected weight is 1.

    A row gets 1/π for each time that it was drawn, and 1 for each draw of every later round. Rows
    that were labelled without being drawn count as a uniform sample taken at the start.
    """
    rounds, size = settled(round), len(round.trainer.pool)
    if not rounds:
        return rescaled(np.full(len(round.labeled), size / len(round.labeled)), scale, size)
    rows = np.concatenate([picks.rows for picks in rounds])
    counts = [len(picks.rows) for picks in rounds]
    later = np.repeat(len(rows) - np.cumsum(counts), counts)
    distinct, first = np.unique(rows, return_index=True)
    initial = ~np.isin(round.labeled, distinct)
    weights = initial * float(rounds[0].notes["_size"] + len(rows))
    weights += totals_by_label(round, rows, 1 / np.concatenate([p.chances for p in rounds]))
    weights += totals_by_label(round, distinct, later[first])
    weights /= initial.sum() + len(rows)
    return rescaled(weights, scale, size)


def sampling_scores(round: Round, variant: str) -> Floats:
    """What each row of the pool is drawn in proportion to."""
    rows = np.arange(len(round.trainer.pool))
    if variant == "entropy":
        return uncertainty.scores(round, rows, measure="entropy")
    if variant == "prop":
        return uncertainty.scan_probabilities(round, _loss_size, rows)
    return _leverage(round, rows, on_predictions=variant == "corb")


def _loss_size(probabilities: Floats) -> Floats:
    """The root of the expected squared log loss (Proposition 1)."""
    return np.sqrt((xlogy(np.sqrt(probabilities), probabilities) ** 2).sum(axis=1))


def _leverage(round: Round, rows: Ints, *, on_predictions: bool) -> Floats:
    """√tr(G F) for Corollary 1a, and √tr(G M G F) for 1b."""
    classes = len(round.classes)
    summed = some(rows, _MOST_SUMMED, np.random.default_rng(round.trainer.seed))
    directions = main_directions(round.features[summed], classes)
    probabilities = round.probabilities(rows)
    width = design(round.features[:1], directions).shape[1]
    step = max(1, 2**21 // (classes**2 * width))

    def mean_of(power: int) -> Floats:
        total = np.zeros((classes * width, classes * width))
        for block in blocks(len(summed), max(step, 2**21 // (classes * max(classes, width)))):
            W = np.linalg.matrix_power(label_covariance(probabilities[summed[block]]), power)
            total += kronecker_sum(W, design(round.features[summed[block]], directions))
        return total / len(summed)

    # This is the penalty of scikit-learn's logistic regression, for weights that total N.
    penalty = np.r_[1e-9, np.full(width - 1, 2 / len(rows))]
    G = np.linalg.inv(mean_of(1) + np.diag(np.tile(penalty, classes)))
    # No row's W sees a shift of all classes together, where G is huge. Remove it.
    centre = np.kron(np.eye(classes) - 1 / classes, np.eye(width))
    G = centre @ G @ centre
    if on_predictions:
        G = G @ mean_of(2) @ G
    squares = np.empty(len(rows))
    for block in blocks(len(rows), step):
        spread = along_rows(G, design(round.features[block], directions))[1]
        squares[block] = (label_covariance(probabilities[block]) * spread).sum(axis=(1, 2))
    return np.sqrt(np.maximum(squares, 0))
