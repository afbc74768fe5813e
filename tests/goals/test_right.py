"""Labelling to a proved finish."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB

from fewlabels import Learner, Project
from fewlabels.errors import InputError
from fewlabels.evaluation.goals.right.attempt import RISK


def pool(count=1_000, noise=0.35, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((count, 2))
    return X, np.where(X[:, 0] + noise * rng.standard_normal(count) > 0, "yes", "no").astype(object)


def label(learner, y, n=25, until=lambda goal: goal.met):
    while not until(learner.goal):
        rows = learner.ask(n)
        assert len(rows)
        learner.tell(rows, y[rows])
    return learner.goal


def exported(learner):
    labels = learner.machine_labels().labels
    labels[list(learner.labels)] = list(learner.labels.values())
    return labels


def checking(goal):
    return goal.stage == "checking"


def started(target=0.95, **kind):
    X, y = pool(**kind)
    learner = Learner(X, GaussianNB(), "margin")
    learner.set_goal(right=target)
    return learner, y


def test_it_ends_proved_with_far_fewer_labels_than_rows():
    learner, y = started()
    assert not learner.goal.met and learner.goal.labels_left is None
    goal = label(learner, y)
    assert goal.proved >= 0.95 and goal.labels_left == 0 and goal.checks > 0
    assert len(learner.labels) < 600 and not len(learner.ask(10))
    assert learner.machine_labels().certified.all() and "95% confidence" in goal.text


class Cocksure(LogisticRegression):
    """Surest where it knows least."""

    def predict_proba(self, X):
        chances = super().predict_proba(X)
        sure = 1.5 - chances.max(axis=1, keepdims=True)
        return np.where(chances > 0.5, sure, 1 - sure)


def test_a_misleading_model_misses_no_more_often_than_the_risk():
    missed = 0
    for seed in range(40):
        X, y = pool(400, 0.5, seed)
        learner = Learner(X, Cocksure(), "random", audit=0, seed=seed)
        learner.set_goal(right=0.9)
        label(learner, y, 60)
        missed += np.mean(exported(learner) == y) < 0.9
    # At 5%, seven or more of forty happen three times in a thousand.
    assert missed <= 6


def test_a_pool_that_cannot_be_automated_goes_to_people():
    learner, y = started(0.999, count=300, noise=100)
    label(learner, y, 50)
    assert len(learner.labels) == 300 and "all 300 rows" in learner.goal.text


def test_looking_records_nothing_and_setting_it_again_neither():
    learner, y = started()
    label(learner, y, until=checking)
    before = len(learner.state.history.entries)
    assert learner.goal == learner.set_goal(right=0.95)
    assert learner.certificate is None and learner.advice() and learner.machine_labels()
    assert len(learner.state.history.entries) == before


def test_undoing_or_correcting_a_check_is_counted():
    learner, y = started()
    label(learner, y)
    steps = learner.state.history.pursuit.steps
    checks = [entry.row for _, entry in steps if entry.chance]
    learner.undo(checks)
    assert not learner.goal.met
    learner.tell(checks, np.where(y[checks] == "yes", "no", "yes"))
    assert not learner.goal.met and not learner.machine_labels().certified.any()
    learner.tell(checks, y[checks])
    assert learner.goal.met


def test_skipping_the_wrong_rows_proves_nothing():
    learner, y = started(count=400, noise=0.6)
    with pytest.raises(InputError, match="Skipped rows count as wrong"):
        while not learner.goal.met:
            rows = learner.ask(50)
            easy = (y[rows] == "yes") == (learner.state.pool.rows(rows)[:, 0] > 0)
            learner.tell(rows[easy], y[rows[easy]])
            learner.skip(rows[~easy])
    skipped = sorted(learner.state.history.skipped)
    learner.tell(skipped, y[skipped])
    assert learner.goal.met


def test_it_goes_on_when_every_labelled_row_is_withdrawn(tmp_path):
    X, y = pool()
    Project.create(tmp_path / "p.fl", X, strategy="margin").close()
    with Project(tmp_path / "p.fl", model=GaussianNB()) as project:
        project.set_goal(right=0.9)
        label(project, y, until=checking)
        project.withdraw(list(project.labels))
        assert project.goal.labels_left > 0
        assert label(project, y).proved >= 0.9


def test_a_few_skips_are_allowed_for():
    learner, y = started()
    while not learner.goal.met:
        rows = learner.ask(25)
        learner.tell(rows, np.where(rows % 50, y[rows], "?"))
    assert learner.state.history.skipped and len(learner.labels) < 800


def test_attempts_share_one_risk():
    learner, y = started()
    label(learner, y, until=checking)
    # The rows that are left turn out to follow another rule, which the model must learn.
    label(learner, np.where(y == "yes", "no", "yes"), 50)
    risks = [freeze.detail["goal"]["risk"] for freeze in learner.state.history.freezes]
    assert 0 < sum(risks) < RISK


def test_a_lower_target_keeps_the_checks():
    learner, y = started(0.97, count=2_000, noise=0.8)
    goal = label(learner, y, until=lambda goal: goal.stage == "mending")
    lower = learner.set_goal(right=0.95)
    assert lower.checks == goal.checks and lower.labels_left == goal.lower_targets[0.95]
    assert lower.labels_left < goal.labels_left
    assert "lower target" not in goal.advice


def test_renaming_a_class_keeps_the_proof():
    learner, y = started()
    label(learner, y)
    learner.rename_class("yes", "aye")
    assert learner.goal.met and set(exported(learner)) == {"aye", "no"}


def test_certify_waits_until_the_goal_is_cleared():
    learner, y = started()
    label(learner, y, until=checking)
    with pytest.raises(InputError, match="goal --clear"):
        learner.certify(0.9)
    learner.clear_goal()
    assert learner.goal is None and learner.certify(0.9).open


@pytest.mark.parametrize(
    "goal",
    [{}, {"right": 95}, {"right": 0}, {"right": 0.9, "width": 0.1}, {"right": 0.9, "recall": 0.9}],
)
def test_an_impossible_goal_is_refused(goal):
    with pytest.raises(InputError):
        Learner(pool()[0]).set_goal(**goal)


def test_reopening_at_every_step_gives_the_same_history(tmp_path):
    X, y = pool(600)
    frame, path = pd.DataFrame(X, columns=["a", "b"]), tmp_path / "p.fl"
    with Project.create(tmp_path / "q.fl", frame) as once:
        once.set_goal(right=0.93)
        label(once, y, 50)
        labels = once.labels
    with Project.create(path, frame) as project:
        project.set_goal(right=0.93)
    for _ in range(13):
        with Project(path) as project:
            rows = project.ask(50)
            project.tell(rows, y[rows])
    with Project(path) as project:
        assert project.goal.met and list(project.labels) == list(labels)


@pytest.mark.parametrize("more", [8, 600])
def test_appended_rows_must_be_proved_too(tmp_path, more):
    X, y = pool(600 + more)
    y[600:] = np.where(y[600:] == "yes", "no", "yes")
    frame = pd.DataFrame(X, columns=["a", "b"])
    Project.create(tmp_path / "p.fl", frame[:600]).close()
    with Project(tmp_path / "p.fl", model=GaussianNB(), strategy="margin") as project:
        project.set_goal(right=0.93)
        label(project, y, 50)
        project.append(frame[600:])
        assert not project.goal.met and not project.machine_labels().certified[600:].any()
        label(project, y, 50)
        assert sum(row >= 600 for row in project.labels) > more / 2


def test_two_people_get_to_the_finish_together(tmp_path):
    X, y = pool(600)
    Project.create(tmp_path / "p.fl", X).close()
    own = {"model": GaussianNB(), "strategy": "margin"}
    with Project(tmp_path / "p.fl", **own) as one, Project(tmp_path / "p.fl", **own) as other:
        one.set_goal(right=0.93)
        while not other.goal.met:
            first, second = one.ask(20), other.ask(40)[20:]
            other.tell(second, y[second], who="b")
            one.tell(first, y[first], who="a")
        assert one.goal == other.goal and len(one.labels) < 500


def test_the_commands(run):
    X, y = pool(500, 0.2)
    pd.DataFrame(X, columns=["a", "b"]).to_csv("rows.csv", index=False)
    run("init", "p.fl", "rows.csv")
    assert "No goal is set" in run("goal", "p.fl")
    assert "between 0 and 1" in run("goal", "p.fl", "--right", 95, fails=True)
    run("goal", "p.fl", "--right", 0.9)
    while not json.loads(run("status", "p.fl", "--json"))["goal"]["met"]:
        run("next", "p.fl", "-n", 60, "-o", "b.csv", "--force")
        batch = pd.read_csv("b.csv")
        batch.assign(label=y[batch.row_id]).to_csv("b.csv", index=False)
        run("add", "p.fl", "b.csv")
    assert "The goal is met" in run("export", "p.fl", "-o", "out.csv")
    assert pd.read_csv("out.csv")["proved"].all()
    run("predict", "p.fl", "rows.csv", "-o", "frozen.csv", "--certified")
    machine = pd.read_csv("out.csv").query("source == 'model'").label
    assert (pd.read_csv("frozen.csv").label[machine.index] == machine).all()


def test_accepted_rows_are_as_accurate_as_stated():
    X, y = pool(3_000, 0.7)
    learner = Learner(X[:1_500], GaussianNB(), "random")
    with pytest.raises(ValueError, match="takes 50 labels"):
        learner.triage(0.95)
    learner.tell(range(400), y[:400])
    found, new = learner.triage(0.95), X[1_500:]
    accepted = found.marks(learner.predict_proba(new).max(axis=1)) == "accept"
    assert 0.1 < accepted.mean() < 0.9 and abs(accepted.mean() - found.accepted) < 0.05
    assert np.mean((learner.predict(new) == y[1_500:])[accepted]) >= 0.94
    assert "not a proof" in str(found) and learner.triage(0.99999).min_confidence is None
