"""Figures for tags: their values, their coverage, and late tags, skips and mistakes."""

import numpy as np
import pytest
from sklearn.metrics import f1_score, precision_score, recall_score

from fewlabels import Learner
from fewlabels.estimates import confusion
from fewlabels.estimates.tags import TagAudit, f1_scores

from .tagged import LISTS, MARKS, TAGS, X

SHARES, RUNS = np.array([0.4, 0.2, 0.1, 0.05]), 200


def drawn(count, rng):
    """True tags and given ones. Some rows are hard in all their tags."""
    y = rng.random((count, 4)) < SHARES
    slips = np.where(rng.random((count, 1)) < 0.3, 0.6, 0.1) * np.where(y, 1, SHARES)
    return y, y ^ (rng.random(y.shape) < slips)


def audit_of(y, given, labeled=None, judged=None):
    outputs, ones = np.hstack([np.where(given, 0.8, 0.1), given]), np.ones(len(y), int)
    labeled = ones > 0 if labeled is None else labeled
    judged = np.ones(y.shape, bool) if judged is None else judged
    y = np.where(labeled[:, None], y, np.nan)
    return TagAudit(y, labeled, judged, ones, outputs, outputs, 0.0 * ones, ones[:0], ones[:0], 0)


def both_f1(audit):
    return f1_scores(audit, np.ones(4, bool), (0.7, np.full(4, 0.7)))


def test_the_values_are_the_usual_ones():
    y, given = drawn(1_000, np.random.default_rng(0))
    audit = audit_of(y, given)
    micro, macro = both_f1(audit)[0]
    assert micro == pytest.approx(f1_score(y, given, average="micro"))
    assert macro == pytest.approx(f1_score(y, given, average="macro"), abs=0.005)
    for figure, usual in (confusion.precision, precision_score), (confusion.recall, recall_score):
        found = [confusion.either_way(audit.of_decisions(tag), figure)[0, 0] for tag in range(4)]
        assert found == pytest.approx(usual(y, given, average=None))
    rows = audit.of_rows(lambda outputs: np.full(len(outputs), 0.7))
    assert confusion.either_way(rows, confusion.accuracy)[0] == np.mean((y == given).all(axis=1))


@pytest.mark.parametrize("trouble", [None, "skips", "late"])
def test_the_f1_intervals_hold(trouble):
    rng = np.random.default_rng(1)
    truth = [f1_score(*drawn(50_000, rng), average=kind) for kind in ("micro", "macro")]
    held = []
    for _ in range(RUNS):
        y, given = drawn(40, rng)
        labeled, judged = np.ones(40, bool), np.ones(y.shape, bool)
        if trouble == "skips":
            labeled = (y == given).all(axis=1) | (rng.random(40) < 0.5)
        if trouble == "late":
            # Of the earlier rows, only those that the model gives the tag have been reviewed.
            judged[:25, 0] = False
            y = np.where(judged | given, y, np.nan)
        _, low, high = both_f1(audit_of(y, given, labeled, judged))
        held.append((low <= truth) & (truth <= high))
    assert (np.mean(held, axis=0) >= 0.95 - 2 * np.sqrt(0.95 * 0.05 / RUNS)).all()


def test_a_late_tag_is_judged_on_the_rows_since_until_all_are_reviewed():
    learner = Learner(X, target="tags", audit=0.5)
    early = learner.ask(60, audit_only=True)
    learner.tell(early, [[tag for tag in LISTS[row] if tag != "a"] for row in early])
    learner.add_classes(TAGS)
    assert learner.accuracy().width == 1
    late = learner.ask(30, audit_only=True)
    learner.tell(late, [LISTS[row] for row in late])
    found = learner.assess()
    assert (found.prevalence["a"].n, found.prevalence["b"].n, found.accuracy.n) == (30, 90, 30)
    assert found.prevalence["a"].low < MARKS[:, 0].mean() < found.prevalence["a"].high
    learner.tell(early, [LISTS[row] for row in early])
    assert learner.prevalence()["a"].n == learner.accuracy().n == 90


def test_shares_are_exact_once_every_row_is_labelled():
    learner = Learner(X[:50], target="tags")
    learner.tell(range(50), LISTS[:50])
    for tag, share in learner.prevalence().items():
        assert share.low == share.high == MARKS[:50, TAGS.index(tag)].mean()


def test_a_forgotten_or_an_added_tag_is_suspected():
    learner, told = Learner(X, target="tags"), [list(tags) for tags in LISTS[:200]]
    forgotten, added = X[:200, 0].argmax(), X[:200, 1].argmin()
    told[forgotten].remove("a")
    told[added].append("b")
    learner.tell(range(200), told)
    found = {suspect.row: suspect.suggested for suspect in learner.suspects()}
    assert found[forgotten] == LISTS[forgotten]
    assert found[added] == LISTS[added]
    assert len(found) <= 4
