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
        self._factors: tuple[Floats | None, Floats] = None, np.empty((0, 0))
        self._precision = 0.3 * self._weights
        self._pull = (onehot - 1 / classes) * (2 + np.log(classes)) * self._precision

    def refine(self, variances: Floats) -> None:
        """Make one pass, with these prior variances for the terms' coefficients."""
        design, precision, pull = self._design, self._precision, self._pull
        self._variances = np.append(variances, _INTERCEPT_VARIANCE)
        solve = self._solve_by_rows if len(design) < design.shape[1] else self._solve_by_terms
        variance = solve()[:, None]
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

    def _solve_by_terms(self) -> Floats:
        """Set the posterior, and give the variance of each row's scores."""
        design, scaled = self._design, self._design * np.sqrt(self._precision)
        covariance = invert(scaled.T @ scaled, 1 / self._variances)
        self.coefficients = covariance @ (design.T @ self._pull)
        self._learnt = 1 - np.diag(covariance) / self._variances
        self._factors = None, covariance
        return np.einsum("ij,ij->i", design @ covariance, design)

    def _solve_by_rows(self) -> Floats:
        """The same by Woodbury's identity, which is quicker with fewer rows than terms."""
        design, spread = self._design, self._design * self._variances
        noise = 1 / self._precision[:, 0]
        gain = invert(spread @ design.T, noise) @ spread
        self.coefficients = gain.T @ (self._pull / self._precision)
        self._learnt = np.einsum("ij,ij->j", gain, design)
        self._factors = spread, gain
        return np.einsum("ij,ij->i", gain, design) * noise

    @property
    def covariance(self) -> Floats:
        spread, rest = self._factors
        return rest if spread is None else np.diag(self._variances) - spread.T @ rest

    def gradient(self) -> Floats:
        """The gradient of the negative log evidence in each prior variance's logarithm."""
        # A label tells apart only the classes that were likely, and not all of them.
        traces, curvatures = _hessians(self._probabilities)
        contested = np.clip(traces.sum() / (curvatures.sum() + 1e-9), 1, self._onehot.shape[1] - 1)
        sizes = (self.coefficients**2).sum(axis=1) / self._variances
        return (contested * self._learnt - sizes)[:-1] / 2


def _hessians(probabilities: Floats) -> tuple[Floats, Floats]:
    """For each row's softmax Hessian H: tr(H), and tr(H²) / tr(H), its typical eigenvalue."""
    squares = (probabilities**2).sum(axis=1, keepdims=True)
    cubes = (probabilities**2 * probabilities).sum(axis=1, keepdims=True)
    return 1 - squares, (squares - 2 * cubes + squares**2) / (1 - squares + 1e-9)
