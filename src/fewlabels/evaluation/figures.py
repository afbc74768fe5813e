"""Every estimate for a learner, each saying which rows it describes."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from fewlabels._arrays import Bools, Floats, Label
from fewlabels._display import Tabular
from fewlabels.estimates import confusion
from fewlabels.estimates.audit import Audit
from fewlabels.estimates.estimate import Estimate
from fewlabels.estimates.shares import Count, shares
from fewlabels.evaluation.checks import checked_rows
from fewlabels.evaluation.sample import audit_sample
from fewlabels.evaluation.scoring import latest_audit, scored_rest
from fewlabels.evaluation.weak_classes import ClassScore, weakest
from fewlabels.state.state import State

NEW_ROWS = "new rows like those in the pool"
POOL = "all rows of the pool"


@dataclass(frozen=True)
class Assessment(Tabular):
    """How good the newest model is, and what the pool holds.

    Attributes
    ----------
    baseline, commonest
        The accuracy of always guessing the commonest class, and that class.
    macro_f1
        The mean F1 of the classes that have a label.
    confusion
        By true class, then by predicted class: the share of all rows.
    weakest
        Each class's scores as estimated from all the evidence, with no interval; the worst first.
    """

    accuracy: Estimate
    baseline: Estimate
    commonest: Label
    macro_f1: Estimate
    prevalence: dict[Label, Estimate]
    precision: dict[Label, Estimate]
    recall: dict[Label, Estimate]
    confusion: dict[Label, dict[Label, Estimate]]
    weakest: list[ClassScore]

    @property
    def headline(self) -> list[tuple[str, Estimate]]:
        """The main figures by name."""
        return [
            ("accuracy", self.accuracy),
            ("baseline", self.baseline),
            ("macro-F1", self.macro_f1),
        ]

    def to_frame(self) -> pd.DataFrame:
        """A line for each estimate but the confusions, by `figure` and `class`."""
        return figures_frame(self, ["accuracy", "baseline", "macro_f1"], "class")


def figures_frame(figures: Any, overall: list[str], noun: str) -> pd.DataFrame:
    """The `overall` estimates of an assessment, and then those of each class or tag."""
    found = [(name, None, getattr(figures, name)) for name in overall]
    for name in ("prevalence", "precision", "recall"):
        found += [(name, label, estimate) for label, estimate in getattr(figures, name).items()]
    lines = [{"figure": name, noun: label, **asdict(e)} for name, label, e in found]
    return pd.DataFrame(lines, dtype=object).convert_dtypes()


def accuracy(state: State) -> Estimate:
    """The delivered model's accuracy."""
    return accuracy_in(latest_audit(state)) if state.history.labels else not_known(state, NEW_ROWS)


def accuracy_in(audit: Audit) -> Estimate:
    """The accuracy of the model that `audit` scores."""
    figure = confusion.either_way(audit, partial(confusion.accuracy, luck=audit.luck))
    return estimate_of(figure, *audit.counts, NEW_ROWS)


def prevalence(state: State) -> dict[Label, Estimate]:
    """Each class's share of the pool."""
    history = state.history
    if not history.labels:
        return _unchecked_shares(state)
    audit = latest_audit(state)
    [found] = state.kept("shares", lambda: [shares(audit, *share_inputs(state))])
    return {
        label: estimate_of(figure, *audit.counts, POOL)
        for label, figure in zip(state.classes, found.T, strict=True)
    }


def _unchecked_shares(state: State) -> dict[Label, Estimate]:
    """Before any label, guesses give the shares their values, and nothing bounds them."""
    unknown = not_known(state, POOL, len(state.classes))
    if not state.has_model:
        return dict.fromkeys(state.classes, unknown)
    predicted = scored_rest(state)[1].argmax(axis=1)
    values = (np.bincount(predicted, minlength=len(state.classes)) / len(predicted)).tolist()
    return {
        label: replace(unknown, value=value)
        for label, value in zip(state.classes, values, strict=True)
    }


def share_inputs(state: State) -> tuple[Floats, Count]:
    """The model's count of the pool, and what that count would hold for each line of the audit."""
    history, data, audit = state.history, state.training, latest_audit(state)
    unlabeled = history.size - len(data.rows)
    count = Count(
        np.bincount(data.y, minlength=len(data.classes)), unlabeled, scored_rest(state)[1]
    )
    return counted_for(audit, audit_sample(state).lent, drawn_rows(state)), count


def drawn_rows(state: State) -> Bools:
    """Which rows of the sample have a label only because they were drawn at random."""
    history = state.history
    drawn = history.drawn_for("audit", "sample") + checked_rows(history)
    return np.isin(audit_sample(state).rows, drawn)


def counted_for(audit: Audit, lent: Bools, drawn: Bools) -> Floats:
    """What a count of the pool would hold for each line, had the audit not asked for it."""
    # A row that was labelled for another reason is in the count with its label, audit or no audit.
    exact = audit.known & ~lent & ~drawn
    guesses = np.where(lent[:, None], audit.kept_in, audit.held_out)
    return np.where(exact[:, None], audit.outcomes, guesses)


def baseline(shares: dict[Label, Estimate]) -> tuple[Label, Estimate]:
    """The commonest class, and the accuracy of always guessing whichever class that truly is."""
    if not shares:
        return None, Estimate(0.5, 0.0, 1.0, 0, describes=POOL)
    label, top = max(shares.items(), key=lambda item: item[1].value)
    high = max(share.high for share in shares.values())
    return label, Estimate(top.value, top.low, high, top.n, top.unknown, POOL)


def assess(state: State) -> Assessment:
    """Every figure at once."""
    classes, found = state.classes, prevalence(state)
    commonest, guessing = baseline(found)
    if not state.history.labels:
        unknown = not_known(state, NEW_ROWS)
        each = dict.fromkeys(classes, unknown)
        matrix = dict.fromkeys(classes, each)
        return Assessment(unknown, guessing, commonest, unknown, found, each, each, matrix, [])
    audit = latest_audit(state)
    figure = partial(confusion.either_way, audit)
    guesses, size = audit.held_out.argmax(axis=1), len(classes)
    in_use = np.bincount(state.training.y, minlength=size) > 0
    f1 = estimate_of(figure(partial(confusion.macro_f1, among=in_use)), *audit.counts, NEW_ROWS)
    predicted = np.bincount(guesses[audit.known], minlength=size)
    unsure = np.bincount(guesses[~audit.known], minlength=size)
    members, (n, unlabeled) = audit.outcomes.sum(axis=0), audit.counts
    precisions, recalls = figure(confusion.precision), figure(confusion.recall)
    cells = figure(confusion.cells)
    precision, recall, matrix = {}, {}, {}
    for k, label in enumerate(classes):
        given = f"new rows that the model calls {label!r}"
        precision[label] = estimate_of(precisions[:, k], predicted[k], unsure[k], given)
        recall[label] = estimate_of(recalls[:, k], members[k], unlabeled, f"new rows of {label!r}")
        matrix[label] = {
            guess: estimate_of(cell, n, unlabeled, NEW_ROWS)
            for guess, cell in zip(classes, cells[:, k].T, strict=True)
        }
    return Assessment(
        accuracy(state), guessing, commonest, f1, found, precision, recall, matrix, weakest(state)
    )


def precision_and_recall(audit: Audit, label: Label) -> tuple[Estimate, Estimate]:
    """Those of `label`, from an audit in which it is class 0 and all else is class 1."""

    def estimate(figure: Callable[..., Floats], rows: Bools, describes: str) -> Estimate:
        counts = (rows & audit.known).sum(), (rows & ~audit.known).sum()
        return estimate_of(confusion.either_way(audit, figure)[:, 0], *counts, describes)

    given = audit.held_out[:, 0] >= 0.5
    return (
        estimate(confusion.precision, given, f"new rows that are given {label!r}"),
        estimate(confusion.recall, audit.truth <= 0, f"new rows of {label!r}"),
    )


def estimate_of(figure: Floats, n: int, unknown: int, describes: str) -> Estimate:
    """From a value and its two ends."""
    value, low, high = figure.tolist()
    return Estimate(value, low, high, int(n), int(unknown), describes)


def not_known(state: State, describes: str, among: int = 2) -> Estimate:
    """A figure before any label."""
    skipped = len(audit_sample(state).rows) if state.history.answered else 0
    return Estimate(1 / max(among, 1), 0.0, 1.0, 0, skipped, describes)
