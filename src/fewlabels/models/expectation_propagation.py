"""Bayesian logistic regression by expectation propagation, which leaves each row out for free."""

import numpy as np
from scipy.special import softmax

from fewlabels._arrays import Floats
from fewlabels.models.kernel import invert

_INTERCEPT_VARIANCE = 4.0
_DAMPING = 0.8


class ExpectationPropagation:
    """Each label is replaced by a Gaussian observation of the scores, refined pass by pass.

    All classes share an observation's precision, so one linear system serves them all.

    Attributes
    ----------
    coefficients, covariance
        The posterior over the centred terms, with the intercept last.
    held_out, moderation
        Each row's scores without its own label, and the factor by which their variance would
        flatten the logits.
    """

    def __init__(self, terms: Floats, onehot: Floats, weights: Floats) -> None:
        classes = onehot.shape[1]
        self.centre = terms.mean(axis=0, dtype=np.float64)
        self._design = np.column_stack([terms - self.centre, np.ones(len(terms))])
        self._onehot, self._weights = onehot, weights[:, None]
        self._precision = 0.3 * self._weights
        self._pull = (onehot - 1 / classes) * (2 + np.log(classes)) * self._precision

    def refine(self, variances: Floats) -> None:
        """Make one pass, with these prior variances for the terms' coefficients."""
        design, precision, pull = self._design, self._precision, self._pull
        self._variances = variances
        scaled = design * np.sqrt(precision)
        self.covariance = invert(scaled.T @ scaled, 1 / np.append(variances, _INTERCEPT_VARIANCE))
        self.coefficients = self.covariance @ (design.T @ pull)
        variance = np.einsum("ij,ij->i", design @ self.covariance, design)[:, None]
        kept = (1 - precision * variance).clip(1e-6)
        self.held_out = (design @ self.coefficients - variance * pull) / kept
        variance /= kept
        self.moderation = np.sqrt(1 + variance * np.pi / 4)
        self._probabilities = softmax(self.held_out / self.moderation, axis=1)
        curvature = _hessians(self._probabilities)[1].clip(0.02, 0.5) / self.moderation**2
        gain = self._weights / (1 - curvature * variance)
        surprise = (self._onehot - self._probabilities) / self.moderation
        precision += _DAMPING * (gain * curvature - precision)
        pull += _DAMPING * (gain * (curvature * self.held_out + surprise) - pull)

    def gradient(self) -> Floats:
        """The gradient of the negative log evidence in each prior variance's logarithm."""
        # A label tells apart only the classes that were likely, and not all of them.
        traces, curvatures = _hessians(self._probabilities)
        contested = np.clip(traces.sum() / (curvatures.sum() + 1e-9), 1, self._onehot.shape[1] - 1)
        learnt = 1 - np.diag(self.covariance)[:-1] / self._variances
        return (contested * learnt - (self.coefficients[:-1] ** 2).sum(1) / self._variances) / 2


def _hessians(probabilities: Floats) -> tuple[Floats, Floats]:
    """For each row's softmax Hessian H: tr(H), and tr(H²) / tr(H), its typical eigenvalue."""
    squares = (probabilities**2).sum(axis=1, keepdims=True)
    cubes = (probabilities**2 * probabilities).sum(axis=1, keepdims=True)
    return 1 - squares, (squares - 2 * cubes + squares**2) / (1 - squares + 1e-9)
