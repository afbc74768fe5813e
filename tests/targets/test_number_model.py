"""The model of a number: awkward targets, intervals, picks, own regressors and stored parts."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from fewlabels import Featurizer, FewLabelsError, Learner, Project, load_model, simulate
from fewlabels.models import gaussian_process
from fewlabels.models.number import regression, tuning

rng = np.random.default_rng(0)
X = rng.normal(size=(1600, 4))
SIGNAL, NOISE = X[:, 0] + np.sin(2 * X[:, 1]), 0.3 * rng.normal(size=len(X))
Y = SIGNAL + NOISE
POOL, NEW = slice(0, 600), slice(600, None)
TARGETS = {
    "plain": Y,
    "skewed": np.exp(Y),
    "skewed to the left": -np.exp(Y),
    "counts": rng.poisson(np.exp(1 + SIGNAL / 2)).astype(float),
    "half zeros": Y.clip(0),
    "huge": 1e25 * Y,
    "tiny": 1e-25 * Y,
    "far from zero": 1e9 + Y,
}


def labelled(y, count=120, batch=40, rows=X[POOL], **options):
    learner = Learner(rows, target="number", **options)
    while len(learner.labels) < count:
        asked = learner.ask(batch)
        learner.tell(asked, y[asked])
    return learner


def error(learner, y=Y):
    return np.abs(learner.predict(X[NEW]) - y[NEW]).mean()


def coverage(learner, y=Y):
    low, high = learner.predict_interval(X[NEW]).T
    return np.mean((low <= y[NEW]) & (y[NEW] <= high))


@pytest.mark.parametrize("name", TARGETS)
def test_awkward_targets_are_learnt_and_their_intervals_hold(name):
    y = TARGETS[name]
    learner = labelled(y)
    assert error(learner, y) < 0.8 * np.abs(y - np.median(y)).mean()
    # A conformal interval from 120 labels covers 90%, give or take 2.8.
    assert 0.81 < coverage(learner, y) < 0.985
    low, high = learner.predict_interval(X[NEW]).T
    values = learner.predict(X[NEW])
    assert (low <= values).all() and (values <= high).all()
    assert y.min() < 0 or low.min() >= 0
    assert name != "counts" or (values == values.round()).all()


def test_a_wild_value_does_little_harm_and_is_the_suspect():
    learner = Learner(X[POOL], target="number")
    learner.tell(range(80), 50 + Y[:80])
    before = error(learner, 50 + Y)
    assert not learner.suspects()
    learner.tell([3, 4], [9e12, round(50 + Y[4], 2) / 10])
    assert error(learner, 50 + Y) < 1.15 * before
    found = {suspect.row: suspect.suggested for suspect in learner.suspects()}
    assert found == {3: pytest.approx(50 + Y[3], abs=1.5), 4: round(50 + Y[4], 2)}


def test_several_slipped_units_do_little_harm():
    y, learner = np.exp(2 + Y / 4), Learner(X[POOL], target="number")
    learner.tell(range(100), y[:100])
    before = error(learner, y)
    learner.tell(range(5), 1000 * y[:5])
    assert error(learner, y) < 1.3 * before
    assert sorted(learner.ask(10, review=True)) == list(range(5))


@pytest.mark.parametrize("model", [None, Ridge()])
@pytest.mark.parametrize("answers", [[0], [7.5], [1, 2], [3, 3, 3], [0, 0, 0, 5], [4] * 30])
def test_a_few_labels_or_equal_ones_give_finite_answers(answers, model):
    learner = Learner(X[:60], model, target="number")
    learner.tell(learner.ask(len(answers)), answers)
    low, high = learner.predict_interval().T
    assert np.isfinite([low, high]).all()
    assert (low < high).all() if len(answers) < 10 else (low == 4).all() and (high == 4).all()
    assert np.ptp(answers) or (learner.predict(X[:3]) == answers[0]).all()
    assert str(learner.assess().error) and str(learner.advice()) and len(learner.ask(5)) == 5


def test_rows_that_are_all_alike_give_the_median():
    rows = pd.DataFrame({"kind": ["a", "b"] * 100})
    y = np.tile([1.0, 11.0], 100) + NOISE[:200]
    learner = Learner(rows, target="number")
    learner.tell(range(60), y[:60])
    assert learner.predict(rows[:2]) == pytest.approx([1, 11], abs=0.3)


def test_many_labels_are_tuned_on_samples_and_fitted_in_cells(monkeypatch):
    for module, name, value in [
        (tuning, "MOST_ROWS", 80),
        (regression, "MOST_ROWS", 80),
        (gaussian_process, "MOST_EXACT", 200),
        (gaussian_process, "INDUCING_POINTS", 60),
        (gaussian_process, "MOST_IN_A_CELL", 200),
    ]:
        monkeypatch.setattr(module, name, value)
    learner = Learner(X[POOL], target="number")
    learner.tell(range(590), np.append(1e6, Y[1:590]))
    assert error(learner) < 1.3 * np.abs(NOISE).mean()
    assert 0.85 < coverage(learner) < 0.95


def test_picks_look_at_a_rare_kind_of_row_that_matters():
    rows = np.column_stack([X[POOL], np.arange(600) < 12])
    rows[:12, :4] += 5
    learner = labelled(Y[POOL] + 20 * rows[:, -1], 40, 10, rows, audit=0)
    assert sum(row < 12 for row in learner.labels) >= 2


def test_a_large_batch_has_no_row_twice():
    assert len(set(labelled(Y, 20, 20, audit=0).ask(260))) == 260


def test_texts_are_learnt_by_our_model_and_by_a_pipeline():
    words = np.array(["awful", "poor", "fair", "good", "superb"])
    stars = rng.integers(5, size=200)
    texts = pd.DataFrame({"text": [f"the {n} meal was {words[s]}" for n, s in enumerate(stars)]})
    featurizer = Featurizer(kinds={"text": "text"}, embedding="tfidf")
    for model in None, make_pipeline(TfidfVectorizer(), Ridge(0.1)):
        learner = labelled(stars, 60, 30, texts, model=model, featurizer=featurizer)
        assert np.abs(learner.predict(texts) - stars).mean() < 0.5


class LeastSquares:
    """A regressor that knows nothing of scikit-learn."""

    def fit(self, X, y):
        self.slopes = np.linalg.lstsq(X, y - y.mean())[0]
        self.mean = y.mean()
        return self

    def predict(self, X):
        return X @ self.slopes + self.mean


@pytest.mark.parametrize("model", [KNeighborsRegressor(), PoissonRegressor(), LeastSquares()])
def test_a_regressor_keeps_its_own_values_and_gains_an_interval(model):
    y = TARGETS["counts"]
    learner = labelled(y, model=model)
    assert not hasattr(model, "n_features_in_")
    rows = sorted(learner.labels)
    alone = type(model)().fit(X[rows], y[rows])
    assert learner.predict(X[NEW]) == pytest.approx(alone.predict(X[NEW]))
    assert 0.8 < coverage(learner, y) < 0.985


@pytest.mark.parametrize("model", [SVC(), make_pipeline(LogisticRegression())])
def test_a_classifier_is_refused(model):
    with pytest.raises(FewLabelsError, match=r"must be a regressor.*is a classifier"):
        Learner(X, model, target="number").ask(5)


@pytest.mark.parametrize("own", [False, True])
def test_an_exported_model_gives_the_same_values_and_intervals(tmp_path, own):
    rows = pd.DataFrame(X[:80], columns=list("abcd")).assign(y=Y[:80])
    model = make_pipeline(make_column_transformer(("passthrough", ["a"])), Ridge()) if own else None
    Project.create(tmp_path / "p.fl", rows, target="number", label="y").close()
    with Project(tmp_path / "p.fl", model=model) as made:
        made.export_model(tmp_path / "p.model")
        values, intervals = made.predict(rows), made.predict_interval(rows)
    loaded = load_model(tmp_path / "p.model")
    assert loaded.predict(rows) == pytest.approx(values)
    assert loaded.predict_interval(rows) == pytest.approx(intervals)


def test_a_simulation_scores_the_error_in_any_unit():
    options = {"target": "number", "models": "linear", "trials": 2, "budget": 20}
    plain, tiny = (simulate(X[:150], unit * Y[:150], **options).summary() for unit in (1, 1e-3))
    assert plain["strategy"].tolist() == ["random", "auto"]
    assert (plain["final_error"] < plain["error"]).all()
    assert tiny["error"].tolist() == pytest.approx((1e-3 * plain["error"]).tolist(), rel=0.02)
    assert tiny["labels_saved"].tolist() == pytest.approx(plain["labels_saved"].tolist(), abs=0.1)
    with pytest.raises(FewLabelsError, match="needs one class"):
        simulate(X, Y, target="number", strategies="margin")


def odd_case(seed):
    """Rows, answers and perhaps guesses, from awkward kinds of each."""
    rng = np.random.default_rng(seed)
    count = rng.choice([3, 12, 40])
    rows = rng.normal(size=(count, rng.choice([1, 3, 300])))
    rows = [rows, rows.round(), sparse.csr_matrix(rows * (rows > -0.5)), np.exp(8 * rows)][seed % 4]

    def values():
        z = rng.normal(size=count)
        kinds = [z, z.round(), 1.0 * (z > 1.2), np.exp(12 * z), 1 + 1e-15 * z, np.sinh(9 * z)]
        return (kinds[rng.integers(6)] * 10.0 ** rng.choice([-30, 0, 0, 12])).clip(-1e29, 1e29)

    guesses = np.where((rng.random(count) < 0.3) & (np.arange(count) > 0), np.nan, values())
    return rows, values(), guesses if rng.random() < 0.4 else None


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("seed", range(12))
def test_any_numbers_give_ordered_finite_intervals(seed):
    rows, y, guesses = odd_case(seed)
    learner = Learner(rows, target="number", guesses=guesses, audit=0.3)
    for size in 2, 13, 20:
        learner.tell(asked := learner.ask(size), y[asked])
        low, high = learner.predict_interval().T
        values = learner.predict(rows, guesses=guesses)
        assert np.isfinite([low, high]).all() and (low <= high).all() and np.isfinite(values).all()
    for _, figure in learner.assess().headline:
        assert not figure.known or (figure.low <= figure.value <= figure.high and str(figure))
    assert all(0.5 < suspect.chance <= 1 for suspect in learner.suspects())
