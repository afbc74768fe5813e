"""The probability from which a costly class is given, for a wanted precision or recall."""

from dataclasses import dataclass, replace

import numpy as np

from fewlabels._arguments import share
from fewlabels._arrays import Floats, Ints, Label
from fewlabels.errors import InputError, NoLabelsError, unknown_name
from fewlabels.estimates.calibration import Prior, calibrate, typical_error
from fewlabels.estimates.estimate import Estimate
from fewlabels.evaluation import targets
from fewlabels.evaluation.delivery import MachineLabels
from fewlabels.evaluation.figures import precision_and_recall
from fewlabels.evaluation.scoring import held_out, latest, scored_rest
from fewlabels.labels.target import Target
from fewlabels.models.trained import Trained
from fewlabels.state.state import State

_LEAST_LABELS = 10
_SIMULATIONS, _CAUTION = 400, 0.05
_THRESHOLDS = 400


@dataclass(frozen=True)
class Threshold:
    """A row gets the class or tag `label` if the newest model gives it at least `min_probability`.

    Attributes
    ----------
    measure, target
        "precision" or "recall", and the value wanted. Reaching it is a cautious estimate from all
        labels, and not a proof.
    precision, recall
        The class's, on new rows at this threshold. They are from the audit alone.
    """

    label: Label
    measure: str
    target: float
    min_probability: float
    precision: Estimate
    recall: Estimate

    def decide(self, probabilities: Floats, classes: np.ndarray) -> Ints:
        """Each row's position in `classes`. Below the threshold, it is the likeliest other one."""
        scores, k = probabilities.astype(float), classes.tolist().index(self.label)
        scores[:, k] = np.where(scores[:, k] >= self.min_probability, 2, -1)
        return scores.argmax(axis=1)

    def applied(self, model: Trained, outputs: Floats, target: Target) -> tuple[np.ndarray, Floats]:
        """Each row's label at this threshold, and its confidence, from the model's outputs."""
        if not target.several:
            codes = self.decide(outputs, model.classes_)
            return model.classes_[codes], outputs[np.arange(len(codes)), codes].astype(float)
        outputs, k = outputs.copy(), model.classes_.tolist().index(self.label)
        outputs[:, len(model.classes_) + k] = outputs[:, k] >= self.min_probability
        return model.labels_of(outputs), target.confidence(outputs).astype(float)

    def check_newest(self, certified: bool | None) -> None:
        """Refuse the certified model, whose probabilities are not those that set the threshold."""
        if certified:
            raise InputError("A threshold is for the newest model, not for the certified one.")

    def machine_labels(self, state: State) -> MachineLabels:
        """The label of every row of the pool at this threshold."""
        rows, model = np.arange(sum(state.history.segments)), state.delivered
        labels, confidence = self.applied(model, state.trainer.outputs(model, rows), state.target)
        none = np.zeros(len(rows), bool)
        return MachineLabels(labels.astype(object), confidence, none, str(self))

    def __str__(self) -> str:
        return (
            f"Rows get {self.label!r} from a probability of {self.min_probability:.3g}, which "
            f"should give a {self.measure} of at least {100 * self.target:g}%: a cautious "
            f"estimate, not a proof. By the audit, the precision is {self.precision} and the "
            f"recall is {self.recall}."
        )


def threshold(
    state: State, label: Label, *, precision: float | None, recall: float | None
) -> Threshold:
    """The lowest threshold that likely gives the precision, or the highest for the recall."""
    given = {n: v for n, v in [("precision", precision), ("recall", recall)] if v is not None}
    if len(given) != 1:
        raise InputError("Give either the precision or the recall that the class should have.")
    [(measure, target)] = given.items()
    target, data = share(measure, target), state.training
    if label not in data.classes:
        raise unknown_name(state.target.singular, label, data.classes)
    k = data.classes.index(label)
    marks = data.y[:, k] if state.target.several else (data.y == k).astype(float)
    if min(members := (marks == 1).sum(), others := (marks == 0).sum()) < _LEAST_LABELS:
        raise NoLabelsError(
            f"A threshold takes {_LEAST_LABELS} labels of {label!r} and as many others; "
            f"there are {members} and {others}."
        )
    cuts, figures = _cautious_figures(state, k, marks)
    if not len(enough := cuts[figures[measure] >= target]):
        raise NoLabelsError(
            f"The labels so far support a precision of {np.floor(100 * figures[measure].max()):g}% "
            f"at most for {label!r}. Ask for less, or label more rows."
        )
    cut = float(enough[0 if measure == "precision" else -1])
    return Threshold(data.classes[k], measure, target, cut, *_audited(state, k, cut))


def _cautious_figures(state: State, k: int, marks: Floats) -> tuple[Floats, dict[str, Floats]]:
    """Ascending thresholds, and at each a low quantile of the precision and of the recall.

    Labelled rows count with their labels and held-out probabilities. The others count with their
    probabilities, as those labels calibrate them.
    """
    data, rng = state.training, np.random.default_rng([state.seed, 9])
    [unseen] = state.kept("held out", lambda: [held_out(state, latest(state), data.rows)])
    known, rest = ~np.isnan(marks), scored_rest(state)[1][:, k].astype(float)
    stands_for = (state.history.size - len(marks)) / max(len(rest), 1)
    weights = np.append(np.ones(len(marks)), np.full(len(rest), stands_for))
    labeled, rest, y = unseen[known, k], np.append(unseen[~known, k], rest), marks[known] == 1
    chances = np.append(labeled, rest)
    fitted = calibrate(labeled, np.ones(len(y)), y.astype(float), Prior(typical_error(chances)))
    order = np.argsort(-chances)
    # Evenly spread ranks would pass over a rare class.
    ranks = np.geomspace(1, len(order), _THRESHOLDS).astype(int) - 1
    cuts = np.unique([0, *chances[order[ranks]]])
    last = np.searchsorted(-chances[order], -cuts, side="right") - 1
    precisions, recalls = np.empty((2, _SIMULATIONS, len(cuts)))
    changes = rng.multivariate_normal(fitted.change, fitted.covariance, _SIMULATIONS)
    for number, change in enumerate(changes):
        members = np.append(y, rng.random(len(rest)) < replace(fitted, change=change)(rest))
        # A Bayesian bootstrap, since new rows are not the pool's; one unseen miss guards its ends.
        drawn, miss = weights * rng.exponential(size=len(weights)), rng.exponential()
        hits = np.cumsum((drawn * members)[order])
        precisions[number] = hits[last] / (np.cumsum(drawn[order])[last] + miss)
        recalls[number] = np.where(cuts > 0, hits[last] / (hits[-1] + miss), 1)
    low = np.quantile([precisions, recalls], _CAUTION, axis=1)
    return cuts, {"precision": low[0], "recall": low[1]}


def _audited(state: State, k: int, cut: float) -> tuple[Estimate, Estimate]:
    """The precision and the recall on the audit's rows, as a task of this class against all."""

    def moved(chances: Floats) -> Floats:
        own = np.interp(chances[:, 0], [0, cut, 1], [0, 0.5, 1])
        return np.column_stack([own, 1 - own])

    audit = targets.of(state).class_audit(state, k)
    audit = replace(audit, held_out=moved(audit.held_out), kept_in=moved(audit.kept_in))
    return precision_and_recall(audit, state.training.classes[k])
