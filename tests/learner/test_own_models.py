import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_blobs
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from fewlabels import Featurizer, Learner
from fewlabels.errors import InputError
from fewlabels.evaluation.frozen_model import newest_pipeline
from fewlabels.models.stored import from_bytes, to_bytes

TEXTS = [
    f"my {thing} number {n} {trouble}"
    for n in range(20)
    for thing in ("card", "parcel")
    for trouble in ("never came to the house", "was charged twice this month")
]
TOPICS = np.array(["billing" if "charged" in text else "delivery" for text in TEXTS])


def trained(X, y, *settings, **options):
    learner = Learner(X, *settings, **options)
    for _ in range(4):
        rows = learner.ask(10)
        learner.tell(rows, y[rows])
    return learner


@pytest.mark.parametrize(
    "model",
    [
        SVC(),
        RidgeClassifier(),
        DecisionTreeClassifier(),
        make_pipeline(StandardScaler(), LogisticRegression()),
        make_pipeline(
            make_column_transformer(
                (OneHotEncoder(handle_unknown="ignore"), ["region"]), (StandardScaler(), ["amount"])
            ),
            LogisticRegression(),
        ),
    ],
)
def test_any_classifier_on_a_mixed_table(orders, model):
    frame, y = orders
    learner = trained(frame, y, model)
    assert (learner.predict(frame[frame.columns[::-1]]) == y).mean() > 0.8
    assert np.allclose(learner.predict_proba(frame).sum(axis=1), 1)
    assert learner.accuracy().high > 0.8
    with pytest.raises(InputError, match="amount"):
        learner.predict(frame.drop(columns="amount"))


def test_a_pipeline_gets_the_texts_themselves():
    model = make_pipeline(TfidfVectorizer(), MultinomialNB())
    for wrapped in (model, GridSearchCV(model, {"multinomialnb__alpha": [1, 2]}, cv=KFold(2))):
        assert trained(TEXTS, TOPICS, wrapped, "margin").predict(["charged"]) == ["billing"]


def test_a_list_of_texts_needs_no_code():
    learner = trained(TEXTS, TOPICS, featurizer=Featurizer(embedding="tfidf"))
    assert learner.predict(["it was charged twice"]).tolist() == ["billing"]


def test_an_array_reaches_the_model_unscaled_unless_it_has_gaps():
    counts = np.random.default_rng(0).poisson(5, (100, 3)).astype(float)
    y = counts[:, 0] > counts[:, 1]
    assert (trained(counts, y, MultinomialNB()).predict(counts) == y).mean() > 0.8
    counts[50, 2] = np.nan
    assert (trained(counts, y, LogisticRegression()).predict(counts) == y).mean() > 0.8


def test_class_weights_are_by_the_users_own_classes(orders):
    frame, y = orders
    shares = [
        (trained(frame, y, model, "random").predict(frame) == "large").mean()
        for model in (LogisticRegression(), LogisticRegression(class_weight={"large": 100}))
    ]
    assert shares[1] > shares[0] + 0.1


class Broken(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        raise ZeroDivisionError("cannot fit")


@pytest.mark.parametrize("strategy", ["auto", "margin", "entropy", "least-confident"])
def test_a_model_that_fails_to_fit_yields_no_batch(orders, strategy):
    frame, y = orders
    learner = Learner(frame, Broken(), strategy)
    learner.tell(range(20), y[:20])
    with pytest.raises(ZeroDivisionError, match="cannot fit"):
        learner.ask(10)
    assert len(learner.pending) == 0


def test_a_strategy_may_be_a_function():
    X = np.arange(100.0).reshape(-1, 1)

    def surest_high(model, rows):
        return model.predict_proba(rows)[:, list(model.classes_).index("high")]

    learner = Learner(X, LogisticRegression(C=0.001), surest_high, audit=0)
    learner.tell([0, 60], ["low", "high"])
    assert sorted(learner.ask(3)) == [97, 98, 99]


def test_a_function_must_score_every_row(orders):
    frame, y = orders
    learner = Learner(frame, strategy=lambda model, rows: [1, 2])
    learner.tell(range(20), y[:20])
    with pytest.raises(InputError, match="one number"):
        learner.ask(5)


def test_margins_are_by_class_and_a_regressor_is_refused():
    X, y = make_blobs(200, centers=3, random_state=1)
    assert (trained(X, y, SVC(decision_function_shape="ovo")).predict(X) == y).mean() > 0.9
    with pytest.raises(InputError, match="regressor"):
        trained(X, y, LinearRegression())


class Minimal:
    """Only `fit`, which returns nothing, and `predict_proba`."""

    def __init__(self, inner, takes):
        self.inner, self.takes = inner, takes

    def fit(self, X, y):
        assert isinstance(X, self.takes)
        self.inner.fit(X, y)

    def predict_proba(self, X):
        assert isinstance(X, self.takes)
        return self.inner.predict_proba(X).tolist()


def test_a_model_needs_only_fit_and_predict_proba(orders):
    frame, y = orders
    model = Minimal(LogisticRegression(), np.ndarray)
    learner = trained(frame, y, model)
    assert (learner.predict(frame) == y).mean() > 0.8
    assert learner.accuracy().high > 0.8
    assert not hasattr(model.inner, "coef_")


@pytest.mark.parametrize("rows", [TEXTS, pd.DataFrame({"note": TEXTS})])
def test_such_a_model_gets_a_list_of_the_texts(rows):
    model = Minimal(make_pipeline(TfidfVectorizer(), MultinomialNB()), list)
    learner = trained(rows, TOPICS, model, featurizer=Featurizer(embedding="tfidf"))
    assert (learner.predict(rows) == TOPICS).all()


def test_a_model_can_say_which_rows_it_takes(orders):
    frame, y = orders
    inner = make_pipeline(
        make_column_transformer(("passthrough", ["amount"])), LogisticRegression()
    )
    model = Minimal(inner, pd.DataFrame)
    model.raw_rows = True
    assert (trained(frame, y, model).predict(frame) == y).mean() > 0.8


@pytest.mark.parametrize("wrap", [lambda model: model, FrozenEstimator])
@pytest.mark.parametrize("kind", [LogisticRegression, RidgeClassifier])
def test_a_fitted_model_keeps_what_it_knows(wrap, kind):
    X, y = make_blobs(1500, 30, centers=6, cluster_std=14, random_state=0)
    fitted = kind().fit(X[:1000], y[:1000] + 10)
    X, y, before = X[1000:], y[1000:] + 10, fitted.coef_.copy()
    learner = Learner(X[:200], wrap(fitted))
    assert (learner.predict(X) == fitted.predict(X)).all()
    rows = learner.ask(20)
    learner.tell(rows, y[rows])
    assert (learner.predict(X) == y)[200:].mean() > fitted.score(X[200:], y[200:]) - 0.03
    assert (fitted.coef_ == before).all()


def test_labels_overrule_a_fitted_model_that_is_out_of_date():
    X, y = make_blobs(300, centers=[[0, 0], [6, 0], [0, 6]], random_state=0)
    stale = LogisticRegression().fit(X, y == 1)
    learner = trained(X, y, FrozenEstimator(stale))
    assert (learner.predict(X) == y).mean() > 0.95


def test_an_exported_model_is_a_source_of_guesses(orders):
    frame, y = orders
    old = from_bytes(to_bytes(newest_pipeline(trained(frame, y).state)))
    learner = Learner(frame, old)
    assert (learner.predict(frame) == old.predict(frame)).all()
    learner.tell(range(20), y[:20])
    again = from_bytes(to_bytes(newest_pipeline(learner.state)), trusted=[])
    assert (again.predict(frame) == y).mean() > 0.9


def test_a_model_fitted_to_other_columns_is_refused():
    X, y = make_blobs(random_state=0)
    with pytest.raises(InputError, match=r"fitted already.*clone"):
        Learner(X, LogisticRegression().fit(X[:, :1], y))


def test_a_fitted_models_classes_stand_as_they_are():
    X, y = make_blobs(300, centers=[[0, 0], [9, 0], [0, 9]], random_state=0)
    names = np.array(["N/A", "ok.", "unknown"])
    fitted = LogisticRegression().fit(X, names[y])
    learner = Learner(X[y > 0], fitted)
    assert learner.classes_.tolist() == names.tolist()
    assert (learner.predict(X) == names[y]).all()


def test_with_guesses_a_pipeline_also_predicts_rows_that_have_none():
    model = make_pipeline(TfidfVectorizer(), MultinomialNB())
    learner = Learner(TEXTS, model, featurizer=Featurizer(embedding="tfidf"), guesses=TOPICS)
    assert (learner.predict(TEXTS) == TOPICS).all()
    learner.tell(range(12), TOPICS[:12])
    assert (learner.predict(TEXTS) == TOPICS).all()
    assert learner.certify().verdict is None
    assert (learner.predict(TEXTS, certified=True, guesses=TOPICS) == TOPICS).all()
