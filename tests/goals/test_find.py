import dataclasses
import json

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from fewlabels import Featurizer, Learner, Project
from fewlabels.estimates import recall

TOPIC = ["aspirin", "migraine", "placebo", "dose", "headache", "trial"]


def papers(count=300, wanted=24, seed=0, at_end=False):
    """Long texts of random words. A wanted one has some of the topic's."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(count) < wanted)
    texts = []
    for is_wanted in y:
        words = [f"word{number}" for number in rng.integers(60, size=400 if at_end else 60)]
        words += list(rng.choice(TOPIC, 5, replace=False)) * 3 if is_wanted else []
        texts.append(" ".join(words))
    titles = [f"On word{a} and word{b} in word{c}" for a, b, c in rng.integers(60, size=(count, 3))]
    return pd.DataFrame({"title": titles, "abstract": texts}), np.where(y, "in", "out")


def read(learner, y, until=lambda goal: goal.met, n=10):
    while not until(learner.goal) and len(rows := learner.ask(n)):
        learner.tell(rows, y[rows])
    return learner.goal


def started(X, y, **options):
    learner = Learner(X, **options)
    learner.set_goal(find="in")
    learner.tell(np.flatnonzero(y == "in")[:1], ["in"])
    return learner


def proving(goal):
    return goal.phase != "searching"


def test_a_search_finds_the_class_first_and_proves_it_without_embedding():
    X, y = papers(at_end=True)
    learner = started(X, y)
    goal = read(learner, y)
    assert goal.found == 24 and goal.curve[24][0] < 40
    assert goal.read < 270 and goal.missed_at_most == 1 and goal.proved_recall == 24 / 25
    assert "is proved" in goal.text and f"We screened {goal.read}: 24 included" in goal.methods
    assert "_featurized" not in vars(learner.state.pool)
    json.dumps(dataclasses.asdict(goal))


def test_the_estimate_comes_before_the_proof_and_says_that_it_is_none():
    X, y = papers()
    goal = read(started(X, y), y, lambda goal: goal.likely_met)
    assert not goal.met and goal.unfound[1] == 0 and "not proved" in goal.text
    assert goal.proved_recall == 24 / (24 + goal.unread)


def test_a_sentence_or_guesses_start_a_search():
    X, y = papers()
    learner = Learner(X)
    learner.set_goal(find="in", about="Trials of aspirin for migraine")
    assert (y[learner.ask(10)] == "in").all()
    for rows in X, np.random.default_rng(0).normal(size=(300, 2)):
        learner = Learner(rows, guesses=np.char.upper(y))
        learner.set_goal(find="in")
        assert (y[learner.ask(10)] == "in").all()


def test_a_class_that_is_never_found_and_a_single_row_get_plain_answers():
    X, y = papers(60, wanted=0)
    learner = Learner(X)
    learner.set_goal(find="in")
    assert read(learner, y).text == "All 60 rows have been read, and none is 'in'."
    X, y = papers(100, wanted=1)
    goal = read(started(X, y), y)
    assert goal.met and goal.found == 1 and goal.missed_at_most == 0 and goal.read > 85


def test_the_proof_fails_one_time_in_twenty_at_its_worst():
    # The worst data: the order's last rows are wanted, and one too many to miss.
    rng, runs, wrong = np.random.default_rng(0), 4_000, 0
    wanted = np.arange(200) >= 197
    for _ in range(runs):
        keys, seen = rng.random(200), np.zeros(200, bool)
        while True:
            allowed = recall.allowed_misses(45 + (seen & wanted).sum(), 0.95)
            needed = recall.rows_to_read(keys, seen & wanted, recall.sample_rate(allowed, 0))
            if seen[needed].all():
                break
            seen |= needed
        wrong += (45 + (seen & wanted).sum()) / 48 < 0.95
    assert abs(wrong / runs - 0.049) < 3 * np.sqrt(0.05 * 0.95 / runs)


def test_rows_that_no_model_can_find_are_not_proved_away():
    rng, runs, wrong = np.random.default_rng(0), 60, 0
    for seed in range(runs):
        X = rng.normal(size=(200, 1)) + 8 * (np.arange(200) < 20)[:, None]
        X[-2:] = [[-5], [-6]]
        y = np.where((np.arange(200) < 20) | (np.arange(200) >= 198), "in", "out")
        learner = started(X, y, model=LogisticRegression(), seed=seed)
        learner.tell([1, 30, 31], y[[1, 30, 31]])
        wrong += read(learner, y, n=30).found < 21
    assert wrong <= 0.05 * runs + 3 * np.sqrt(0.05 * 0.95 * runs)


def test_skipped_rows_count_as_missed_until_they_are_decided():
    X, y = papers()
    learner = started(X, y)
    learner.skip(skipped := np.flatnonzero(y == "in")[1:4])
    goal = read(learner, y)
    assert not goal.met and not goal.likely_met and goal.labels_left == 2
    assert goal.advice.startswith("Decide the 3 skipped rows")
    learner.tell(skipped, y[skipped])
    assert learner.goal.met


def test_a_correction_and_an_undo_reopen_the_proof():
    X, y = papers()
    learner = started(X, y)
    read(learner, y)
    learner.undo(early := np.flatnonzero(y == "in")[:2])
    assert not learner.goal.met
    learner.tell(early, y[early])
    assert learner.goal.met
    learner.tell(np.flatnonzero(y == "in")[:10], ["out"] * 10)
    assert not learner.goal.met


def test_setting_the_goal_again_does_not_draw_another_sample():
    X, y = papers()
    learner = started(X, y)
    before = read(learner, y, proving)
    learner.clear_goal()
    assert learner.set_goal(find="in") == before


def test_a_project_resumes_its_proof_and_takes_in_appended_rows(tmp_path):
    X, y = papers()
    more, more_y = papers(100, wanted=20, seed=1)
    with Project.create(tmp_path / "p.fl", X, embedding="tfidf") as project:
        project.set_goal(find="in")
        project.tell(np.flatnonzero(y == "in")[:1], ["in"])
        before = read(project, y, proving)
    learner = started(X, y, featurizer=Featurizer(embedding="tfidf"))
    assert read(learner, y, proving) == before
    with Project(tmp_path / "p.fl") as project:
        assert read(project, y) == read(learner, y)
        project.append(more)
        assert not project.goal.met and project.goal.unfound is None
        goal = read(project, np.concatenate([y, more_y]))
        assert goal.met and goal.found >= 0.95 * 44 and goal.unread


@pytest.mark.parametrize(
    "texts", [["关于阿司匹林的研究", "小麦的产量"], ["ДОЗА аспирина", "урожай"]]
)
def test_a_sentence_matches_in_any_script(texts):
    from fewlabels.strategies.screening_words import word_matrix

    words = word_matrix(pd.DataFrame({"text": [*texts, ""]}), texts[0][2:6] + " доза")
    assert ((words @ words[-1].T).toarray().ravel()[:3] > 0).tolist() == [True, False, False]


@pytest.mark.parametrize("options", [{}, {"debias": "tempered"}, {"strategy": "upal"}])
def test_asking_for_a_class_reaches_the_audit_split_and_training_goes_on(options):
    rng = np.random.default_rng(0)
    y = np.where(np.arange(200) < 20, "in", "out")
    X = rng.normal(size=(200, 2)) + 8 * (y == "in")[:, None]
    learner = Learner(X, LogisticRegression(), audit=0.5, **options)
    learner.tell([0, 199], y[[0, 199]])
    rows = learner.ask(19, find="in")
    assert sorted(rows) == list(range(1, 20))
    learner.tell(rows, y[rows])
    learner.tell(rows := learner.ask(10), y[rows])
    assert learner.predict(X[:1]) == "in"


def test_a_table_with_guesses_is_searched_to_the_end():
    rng = np.random.default_rng(0)
    y = np.where(np.arange(150) < 20, "in", "out")
    X = rng.normal(size=(150, 2)) + 4 * (y == "in")[:, None]
    learner = Learner(X, guesses=np.where(rng.random(150) < 0.2, "maybe", y))
    learner.set_goal(find="in")
    goal = read(learner, y, n=25)
    assert goal.met and goal.found == 20 and goal.curve[19][0] < 50


def test_a_project_is_searched_in_spite_of_gaps_and_numbers_among_its_texts(tmp_path):
    X, y = papers()
    X = X.assign(abstract=X["abstract"].mask((y == "out") & (X.index % 9 == 0)), code=range(300))
    options = {"embedding": "tfidf", "kinds": {"code": "text"}}
    with Project.create(tmp_path / "p.fl", X, **options) as project:
        project.set_goal(find="in", about="aspirin for migraine")
        assert (y[project.ask(10)] == "in").all()
