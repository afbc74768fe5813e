"""What logistic regression would predict after one more label, without fitting it again.

The loss on the labelled rows is replaced by its quadratic expansion about the fitted coefficients.
The new row's own loss stays exact, which leaves an equation in that row's logits alone.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline
from sklearn.utils.extmath import row_norms, safe_sparse_dot
from sklearn.utils.validation import check_array

from fewlabels._arrays import Floats, Ints, Matrix, blocks
from fewlabels.strategies.curvature import (
    along_rows,
    design,
    kronecker_sum,
    label_covariance,
    main_directions,
)
from fewlabels.strategies.round import Round

_NEWTON_STEPS = 30


def can_update(estimator: Any) -> bool:
    """Whether this is ridge logistic regression, alone or at the end of a pipeline."""
    last = estimator[-1] if isinstance(estimator, Pipeline) else estimator
    return (
        type(last) is LogisticRegression
        and getattr(last, "penalty", "l2") in ("l2", "deprecated")
        and not last.l1_ratio
        and last.class_weight is None
        and np.isfinite(last.C)
    )


def updated_entropies(
    round: Round, rows: Ints, labels: Ints, judged: Ints, weight: float
) -> Iterator[tuple[slice, Floats]]:
    """Blocks of `rows`, with the entropy at each `judged` row after each of a row's `labels`."""
    model, known = _last_step(round, round.labeled)
    candidates, targets = _last_step(round, rows)[1], _last_step(round, judged)[1]
    free = len(model.coef_)
    directions = main_directions(known, free)
    inverse = _inverse_hessian(model, known, directions, round.training_weights)
    target_design = np.ascontiguousarray(design(targets, directions).T, dtype=np.float32)
    target_logits = np.ascontiguousarray(_logits(model, targets).T, dtype=np.float32)
    for outer in blocks(len(rows), max(1, 2**19 // (free * len(inverse)))):
        X = candidates[outer]
        coordinates = design(X, directions)
        half, spread = along_rows(inverse, coordinates)
        if directions is not None:
            # Off the main directions, only the penalty holds the coefficients back.
            rest = row_norms(X, squared=True) - row_norms(coordinates[:, 1:], squared=True)
            spread += model.C * np.maximum(rest, 0)[:, None, None] * np.eye(free)
            shared = safe_sparse_dot(X, targets.T, dense_output=True)
            shared = model.C * (shared - coordinates[:, 1:] @ target_design[1:])
        pulls = _pulls(_logits(model, X), spread, labels[outer], weight)
        moves = (pulls @ half.reshape(len(half), free, -1)).astype(np.float32)
        for inner in blocks(len(half), max(1, 2**17 // (labels.shape[1] * target_logits.size))):
            logits = moves[inner].reshape(-1, len(target_design)) @ target_design
            logits = logits.reshape(-1, labels.shape[1], *target_logits.shape)
            logits += target_logits
            if directions is not None:
                logits += pulls[inner, :, :, None] * shared[inner, None, None, :]
            yield slice(outer.start + inner.start, outer.start + inner.stop), _entropy(logits)


def _last_step(round: Round, rows: Ints) -> tuple[LogisticRegression, Matrix]:
    """The logistic regression, and the rows as they reach it."""
    model, X = round.model.estimator, round.trainer.inputs(rows)
    if isinstance(model, Pipeline):
        model, X = model[-1], model[:-1].transform(X) if len(model) > 1 else X
    return model, check_array(X, accept_sparse="csr", dtype=np.float64)


def _logits(model: LogisticRegression, X: Matrix) -> Floats:
    return safe_sparse_dot(X, model.coef_.T, dense_output=True) + model.intercept_


def _probabilities(logits: Floats) -> Floats:
    """One for each logit. With two classes there is one logit: the second class's."""
    return (1 + np.tanh(logits / 2)) / 2 if logits.shape[-1] == 1 else softmax(logits, axis=-1)


def _inverse_hessian(
    model: LogisticRegression, X: Matrix, directions: Floats | None, weights: Floats | None
) -> Floats:
    W = label_covariance(_probabilities(_logits(model, X)))
    coordinates = design(X, directions)
    penalty = np.full(coordinates.shape[1], 1 / model.C)
    # Adding one number to every class's intercept changes nothing, so it needs a token penalty.
    penalty[0] = 1e-4 if model.fit_intercept else 1e12
    hessian = kronecker_sum(W if weights is None else weights[:, None, None] * W, coordinates)
    return np.linalg.inv(hessian + np.diag(np.tile(penalty, len(model.coef_))))


def _pulls(logits: Floats, spread: Floats, labels: Ints, weight: float) -> Floats:
    """For each row and label, solve r = weight × (one-hot label − p(logits + spread r)).

    Newton's method, with the steps cut to a few logits, since it overshoots where p is flat.
    """
    free, shape = logits.shape[1], labels.shape
    wanted = np.eye(max(free, 2))[labels.ravel(), -free:]
    owner = np.repeat(np.arange(len(logits)), shape[1])
    pulls, moving = np.zeros_like(wanted), np.arange(len(wanted))
    for _ in range(_NEWTON_STEPS):
        S = spread[owner[moving]]
        p = _probabilities(logits[owner[moving]] + np.einsum("nab,nb->na", S, pulls[moving]))
        excess = weight * (wanted[moving] - p) - pulls[moving]
        slope = np.eye(free) + weight * label_covariance(p) @ S
        step = np.linalg.solve(slope, excess[..., None])
        size = np.abs(S @ step).max(axis=(1, 2))
        pulls[moving] += step[..., 0] * (_reach(size) / np.maximum(size, 1e-12))[:, None]
        if not len(moving := moving[size > 0.03]):
            break
    return pulls.reshape(*shape, free)


def _reach(size: Floats) -> Floats:
    return np.minimum(size, 1 + np.log1p(size))


def _entropy(logits: Floats) -> Floats:
    """Entropy over the last axis but one, in few passes. It overwrites the logits."""
    if logits.shape[-2] == 1:
        gap = np.minimum(np.abs(logits[..., 0, :]), 60)
        odds = np.exp(-gap)
        return np.log1p(odds) + gap * odds / (1 + odds)
    logits -= logits.max(axis=-2, keepdims=True)
    # Smaller exponentials would be subnormal numbers, which are very slow.
    odds = np.exp(np.maximum(logits, -60, out=logits))
    total = odds.sum(axis=-2)
    return np.log(total) - np.einsum("...kz,...kz->...z", odds, logits) / total
