import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_blobs
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from fewlabels import Featurizer, Learner
from fewlabels.errors import InputError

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
