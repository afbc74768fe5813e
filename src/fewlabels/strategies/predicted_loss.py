"""The stream paper's loss predictor, for a pool: pick where a regressor expects errors."""

import numpy as np

from fewlabels._arrays import Floats, Ints, blocks
from fewlabels.models.error_regression import fit_errors, predicted_errors
from fewlabels.strategies.round import Round

_FOLDS = 3
# The weight, in labelled rows, of the model's own forecast of its error against the regressor's.
_OWN_FORECAST_ROWS = 100


def _held_out(round: Round) -> Floats:
    """Probabilities for the labelled rows from models that were not trained on them.

    A flexible model makes no errors on its training rows, which would leave nothing to predict.
    """
    folds = np.argsort(np.argsort(round.y, kind="stable")) % _FOLDS
    probabilities = np.empty((len(round.y), len(round.classes)))
    for fold in np.unique(folds):
        held = folds == fold
        model = round.trainer.fit(round.labeled[~held], round.y[~held], round.classes)
        probabilities[held] = round.trainer.probabilities(model, round.labeled[held])
    return probabilities


def scores(round: Round, rows: Ints) -> Floats:
    """The predicted absolute error of each row. Its label, if it has one, is not looked at."""
    fitted = fit_errors(
        round.features[round.labeled], _held_out(round), round.y, seed=round.trainer.seed
    )
    probabilities = round.probabilities(rows)
    errors = np.empty(len(rows))
    for block in blocks(len(rows)):
        errors[block] = predicted_errors(fitted, round.features[rows[block]], probabilities[block])
    trust = len(round.y) / (len(round.y) + _OWN_FORECAST_ROWS)
    return trust * errors + (1 - trust) * (1 - (probabilities**2).sum(axis=1))
