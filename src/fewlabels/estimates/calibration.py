"""Correcting predicted chances of error by the errors that were then found (Platt scaling)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from fewlabels._arrays import Floats, Ints

_LEAST_CHANCE = 1e-3


class Prior(NamedTuple):
    """How far the log odds are expected to be off: their level at `typical`, and their slope."""

    typical: float
    deviations: tuple[float, float] = (1.0, 0.5)


@dataclass(frozen=True)
class Calibration:
    """A Gaussian belief about the change to the log odds' level at `centre`, and to their slope."""

    centre: float
    change: Floats
    covariance: Floats

    def __call__(self, chances: Floats) -> Floats:
        terms = _terms(chances, self.centre)
        return expit(self.centre + terms[:, 1] + terms @ self.change)

    def spread(self, chances: Floats) -> float:
        """The standard deviation of the logarithm of the errors among rows with these chances."""
        corrected = self(chances)
        slope = corrected * (1 - corrected) @ _terms(chances, self.centre) / corrected.sum()
        return float(np.sqrt(slope @ self.covariance @ slope))


def calibrate(chances: Floats, checked: Floats, errors: Floats, prior: Prior) -> Calibration:
    """Logistic regression of errors on the log odds.

    At each of `chances`, so many rows were `checked` and had so many `errors`.

    >>> found = calibrate(np.array([0.1]), np.array([1000]), np.array([200]), Prior(0.1))
    >>> found(np.array([0.1])).round(2)
    array([0.2])
    """
    centre = float(_log_odds(np.asarray(prior.typical)))
    terms, precision = _terms(chances, centre), np.diag(np.power(prior.deviations, -2.0))
    change = np.zeros(2)
    for _ in range(30):
        fitted = expit(centre + terms[:, 1] + terms @ change)
        curvature = precision + terms.T * (checked * fitted * (1 - fitted)) @ terms
        pull = terms.T @ (errors - checked * fitted) - precision @ change
        step = np.linalg.solve(curvature, pull)
        # Newton's steps overshoot when they start far off.
        change += step / np.abs(terms @ step).max(initial=1)
        if np.abs(step).max() < 1e-4:
            break
    return Calibration(centre, change, np.linalg.inv(curvature))


def typical_error(chances: Floats, rows: Ints | int = 1) -> float:
    """The predicted chance at which the middle error lies: the log odds' mean over the errors."""
    weights = rows * np.maximum(chances, _LEAST_CHANCE)
    return float(expit(np.average(_log_odds(chances), weights=weights)))


def _log_odds(chances: Floats) -> Floats:
    return logit(np.clip(chances, _LEAST_CHANCE, 1 - _LEAST_CHANCE))


def _terms(chances: Floats, centre: float) -> Floats:
    return np.column_stack([np.ones(len(chances)), _log_odds(chances) - centre])
