"""The figures on a learning curve. They are taken after every batch, so they must be quick.

scikit-learn's functions give the same values, and take over twenty times as long.
"""

import numpy as np

from fewlabels._arrays import Bools, Floats, Ints

METRICS = ("accuracy", "f1", "roc_auc", "log_loss", "calibration_error")
TAG_METRICS = ("micro_f1", "macro_f1", "accuracy")
NUMBER_METRICS = ("error", "rmse", "coverage")
"""Of each target, the main metric comes first."""
TITLES = {
    "accuracy": "accuracy",
    "f1": "F1",
    "roc_auc": "ROC AUC",
    "log_loss": "log loss",
    "micro_f1": "micro-F1",
    "macro_f1": "macro-F1",
    "error": "error",
    "rmse": "RMSE",
    "coverage": "coverage",
}
"""Of the metrics that are printed and plotted."""
LOSSES = {"log_loss", "error", "rmse"}
"""The metrics that fall as a model improves, and have no upper limit."""

# A class that has no label yet gets probability 0, whose loss would otherwise be infinite.
_LEAST_PROBABILITY = 1e-6
_BINS = 10


def measure(probabilities: Floats, truth: Ints) -> dict[str, float]:
    """Score class probabilities against the true classes, given as column numbers.

    With two classes, F1 is that of the rarer one. With more, F1 and ROC AUC (one class against the
    rest) are plain means over the classes in `truth`.

    >>> figures = measure(np.array([[0.9, 0.1], [0.6, 0.4], [0.7, 0.3]]), np.array([0, 1, 0]))
    >>> round(figures["accuracy"], 2), figures["roc_auc"]
    (0.67, 1.0)
    """
    count, classes = probabilities.shape
    predicted, confidence = probabilities.argmax(axis=1), probabilities.max(axis=1)
    right = predicted == truth
    sizes = np.bincount(truth, minlength=classes)
    judged = np.flatnonzero(sizes)
    if classes == 2:
        judged = judged[::-1][[sizes[judged[::-1]].argmin()]]
    hits = np.bincount(truth[right], minlength=classes)[judged]
    given = probabilities[np.arange(count), truth].astype(float)
    return {
        "accuracy": float(right.mean()),
        "f1": float(
            np.mean(2 * hits / (sizes + np.bincount(predicted, minlength=classes))[judged])
        ),
        "roc_auc": float(np.mean([_auc(probabilities[:, k], truth == k) for k in judged])),
        "log_loss": float(-np.log(np.maximum(given, _LEAST_PROBABILITY)).mean()),
        "calibration_error": calibration_error(confidence, right),
    }


def measure_tags(decided: Bools, truth: Bools) -> dict[str, float]:
    """Score tags, given by row and tag. Macro-F1 is over the tags in `truth`.

    >>> measure_tags(np.array([[1, 1], [1, 0]], bool), np.array([[1, 0], [1, 0]], bool))
    {'micro_f1': 0.8, 'macro_f1': 1.0, 'accuracy': 0.5}
    """
    hits, both = 2 * (decided & truth).sum(axis=0), decided.sum(axis=0) + truth.sum(axis=0)
    judged = truth.any(axis=0)
    return {
        "micro_f1": float(hits.sum() / max(both.sum(), 1)),
        "macro_f1": float((hits[judged] / both[judged]).sum() / max(judged.sum(), 1)),
        "accuracy": float((decided == truth).all(axis=1).mean()),
    }


def measure_number(outputs: Floats, truth: Floats) -> dict[str, float]:
    """Score values and their prediction intervals.

    >>> measure_number(np.array([[1.0, 0, 2], [1.0, 0, 2]]), np.array([2.0, 8.0]))
    {'error': 4.0, 'rmse': 5.0, 'coverage': 0.5}
    """
    value, low, high = outputs.T
    return {
        "error": float(np.abs(value - truth).mean()),
        "rmse": float(np.sqrt(np.mean((value - truth) ** 2))),
        "coverage": float(np.mean((low <= truth) & (truth <= high))),
    }


def calibration_error(confidence: Floats, right: Bools) -> float:
    """The expected calibration error, in ten bins of equal width."""
    bins = np.minimum((confidence * _BINS).astype(int), _BINS - 1)
    return float(np.abs(np.bincount(bins, confidence - right)).sum() / len(right))


def _auc(scores: Floats, positive: Ints) -> float:
    if positive.all():
        return np.nan
    others, own = np.sort(scores[~positive]), scores[positive]
    below = np.searchsorted(others, own, "left") + np.searchsorted(others, own, "right")
    return float(below.mean() / (2 * len(others)))
