"""The figures where each row has any number of tags."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fewlabels._arrays import Bools, Floats, Label
from fewlabels._display import Tabular
from fewlabels.estimates.audit import Audit
from fewlabels.estimates.estimate import Estimate
from fewlabels.estimates.shares import Count, shares
from fewlabels.estimates.tags import TagAudit, expected_f1, f1_scores, whole_rows
from fewlabels.evaluation.figures import (
    NEW_ROWS,
    POOL,
    accuracy_in,
    counted_for,
    drawn_rows,
    estimate_of,
    figures_frame,
    not_known,
    precision_and_recall,
)
from fewlabels.evaluation.guesses import share_right
from fewlabels.evaluation.sample import audit_sample
from fewlabels.evaluation.scoring import (
    ScoredAudit,
    Stage,
    latest,
    scored_audit,
    scored_rest,
)
from fewlabels.evaluation.suspects import Suspect
from fewlabels.labels.tag_guesses import TagFinder
from fewlabels.state.state import State, positions

SCORE, NARROWED = "micro-F1", "the micro-F1 and the shares"


@dataclass(frozen=True)
class TagAssessment(Tabular):
    """How good the newest model's tags are, and what the pool holds.

    Attributes
    ----------
    accuracy
        The share of rows on which every tag is right.
    micro_f1, macro_f1
        The F1 of all tags counted together, and the mean F1 of those that some row has.
    """

    accuracy: Estimate
    micro_f1: Estimate
    macro_f1: Estimate
    prevalence: dict[Label, Estimate]
    precision: dict[Label, Estimate]
    recall: dict[Label, Estimate]

    @property
    def headline(self) -> list[tuple[str, Estimate]]:
        """The main figures by name."""
        return [
            ("micro-F1", self.micro_f1),
            ("macro-F1", self.macro_f1),
            ("whole rows right", self.accuracy),
        ]

    def to_frame(self) -> pd.DataFrame:
        """A line for each estimate, by `figure` and `tag`."""
        return figures_frame(self, ["micro_f1", "macro_f1", "accuracy"], "tag")


def assess(state: State) -> TagAssessment:
    """Every figure at once."""
    tags, found = state.classes, prevalence(state)
    if not state.history.labels:
        unknown = not_known(state, NEW_ROWS)
        each = dict.fromkeys(tags, unknown)
        return TagAssessment(unknown, unknown, unknown, found, each, each)
    precision, recall = {}, {}
    for column, tag in enumerate(tags):
        task = latest_audit(state).of_decisions(column)
        precision[tag], recall[tag] = precision_and_recall(task, tag)
    micro, macro = _latest_f1(state)
    return TagAssessment(accuracy(state), micro, macro, found, precision, recall)


def accuracy(state: State) -> Estimate:
    """The share of new rows on which the delivered model has every tag right."""
    if not state.history.labels:
        return not_known(state, NEW_ROWS)
    return accuracy_in(row_audit(state))


def row_audit(state: State) -> Audit:
    """The delivered model's audit, in which a row is right if all its tags are."""
    return latest_audit(state).of_rows(state.target.confidence)


def class_audit(state: State, column: int) -> Audit:
    """The delivered model's audit of one tag, as class 0, against its absence."""
    return latest_audit(state).of_tag(column)


def score(state: State) -> Estimate:
    """The delivered model's micro-F1."""
    return _latest_f1(state)[0] if state.history.labels else not_known(state, NEW_ROWS)


def score_of(state: State, stage: Stage) -> Estimate:
    """An earlier model's micro-F1."""
    return _f1(state, _audit(state, scored_audit(state, stage)))[0]


def narrowed(state: State) -> list[Estimate]:
    """The micro-F1 and each tag's share."""
    return [score(state), *prevalence(state).values()]


def progress_signs(earlier: Floats, now: Floats) -> tuple[float, float]:
    """By the newest model's chances: its gain in micro-F1 on an earlier one, and its shortfall."""
    chances = np.hsplit(now, 2)[0]
    then, since = (expected_f1(chances, np.hsplit(o, 2)[1])[0] for o in (earlier, now))
    # A late tag's first rows bring a leap that the next ones cannot repeat.
    return float(np.clip(since - then, 0, 1 - since)), 1 - since


def prevalence(state: State) -> dict[Label, Estimate]:
    """Each tag's share of the pool. Before any label, guesses give the values, unbounded."""
    if not state.history.labels:
        values = np.full(len(state.classes), 0.5)
        if state.has_model:
            values = np.hsplit(scored_rest(state)[1], 2)[1].mean(axis=0)
        unknown, pairs = not_known(state, POOL), zip(state.classes, values.tolist(), strict=True)
        return {tag: replace(unknown, value=value) for tag, value in pairs}
    audit, [found] = latest_audit(state), state.kept("shares", lambda: [_shares(state)])
    gaps = np.isnan(audit.y)
    labels, lacking = (audit.counted & ~gaps).sum(axis=0), audit.rows @ (audit.counted & gaps)
    return {
        tag: estimate_of(found[column], labels[column], lacking[column], POOL)
        for column, tag in enumerate(state.classes)
    }


def suspicion(state: State) -> list[Suspect]:
    """The rows that more likely than not lack a tag or have one too many."""
    from fewlabels.models.tags.suspects import suspicion

    data = state.training
    chance, suggested = state.kept(
        "suspicion", lambda: suspicion(state.delivered.estimator.held_out_, data.y)
    )
    return [
        Suspect(
            int(data.rows[at]),
            list(state.history.labels[int(data.rows[at])]),
            [data.classes[column] for column in np.flatnonzero(suggested[at])],
            float(chance[at]),
        )
        for at in np.flatnonzero(chance > 0.5)
    ]


def guess_accuracy(state: State) -> dict[str, Estimate]:
    """For each source, the share of its lists that a person would agree with in every tag."""
    if state.guesses is None:
        return {}
    sample, finder = audit_sample(state), TagFinder(state.classes, state.history.renamed)
    labeled = np.isin(sample.rows, list(state.history.labels))
    y = np.full((len(labeled), len(state.classes)), np.nan)
    y[labeled] = state.encoded(sample.rows[labeled], state.classes)
    lines, known = whole_rows(y, labeled, _judged(state), sample.counts)
    found = {}
    for source, name in enumerate(state.guesses.names):
        given = finder.marks(state.guesses[sample.rows], source)[0]
        counts = sample.counts * (lines & ~np.isnan(given).any(axis=1))
        describes = f"the rows for which {name!r} lists tags"
        found[name] = share_right(counts, known, (given == y).all(axis=1), describes)
    return found


def latest_audit(state: State) -> TagAudit:
    """The audit of the delivered model."""

    def scored() -> ScoredAudit:
        return scored_audit(state, latest(state))

    arrays: list[Any] = state.kept("audit", scored)
    return state.cached("audit", lambda: _audit(state, ScoredAudit(*arrays)))


def _audit(state: State, scored: ScoredAudit) -> TagAudit:
    y = np.full((len(scored.rows), len(state.classes)), np.nan)
    y[scored.known] = scored.y
    lines = scored.rows, scored.held_out, scored.kept_in, scored.seen
    others = state.target.confidence(scored.ahead), scored.comparable, float(scored.overlap)
    return TagAudit(y, scored.known, _judged(state), *lines, *others)


def _judged(state: State) -> Bools:
    """By row of the sample and tag: whether the row's first answer, if any, came after the tag."""
    history = state.history
    rows = audit_sample(state).rows.tolist()
    first = positions([(*history.answers(row), len(history.entries))[0] for row in rows])
    came = [history.introduced.get(tag, (-1,))[0] for tag in state.classes]
    return first[:, None] > positions(came)


def _latest_f1(state: State) -> list[Estimate]:
    return state.cached("f1", lambda: _f1(state, latest_audit(state)))


def _f1(state: State, audit: TagAudit) -> list[Estimate]:
    expected = expected_f1(*np.hsplit(scored_rest(state)[1], 2))
    figures = f1_scores(audit, (state.training.y == 1).any(axis=0), expected)
    counts = int(audit.labeled.sum()), int(audit.rows @ ~audit.labeled)
    return [estimate_of(figure, *counts, NEW_ROWS) for figure in figures.T]


def _shares(state: State) -> Floats:
    """As for classes, with each tag against its absence. A row that it is unknown on is guessed."""
    history, data, audit = state.history, state.training, latest_audit(state)
    rest, gaps = scored_rest(state)[1], np.isnan(data.y)
    # Rows with a gap are thinned as the unlabelled ones were.
    step = max(round((history.size - len(data.rows)) / max(len(rest), 1)), 1)
    partial_rows = np.flatnonzero(gaps.any(axis=1))[::step]
    own = state.trainer.outputs(state.delivered, data.rows[partial_rows])
    lent, drawn = audit_sample(state).lent, drawn_rows(state)
    found = np.empty((3, len(data.classes)))
    for tag, marks in enumerate(data.y.T):
        task, lines = audit.of_tag(tag), audit.counted[:, tag]
        chances = np.append(rest[:, tag], own[gaps[partial_rows, tag], tag])
        labeled = np.array([np.sum(marks == 1), np.sum(marks == 0)])
        count = Count(
            labeled, history.size - labeled.sum(), np.column_stack([chances, 1 - chances])
        )
        guesses = counted_for(task, lent[lines], drawn[lines])
        found[:, tag] = shares(task, guesses, count)[:, 0]
    return found.T
