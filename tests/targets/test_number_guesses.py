"""A machine's guesses of a number, and a fitted regressor as their source."""

import numpy as np
import pandas as pd
import pytest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge

from fewlabels import FewLabelsError, Learner, Project, load_model
from fewlabels.labels.guesses import read_guesses
from fewlabels.labels.number_guesses import as_numbers

rng = np.random.default_rng(0)
X = rng.normal(size=(700, 3))
HIDDEN = rng.normal(size=len(X))
Y = 50 + 3 * X[:, 0] + 3 * HIDDEN
GOOD = Y + 0.5 * rng.normal(size=len(X))
POOL, NEW = slice(0, 200), slice(200, None)


def errors(guesses, count=50):
    """With the new rows' guesses, and without."""
    learner = Learner(X[POOL], target="number", guesses=None if guesses is None else guesses[POOL])
    learner.tell(range(count), Y[:count])
    given = None if guesses is None else guesses[NEW]
    return [np.abs(learner.predict(X[NEW], guesses=g) - Y[NEW]).mean() for g in (given, None)]


def test_guesses_are_the_model_before_any_label():
    guesses = np.where(np.arange(200) % 4, GOOD[POOL], np.nan)
    learner = Learner(X[POOL], target="number", guesses=guesses)
    assert learner.predict(X[:2], guesses=[47.5, 52]) == pytest.approx([47.5, 52])
    assert np.abs(learner.predict(X[NEW]) - Y[NEW]).mean() < 3
    assert not learner.error().known and not learner.guess_accuracy()["guess"].known


@pytest.mark.parametrize(
    "guesses",
    [GOOD, GOOD / 1000, 1.8 * GOOD + 32, GOOD + 2 * X[:, 1], np.column_stack([GOOD, X[:, 2]])],
    ids=["as they are", "in thousands", "in Fahrenheit", "biased", "beside junk"],
)
def test_good_guesses_are_set_right_and_used(guesses):
    (alone, _), (guessed, without) = errors(None), errors(guesses)
    assert guessed < 0.3 * alone
    assert without < 1.1 * alone


@pytest.mark.parametrize(
    "guesses",
    [rng.permutation(Y), np.full(len(Y), 7.0), np.where(X[:, 2] > 1.6, 1e9, GOOD)],
    ids=["shuffled", "constant", "some wild"],
)
def test_bad_guesses_do_no_harm(guesses):
    assert max(errors(guesses)) < 1.08 * errors(None)[0]


def test_intervals_are_wider_where_a_guess_is_missing():
    learner = Learner(X[POOL], target="number", guesses=GOOD[POOL])
    learner.tell(range(80), Y[:80], random_sample=True)
    widths = []
    for guesses in GOOD[NEW], None:
        low, high = learner.predict_interval(X[NEW], guesses=guesses).T
        assert 0.8 < np.mean((low <= Y[NEW]) & (Y[NEW] <= high)) < 0.99
        widths.append(np.mean(high - low))
    assert widths[0] < widths[1] / 3
    found = learner.guess_accuracy()["guess"]
    assert found.low < np.abs(GOOD - Y).mean() < found.high < 1


@pytest.mark.parametrize(
    ("said", "read"),
    [
        (["1,234", "2.5", "$7"], [1234, 2.5, 7]),
        (["1,234", "2,5", None], [1.234, 2.5, np.nan]),
        (['{"price": 12.5}', "<answer>-3</answer>", "**Answer:** ~8."], [12.5, -3, 8]),
        (["3 to 4", "I cannot tell", True, np.inf], [np.nan] * 4),
        (["2 kg", "3kg", "500 g", "4"], [2, 3, np.nan, 4]),
    ],
)
def test_a_machines_words_are_read_or_left_as_gaps(said, read):
    found = as_numbers(read_guesses(said, None, len(said)))[0].ravel()
    assert found.tolist() == pytest.approx(read, nan_ok=True)


def test_words_and_confidences_are_refused():
    with pytest.raises(FewLabelsError, match="hold no number"):
        Learner(X[:3], target="number", guesses=["high", "low", None])
    with pytest.raises(FewLabelsError, match="has no confidence"):
        Learner(X[:3], target="number", guesses=[1, 2, 3], guess_confidence=[0.5] * 3)


@pytest.mark.parametrize("frozen", [False, True])
def test_a_fitted_regressor_is_a_source_and_stays_as_it_was(frozen):
    old = Ridge().fit(X[NEW], Y[NEW] + 10)
    learner = Learner(X[POOL], FrozenEstimator(old) if frozen else old, target="number")
    assert learner.predict(X[:5]) == pytest.approx(before := old.predict(X[:5]))
    learner.tell(rows := learner.ask(30), Y[rows])
    assert np.abs(learner.predict(X[NEW]) - Y[NEW]).mean() < 3.2
    assert (old.predict(X[:5]) == before).all() and "your model" in learner.guess_accuracy()


def test_an_export_takes_guesses_as_they_were_written_and_can_teach_another(tmp_path):
    said = [f"{value:.3f} kg".replace(".", ",") for value in GOOD[:99]] + ["50,5 kg"]
    rows = pd.DataFrame(X[:100], columns=list("abc"))
    with Project.create(
        tmp_path / "p.fl", rows.assign(llm=said), target="number", guesses="llm"
    ) as p:
        p.tell(range(30), Y[:30])
        p.export_model(tmp_path / "p.model")
    model = load_model(tmp_path / "p.model")
    assert model.predict(rows[:1], guesses=["48,125 kg"]) == pytest.approx([48.125], abs=1)
    learner = Learner(rows, model, target="number")
    assert learner.predict(rows[:5]) == pytest.approx(model.predict(rows[:5]), rel=1e-3)
    for _ in range(2):
        learner.tell(asked := learner.ask(15), Y[asked])
    assert np.abs(learner.predict(rows) - Y[:100]).mean() < 3


def test_intervals_hold_without_any_noise():
    y = 10 * X[:, 0] - 5
    learner = Learner(X[POOL], target="number", guesses=0.9 * y[POOL] + 1)
    learner.tell(range(60), y[:60])
    low, high = learner.predict_interval(X[NEW], guesses=0.9 * y[NEW] + 1).T
    assert np.mean((low <= y[NEW]) & (y[NEW] <= high)) > 0.75
