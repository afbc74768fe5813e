import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs

from fewlabels import Learner
from fewlabels.errors import InputError
from fewlabels.evaluation.frozen_model import newest_pipeline
from fewlabels.evaluation.guesses import guess_accuracy
from fewlabels.models.stored import from_bytes, to_bytes
from fewlabels.strategies.strategies import NAMES as STRATEGIES

NAMES = np.array(["bug", "praise", "question"], dtype=object)


def blobs(rows=600, spread=4.0):
    X, y = make_blobs(rows, 4, centers=3, cluster_std=spread, random_state=1)
    return X, NAMES[y]


def spoiled(y, wrong, seed=0):
    """Guesses, each of which is another class with the chance `wrong`."""
    rng, (classes, codes) = np.random.default_rng(seed), np.unique(y, return_inverse=True)
    moved = (codes + rng.integers(1, len(classes), len(y))) % len(classes)
    return classes[np.where(rng.random(len(y)) < wrong, moved, codes)]


def told(X, y, labels, **options):
    learner = Learner(X, **options)
    learner.tell(range(labels), y[:labels], random_sample=True)
    return learner


def right(learner, y, start=0):
    return np.mean(learner.machine_labels().labels[start:] == y[start:])


def test_it_predicts_before_the_first_label_with_or_without_guesses():
    X, y = blobs(spread=2)
    guesses = spoiled(y, 0.2)
    learner = Learner(X, guesses=guesses)
    assert learner.classes_.tolist() == NAMES.tolist()
    assert not learner.labels and not learner.accuracy().n
    assert right(learner, y) >= np.mean(guesses == y)
    assert np.mean(learner.predict(X, guesses=guesses) == y) >= np.mean(guesses == y)
    assert np.mean(learner.predict(X) == y) > 0.9


def test_labels_and_guesses_together_beat_either():
    X, y = blobs(spread=7)
    guesses = spoiled(y, 0.25)
    both = right(told(X, y, 100, guesses=guesses), y, 100)
    assert both > max(np.mean(guesses == y), right(told(X, y, 100), y, 100)) + 0.03


@pytest.mark.parametrize("wrong", [2 / 3, 1])
def test_random_and_wrong_guesses_do_no_harm(wrong):
    X, y = blobs()
    harmed = right(told(X, y, 100, guesses=spoiled(y, wrong)), y, 100)
    assert harmed > right(told(X, y, 100), y, 100) - 0.015


@pytest.mark.parametrize("classes", [3, 30])
def test_a_habit_of_error_is_learnt_without_any_column(classes):
    y = np.random.default_rng(0).integers(classes, size=1500)
    swapped = np.where(y < 2, 1 - y, y)
    learner = told(pd.DataFrame(index=y), y, 15 * classes, guesses=swapped)
    assert right(learner, y) == 1


def test_chances_are_calibrated_after_labelling_the_least_sure_rows():
    rng = np.random.default_rng(1)
    y, stated = rng.integers(50, size=4000), rng.uniform(0.5, 0.999, 4000)
    guesses = spoiled(y, 1 - stated**3)
    learner = Learner(np.zeros((4000, 1)), guesses=guesses, guess_confidence=stated)
    rows = np.union1d(np.argsort(stated)[:300], np.arange(200))
    learner.tell(rows, y[rows])
    made, rest = learner.machine_labels(), np.delete(np.arange(4000), rows)
    # Three standard errors of a share of the 200 random rows.
    assert abs(made.confidence[rest].mean() - np.mean(made.labels[rest] == y[rest])) < 0.1
    assert np.corrcoef(made.confidence[rest], stated[rest] ** 3)[0, 1] > 0.9
    assert len(learner.ask(20)) == 20


def test_the_better_of_several_sources_counts_for_more():
    X, y = blobs(spread=20)
    sources = {"poor": spoiled(y, 0.55, 1), "good": spoiled(y, 0.1, 2), "gappy": y.copy()}
    sources["gappy"][np.arange(600) % 5 > 0] = None
    learner = told(X, y, 150, guesses=sources, guess_confidence={"good": np.full(600, 0.9)})
    assert right(learner, y, 150) > 0.88
    figures = guess_accuracy(learner.state)
    assert figures["good"].value == np.mean((sources["good"] == y)[:150])
    assert figures["poor"].high < figures["good"].low
    assert (figures["gappy"].value, figures["gappy"].n) == (1, 30)
    assert np.mean(learner.predict(X, guesses={"good": y}) == y) > 0.95
    with pytest.raises(InputError, match="'poor', 'good', 'gappy'"):
        learner.predict(X, guesses=y)


def test_good_guesses_narrow_the_shares():
    X, y = blobs(3000, spread=20)
    shares = [told(X, y, 150, guesses=g).prevalence()["bug"] for g in (spoiled(y, 0.03), None)]
    assert shares[0].low < 1 / 3 < shares[0].high
    assert shares[0].high - shares[0].low < 0.75 * (shares[1].high - shares[1].low)


def test_classes_take_peoples_spelling_and_follow_renames():
    X, y = blobs(spread=20)
    learner = Learner(X, guesses=[f"**Label:** {name}." for name in y])
    learner.tell([0], [y[0].upper()])
    assert set(learner.classes_) == {y[0].upper(), *NAMES[y[0] != NAMES]}
    learner.rename_class(y[0].upper(), "first")
    other = y[y != y[0]][0]
    learner.rename_class(other, "second")
    now = np.where(y == y[0], "first", np.where(y == other, "second", y))
    assert right(learner, now) == 1
    assert (learner.predict(X, guesses=y) == now).all()


def test_a_stored_model_takes_guesses_and_holds_no_row():
    X, y = blobs()
    guesses, sure = spoiled(y, 0.2), np.linspace(0.5, 1, 600)
    learner = told(X, y, 40, guesses=guesses, guess_confidence=sure)
    opened = from_bytes(to_bytes(newest_pipeline(learner.state)))
    for given in ({}, {"guesses": guesses, "guess_confidence": sure}):
        assert np.allclose(opened.predict_proba(X, **given), learner.predict_proba(X, **given))
    assert opened[-1].estimator.held_out_ is None


def test_audit_labels_do_not_steer_through_the_guesses():
    X, y = blobs(300)
    asked = []
    for audit_label in ("bug", "unheard of"):
        learner = Learner(X, guesses=spoiled(y, 0.2))
        learner.tell(range(10), [audit_label] * 10, random_sample=True)
        learner.tell(range(10, 30), y[10:30])
        asked.append(learner.ask(10).tolist())
    assert asked[0] == asked[1]


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_every_strategy_works_with_guesses(strategy):
    X, y = blobs(60)
    two = np.where(y == "bug", "bug", "other").astype(object)
    learner = Learner(X, strategy=strategy, guesses=spoiled(two, 0.2), audit=0)
    learner.tell(range(12), two[:12])
    assert len(set(learner.ask(3)) - set(range(12))) == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"guesses": ["yes", "no"] * 3, "classes": ["bug", "praise"]}, "none of the classes"),
        ({"guesses": [None] * 6}, "all empty"),
        ({"guesses": ["N/A"] * 6}, "name no class"),
        ({"guesses": ["bug"] * 5}, "each of the 6 rows"),
        ({"guesses": "bug"}, "each of the 6 rows"),
        ({"guesses": [["bug"], []] * 3}, "one text"),
        ({"guesses": ["bug"] * 6, "guess_confidence": [85] * 6}, "from 0 to 1"),
        ({"guesses": ["bug"] * 6, "guess_confidence": [-0.1] * 6}, "from 0 to 1"),
        ({"guesses": ["bug"] * 6, "guess_confidence": ["high"] * 6}, "'high'"),
        ({"guesses": [["bug", "bug"]] * 6, "guess_confidence": [1] * 6}, "one for each"),
        ({"guess_confidence": [1] * 6}, "goes with guesses"),
    ],
)
def test_bad_guesses_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        Learner(np.arange(6.0), **options)


def test_bad_guesses_for_new_rows_are_refused():
    X, y = blobs(60)
    with pytest.raises(InputError, match="none of the classes"):
        Learner(X, guesses=y).predict(X, guesses=["eggs"] * 60)
    with pytest.raises(InputError, match="no guesses"):
        told(X, y, 20).predict(X, guesses=y)
