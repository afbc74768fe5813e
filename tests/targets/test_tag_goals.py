"""Goals, certificates, triage and thresholds, where rows have tags."""

import base64
import zlib

import numpy as np
import pytest

from fewlabels import Learner
from fewlabels.errors import InputError
from fewlabels.evaluation import freezing

from .tagged import LISTS, MARKS, TAGS, X, answer, labelled


def share_right(learner):
    exported = dict(enumerate(learner.machine_labels().labels)) | learner.labels
    return np.mean([exported[row] == tags for row, tags in enumerate(LISTS)])


def finish(learner, batch=40):
    while not learner.goal.met:
        answer(learner, learner.ask(batch))


def test_the_goal_right_is_about_whole_rows():
    learner = Learner(X, target="tags")
    learner.set_goal(right=0.9)
    finish(learner)
    assert len(learner.labels) < 0.6 * len(X)
    assert share_right(learner) >= 0.9
    assert learner.machine_labels().certified.all()


def test_a_late_tag_undoes_the_goal_right_until_its_rows_are_reviewed():
    learner = Learner(X[:150], target="tags")
    learner.set_goal(right=0.9)
    learner.tell(range(140), [[tag for tag in tags if tag != "b"] for tags in LISTS[:140]])
    assert learner.goal.met
    learner.add_classes(["b"])
    assert not learner.goal.met
    assert "Review them" in learner.goal.advice
    with pytest.raises(InputError, match="labelled before 'b' came"):
        learner.ask(5)
    answer(learner, learner.ask(140, review=True, find="b"))
    assert learner.goal.met


def test_the_goal_find_is_about_one_tag():
    learner = Learner(X, target="tags")
    learner.set_goal(find="c", recall=0.9)
    finish(learner)
    found = sum("c" in tags for tags in learner.labels.values())
    assert learner.goal.found == found >= 0.9 * MARKS[:, 2].sum()
    assert len(learner.labels) < 0.6 * len(X)


def test_rows_from_before_the_wanted_tag_may_hide_it():
    learner = Learner(X[:60], target="tags")
    learner.tell(range(40), [[] for _ in range(40)])
    learner.add_classes(TAGS)
    answer(learner, range(40, 60))
    assert not (goal := learner.set_goal(find="a")).met
    assert "Review the 40 rows" in goal.advice
    answer(learner, learner.ask(40, review=True, find="a"))
    assert learner.goal.met


def test_asking_for_a_tag_gives_rows_that_have_it():
    assert MARKS[labelled(40).ask(10, find="c"), 2].mean() >= 0.8


def test_a_certificate_bounds_whole_rows_and_follows_a_merge():
    learner = labelled(100, batch=50)
    learner.certify(0.5)
    frozen, covered = learner.machine_labels().labels, learner.machine_labels().certified
    while learner.certificate.verdict == "undecided":
        answer(learner, learner.ask(20))
    right = np.mean([frozen[row] == LISTS[row] for row in np.flatnonzero(covered)])
    assert learner.certificate.correct.low <= right <= learner.certificate.correct.high
    learner.rename_class("c", "a")
    merged = [sorted({"a" if tag == "c" else tag for tag in tags}) for tags in frozen]
    assert list(learner.machine_labels(certified=True).labels) == merged
    assert list(learner.predict(X, certified=True)) == merged
    assert sorted(learner.fitted(certified=True).classes_) == ["a", "b", "rare"]
    checks = learner.certificate.correct.n
    learner.add_classes(["new"])
    assert (learner.certificate.correct.n, learner.certificate.incomplete) == (0, checks)


def test_someone_elses_lists_are_certified():
    learner = labelled(20)
    given = [
        ";".join(tags[::-1]).upper() if row % 2 and tags else tags for row, tags in enumerate(LISTS)
    ]
    learner.certify(0.8, predictions=given)
    answer(learner, learner.ask(60))
    assert (learner.certificate.verdict, learner.certificate.errors) == ("proved", 0)
    assert list(learner.machine_labels().labels) == LISTS


def test_triage_accepts_rows_that_are_right_in_every_tag():
    learner = labelled(150, batch=50)
    machine, rest = learner.machine_labels(), np.setdiff1d(np.arange(len(X)), list(learner.labels))
    accepted = rest[learner.triage(0.9).marks(machine.confidence[rest]) == "accept"]
    assert len(accepted) > 100
    assert np.mean([machine.labels[row] == LISTS[row] for row in accepted]) >= 0.9


def test_a_threshold_changes_its_own_tag_only():
    learner = labelled(150, batch=50)
    threshold = learner.threshold("b", recall=0.98)
    usual, moved = learner.predict(X), learner.predict(X, threshold=threshold)
    assert list(learner.machine_labels(threshold=threshold).labels) == list(moved)
    assert {tag for old, new in zip(usual, moved, strict=True) for tag in {*old} ^ {*new}} == {"b"}
    assert np.mean(["b" in tags for tags in moved[MARKS[:, 1]]]) >= 0.98


def test_merged_classes_appear_once_in_the_certified_model():
    classes = np.array(["x", "y", "z"])[X[:, :3].argmax(axis=1)]
    learner = Learner(X)
    learner.tell(range(30), classes[:30])
    learner.certify()
    before, chances = learner.predict(X, certified=True), learner.predict_proba(X)
    learner.rename_class("x", "z")
    model = learner.fitted(certified=True)
    assert model.classes_.tolist() == ["z", "y"]
    assert (learner.predict(X, certified=True) == np.where(before == "y", "y", "z")).all()
    assert np.allclose(model.predict_proba(learner.state.pool.features)[:, 1], chances[:, 1])


@pytest.mark.parametrize("old", [False, True])
def test_frozen_codes_hold_many_labels_and_old_ones_still_open(old):
    count = 300 if old else 40_000
    learner = Learner(np.zeros((count, 1)) + np.arange(count)[:, None] % 7, target="tags")
    made = freezing.Predictions([(n,) for n in range(count)], np.arange(count), np.ones(count))
    entry = freezing.freeze_entry(learner.state, made, np.zeros(count, int), None, {"brought": "x"})
    if old:
        codes = base64.b64encode(zlib.compress(made.codes.astype("<i2").tobytes())).decode()
        entry.detail.update(format=1, _codes=codes)
    learner.state.history.apply([entry])
    assert (freezing.frozen(learner.state)[0].codes == made.codes).all()
