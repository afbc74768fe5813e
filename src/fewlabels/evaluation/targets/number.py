"""The figures where each row has a number."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import pandas as pd

from fewlabels._arrays import Floats
from fewlabels._display import Tabular
from fewlabels.estimates.amount import Amount
from fewlabels.estimates.estimate import Estimate, Z
from fewlabels.estimates.means import mean_interval
from fewlabels.estimates.proportions import proportion
from fewlabels.evaluation.figures import NEW_ROWS, POOL
from fewlabels.evaluation.sample import audit_sample
from fewlabels.evaluation.scoring import ScoredAudit, Stage, latest, scored_audit, scored_rest
from fewlabels.evaluation.suspects import Suspect
from fewlabels.labels.number import TARGET
from fewlabels.models.number.warp import tamed
from fewlabels.state.state import State

if TYPE_CHECKING:
    from fewlabels.models.number.trained import FittedNumber
    from fewlabels.models.number.training import NumberTrainer

SCORE, NARROWED = "error", "the error and the mean"
_IF_UNKNOWN = ", if those without a label lie within their prediction intervals"
_CROSS_FITTING_VARIANCE = 0.3
_METHOD = (
    "The figures come from the audit, a random sample of the pool. Each of its rows is predicted "
    "by a model that was trained without it.",
    "The mean is that of the labels and of the model's values for all other rows, corrected by "
    "the audit's mean residual.",
    "The intervals are a Bayesian bootstrap of the audit with one more row, as far out as all the "
    "labels give reason to expect. Rare values far beyond every label can still make them miss.",
    "A skipped audit row counts as anything within its own prediction interval.",
)


@dataclass(frozen=True)
class NumberAssessment(Tabular):
    """How good the newest model of a number is, and what the pool holds.

    Attributes
    ----------
    error, baseline
        The mean absolute error of the model, and of always guessing the median.
    coverage
        The share of new rows whose number lies within its 90% prediction interval.
    true, predicted
        The audit's labels, and the values of models that had not seen them.
    method
        How the figures were made, in a few sentences.
    """

    error: Amount
    baseline: Amount
    mean: Amount
    coverage: Estimate
    true: Floats = field(compare=False, repr=False)
    predicted: Floats = field(compare=False, repr=False)
    method: tuple[str, ...] = field(default=_METHOD, repr=False)

    @property
    def headline(self) -> list[tuple[str, Estimate]]:
        """The main figures by name."""
        return [
            ("mean absolute error", self.error),
            ("error of guessing the median", self.baseline),
            ("mean", self.mean),
        ]

    def to_frame(self) -> pd.DataFrame:
        """A line for each estimate, by `figure`."""
        names = "error", "baseline", "mean", "coverage"
        return pd.DataFrame([{"figure": name, **asdict(getattr(self, name))} for name in names])


def assess(state: State) -> NumberAssessment:
    """Every figure at once."""
    audit = _audit(state)
    figures = error(state), _baseline(state), mean(state), _coverage(audit)
    return NumberAssessment(*figures, audit.y, audit.held_out[audit.known, 0])


def error(state: State) -> Amount:
    """The delivered model's mean absolute error."""
    return _error(_audit(state), _residuals_outside(state))


score = error


def score_of(state: State, stage: Stage) -> Amount:
    """An earlier model's mean absolute error."""
    return _error(scored_audit(state, stage), _residuals_outside(state))


def mean(state: State) -> Amount:
    """The pool's mean: the labels and the model's values, corrected by the audit's residuals."""
    history, audit = state.history, _audit(state)
    count, unknown = _counts(audit)
    if not history.labels:
        value = scored_rest(state)[1][:, 0].mean() if state.has_model else np.nan
        return Amount(float(value), -np.inf, np.inf, 0, unknown, POOL)
    y, left = state.training.y, history.size - len(history.labels)
    if not left:
        exact = float(y.mean())
        return Amount(exact, exact, exact, len(y), 0, POOL)

    def rest() -> list[float]:
        values = scored_rest(state)[1][:, 0]
        return [values.mean(), _deviation(values) * np.sqrt(1 / len(values) - 1 / left)]

    predicted, scatter = map(float, state.kept("rest's mean", rest))
    known, share = audit.known, left / history.size
    residuals = audit.y - _as_new(audit, lambda outputs: outputs[:, 0])[known]
    # The rows that are left are themselves a sample, of the rows that the audit speaks for.
    effect = _design_effect(audit) + count / left
    figure = mean_interval(
        residuals, audit.rows[known], _residuals_outside(state), effect, _usual(y)
    )
    correction = figure[0] if count else 0.0
    reach = np.hypot(figure[1:] - correction, Z * scatter) * [-1, 1]
    reach += _reach_of_unknown(audit)
    value = y.sum() / history.size + share * (predicted + correction)
    low, high = (value + share * reach).tolist()
    return Amount(float(value), low, high, count, unknown, POOL + _IF_UNKNOWN * bool(unknown))


def narrowed(state: State) -> list[Amount]:
    """The error and the mean."""
    return [error(state), mean(state)]


def width_of_skips(state: State) -> float:
    """How much wider the audit's rows without a label make the mean's interval."""
    return float(np.ptp(_reach_of_unknown(_audit(state))))


def progress_signs(earlier: Floats, now: Floats) -> tuple[float, float]:
    """By the newest model's intervals: the share of an earlier one's error that it has shed.

    How much of the rest is noise is not known, so half of it counts as left to gain.
    """
    apart = np.abs(earlier[:, 0] - now[:, 0])
    if (now % 1 == 0).all():
        # An interval of whole numbers reaches half a step further, and may else have no width.
        now = now + np.array([0, -0.5, 0.5])
    errors = TARGET.uncertainty(now)
    # The mean size of a normal error whose centre is off, roughly.
    then = np.hypot(errors, 0.9 * apart).mean()
    return (float(1 - errors.mean() / then) if then else 0.0), 0.5


def suspicion(state: State) -> list[Suspect]:
    """The labels that are more likely mistyped than right."""
    from fewlabels.models.number.suspects import suspicion

    data = state.training
    chance, suggested = suspicion(data.y, _held_out(state))
    return [
        Suspect(int(data.rows[i]), float(data.y[i]), float(suggested[i]), float(chance[i]))
        for i in np.flatnonzero(chance > 0.5)
    ]


def guess_accuracy(state: State) -> dict[str, Amount]:
    """For each source, the mean absolute error of its guesses, from the audit."""
    if state.guesses is None:
        return {}
    sample, data, found = audit_sample(state), state.training, {}
    known = np.isin(sample.rows, data.rows)
    truth = data.y[np.searchsorted(data.rows, sample.rows[known])]
    outside = ~np.isin(data.rows, sample.rows)
    for name, guesses in zip(
        state.guesses.names, cast("NumberTrainer", state.trainer).guessed[0].T, strict=True
    ):
        losses, others = (
            np.abs(guesses[sample.rows[known]] - truth),
            (guesses[data.rows] - data.y)[outside],
        )
        given, others = ~np.isnan(losses), np.abs(tamed(others[~np.isnan(others)]))
        value, low, high = mean_interval(
            losses[given], sample.counts[known][given], others
        ).tolist()
        unknown = int(sample.counts[~known] @ ~np.isnan(guesses[sample.rows[~known]]))
        describes = (
            f"the rows for which {name!r} gives a number"
            + ", but for those that get no label" * bool(unknown)
        )
        found[name] = Amount(value, max(low, 0.0), high, int(given.sum()), unknown, describes)
    return found


def _audit(state: State) -> ScoredAudit:
    if not state.history.labels:
        rows = audit_sample(state).counts
        none, lines = np.zeros(len(rows), bool), np.zeros((len(rows), 3))
        return ScoredAudit(none, np.empty(0), rows, lines, lines, none * 0.0, lines, rows[:0], 0.0)
    arrays: list[Any] = state.kept("audit", lambda: scored_audit(state, latest(state)))
    return ScoredAudit(*arrays)


def _held_out(state: State) -> Floats:
    return state.kept("held out", lambda: [cast("FittedNumber", state.delivered).held_out])[0]


def _residuals_outside(state: State) -> Floats:
    """The held-out residuals of the labels that are not the audit's, without lone wild ones."""
    if not state.history.labels:
        return np.empty(0)
    data = state.training
    outside = ~np.isin(data.rows, audit_sample(state).rows)
    return tamed(data.y - _held_out(state)[:, 0])[outside]


def _design_effect(audit: ScoredAudit) -> float:
    """Each audit row helps to train the others' scorers, so their errors are correlated."""
    return 1 + _CROSS_FITTING_VARIANCE * float(audit.overlap) ** 2


def _reach_of_unknown(audit: ScoredAudit) -> Floats:
    """How far the audit's mean moves, with its unknown rows at either end of their intervals."""
    lines = audit.kept_in[~audit.known]
    return audit.rows[~audit.known] @ (lines[:, 1:] - lines[:, :1]) / max(audit.rows.sum(), 1)


def _counts(audit: ScoredAudit) -> tuple[int, int]:
    """The number of labels, and of rows whose number is unknown."""
    return int(audit.known.sum()), int(audit.rows[~audit.known].sum())


def _as_new(audit: ScoredAudit, measure: Any) -> Floats:
    """Some measure of each line's outputs, as for a new row, which may be a labelled one's copy."""
    return audit.seen * measure(audit.kept_in) + (1 - audit.seen) * measure(audit.held_out)


def _error(audit: ScoredAudit, others: Floats, effect: float | None = None) -> Amount:
    """The mean absolute error. `others` are residuals from outside the audit."""
    known, (count, unknown) = audit.known, _counts(audit)
    truth = np.zeros(len(known))
    truth[known] = audit.y
    losses = _as_new(audit, lambda outputs: np.abs(outputs[:, 0] - truth))[known]
    effect = _design_effect(audit) if effect is None else effect
    value, low, high = mean_interval(
        losses, audit.rows[known], np.abs(others), effect, _usual(audit.y)
    ).tolist()
    if unknown and count:
        lines, share = audit.kept_in[~known], unknown / audit.rows.sum()
        worst = np.abs(lines[:, 1:] - lines[:, :1]).max(axis=1) @ audit.rows[~known] / unknown
        low, high = float((1 - share) * low), float(high + share * max(worst - high, 0))
    describes = NEW_ROWS + _IF_UNKNOWN * bool(unknown)
    return Amount(value, max(low, 0.0), high, count, unknown, describes)


def _baseline(state: State) -> Amount:
    """The error of the audit's median.

    Each row stays in it. Where the values gather at two ends, as ratings do, leaving a row out
    would tip the median to the other end every time.
    """
    audit = _audit(state)
    if len(audit.y) < 2:
        return replace(error(state), value=np.nan)
    ranked, lines = np.sort(np.repeat(audit.y, audit.rows[audit.known])), audit.kept_in.copy()
    lines[:, 0] = median = ranked[(len(ranked) - 1) // 2]
    data = state.training
    others = (tamed(data.y) - median)[~np.isin(data.rows, audit_sample(state).rows)]
    return _error(audit._replace(held_out=lines, kept_in=lines), others, effect=1.0)


def _coverage(audit: ScoredAudit) -> Estimate:
    known, (count, unknown) = audit.known, _counts(audit)
    truth = np.zeros(len(known))
    truth[known] = audit.y
    within = _as_new(audit, lambda outputs: (outputs[:, 1] <= truth) & (truth <= outputs[:, 2]))
    rows = audit.rows[known]
    hits, effect = within[known] @ rows, rows @ rows / rows.sum() if count else 1.0
    # The intervals were calibrated on all labels, so their coverage varies as a sample's that size.
    effect *= 1 + float(audit.overlap)
    figure = proportion(
        hits, rows.sum() - hits, may_hit=unknown, may_miss=unknown, design_effect=effect
    )
    value, low, high = figure.tolist()
    return Estimate(value, low, high, count, unknown, NEW_ROWS)


def _usual(y: Floats) -> float:
    """How far off a model that has made no error yet may still be."""
    return float(np.abs(y - np.median(y)).mean()) if len(y) else 0.0


def _deviation(values: Floats) -> float:
    """The standard deviation, of values whose squares may overflow."""
    unit = float(np.abs(values).max()) or 1.0
    return unit * float((values / unit).std())
