"""Learning curves: ours through `Learner`, and scikit-activeml's, which are cached."""

import json
import warnings
from collections.abc import Callable, Iterator
from dataclasses import astuple, dataclass
from functools import cache, partial
from inspect import signature
from pathlib import Path

import numpy as np
import pandas as pd
from datasets import Split, load, split
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC

from fewlabels import Featurizer, Learner
from fewlabels.experiments.metrics import calibration_error

CACHE = Path(__file__).parent / ".cache"
SEEDS = 3
LAST_LAYER = "Xenova/all-MiniLM-L6-v2"
DIVERSE = ["Falcun", "Clue", "DropQuery", "TypiClust", "MaxHerding", "ProbCover"]
PEER_MODELS = ["logistic", "SVM", "forest", "XGBoost"]


@dataclass(frozen=True)
class Protocol:
    """How a simulated person labels. `wrong` is the share of labels changed to another class."""

    budget: int = 300
    batch: int = 10
    most_pool: int = 3000
    wrong: float = 0.0


class Boosted(ClassifierMixin, BaseEstimator):
    """XGBoost refuses labels with gaps, which the first rounds have."""

    def __init__(self, random_state=0):
        self.random_state = random_state

    def fit(self, X, y):
        from xgboost import XGBClassifier

        self.classes_, codes = np.unique(y, return_inverse=True)
        self.model_ = XGBClassifier(n_jobs=1, random_state=self.random_state).fit(X, codes)
        return self

    def predict_proba(self, X):
        return self.model_.predict_proba(X)[:, : len(self.classes_)]

    def predict(self, X):
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


def peer_model(name: str, seed: int) -> BaseEstimator:
    """One of the four models, at its defaults, or logistic regression with a lighter penalty."""
    return {
        "logistic": LogisticRegression(max_iter=1000),
        "logistic, C=10": LogisticRegression(C=10, max_iter=1000),
        "logistic, C=100": LogisticRegression(C=100, max_iter=1000),
        "SVM": SVC(probability=True, random_state=seed),
        "forest": RandomForestClassifier(random_state=seed),
        "XGBoost": Boosted(seed),
    }[name]


loaded = cache(load)


def cut(name: str, folder: str, seed: int, protocol: Protocol) -> Split:
    """The split for one seed. Wrong labels are the same for every learner; tests stay clean."""
    parts = split(*loaded(name, folder), seed, most_pool=protocol.most_pool)
    rng = np.random.default_rng([seed, 1])
    classes = max(parts.pool_y.max(), parts.test_y.max()) + 1
    changed = rng.random(len(parts.pool_y)) < protocol.wrong
    answers = (parts.pool_y + changed * rng.integers(1, classes, len(changed))) % classes
    return Split(parts.pool, answers, parts.test, parts.test_y)


def peer_features(parts: Split, kind: str) -> tuple[np.ndarray, np.ndarray]:
    """The pool and the test set as `columns`, `tfidf` or `embeddings`: our encoder's last layer."""
    if kind == "tfidf":
        # scikit-activeml takes no sparse input, so words seen once are dropped to save memory.
        words = TfidfVectorizer(sublinear_tf=True, min_df=2, max_features=5000, dtype=np.float32)
        pool = words.fit_transform(parts.pool["text"])
        return pool.toarray(), words.transform(parts.test["text"]).toarray()
    if kind == "embeddings":
        coder = Featurizer(embedding=LAST_LAYER)
        return coder.fit_transform(parts.pool), coder.transform(parts.test)
    coder = make_column_transformer(
        (
            make_pipeline(SimpleImputer(strategy="median"), StandardScaler()),
            make_column_selector(dtype_include="number"),
        ),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    return coder.fit_transform(parts.pool), coder.transform(parts.test)


def _point(labels: int, truth: np.ndarray, predicted: np.ndarray) -> dict[str, float]:
    return {
        "labels": int(labels),
        "accuracy": float(np.mean(truth == predicted)),
        "macro_f1": float(f1_score(truth, predicted, average="macro")),
    }


def cached(key: tuple, compute: Callable[[], list]) -> list:
    """Compute a peer's result once. Delete the cache folder to measure again."""
    path = CACHE / ("-".join(map(str, key)).replace("/", "_") + ".json")
    if not path.exists():
        CACHE.mkdir(exist_ok=True)
        with warnings.catch_warnings(action="ignore"):
            path.write_text(json.dumps(compute()))
    return json.loads(path.read_text())


def peer_query(strategy: str, classifier: BaseEstimator, seed: int) -> Callable:
    """Margin sampling or one of `DIVERSE`, at its defaults, given the fitted classifier."""
    from skactiveml import pool

    options = {
        "margin": {"method": "margin_sampling"},
        "ProbCover": {"n_classes": len(classifier.classes)},
    }
    kind = pool.UncertaintySampling if strategy == "margin" else getattr(pool, strategy)
    query = kind(random_state=seed, **options.get(strategy, {})).query
    for name in {"clf", "estimator"} & set(signature(query).parameters):
        query = partial(query, **{name: classifier, f"fit_{name}": False})
    return query


def peer_curve(
    name: str,
    folder: str,
    seed: int,
    protocol: Protocol,
    model: str,
    features: str = "columns",
    strategy: str = "margin",
) -> pd.DataFrame:
    """One of scikit-activeml's strategies, scored after each batch."""

    def compute() -> list:
        from skactiveml.classifier import SklearnClassifier

        parts = cut(name, folder, seed, protocol)
        pool, test = peer_features(parts, features)
        classes = np.unique(parts.pool_y)
        classifier = SklearnClassifier(peer_model(model, seed), classes=classes, random_state=seed)
        query = peer_query(strategy, classifier, seed)
        y = np.full(len(pool), np.nan)
        classifier.fit(pool, y)
        points, done, budget = [], 0, min(protocol.budget, len(pool))
        while done < budget:
            size = min(protocol.batch, budget - done)
            rows = query(pool, y, batch_size=size)
            y[rows] = parts.pool_y[rows]
            done += size
            points.append(_point(done, parts.test_y, classifier.fit(pool, y).predict(test)))
        return points

    key = name, model, features, *astuple(protocol), seed
    return pd.DataFrame(cached(key if strategy == "margin" else (*key, strategy), compute))


def our_curve(
    parts: Split, seed: int, protocol: Protocol, *, audit: float | str = 0, **options
) -> pd.DataFrame:
    """A `Learner`, scored after each batch. Audit labels count towards the budget."""
    learner = Learner(parts.pool, audit=audit, seed=seed, **options)
    test = learner.state.trainer.new_inputs(parts.test)
    points = []
    for done in answer(learner, parts.pool_y, protocol):
        model = learner.fitted()
        chances = model.predict_proba(test)
        predicted = model.classes_[chances.argmax(axis=1)]
        error = calibration_error(chances.max(axis=1), predicted == parts.test_y)
        points.append(_point(done, parts.test_y, predicted) | {"calibration_error": error})
    return pd.DataFrame(points)


def answer(learner: Learner, labels: np.ndarray, protocol: Protocol) -> Iterator[int]:
    """Answer batch after batch until the budget is spent, yielding the number of labels."""
    done, budget = 0, min(protocol.budget, len(labels))
    while done < budget:
        rows = learner.ask(min(protocol.batch, budget - done))
        learner.tell(rows, labels[rows])
        done += len(rows)
        yield done


def averaged(curves: list[pd.DataFrame]) -> pd.DataFrame:
    """The mean of several seeds' curves, indexed by the number of labels."""
    return pd.concat(curves).groupby("labels").mean()


def peer_curves(
    name: str, folder: str, protocol: Protocol, seeds: int, models: list[str], features: str
) -> dict[str, pd.DataFrame]:
    """The peer's mean curve with each model."""
    return {
        model: averaged(
            [peer_curve(name, folder, s, protocol, model, features) for s in range(seeds)]
        )
        for model in models
    }


def best_peer(*arguments) -> tuple[str, pd.Series]:
    """Of `peer_curves`, the model with the best mean accuracy, and its accuracies."""
    curves = {model: curve.accuracy for model, curve in peer_curves(*arguments).items()}
    return max(curves.items(), key=lambda item: item[1].mean())


def labels_needed(curve: pd.Series, level: float) -> float:
    """Labels until the curve's running maximum reaches `level`; 1.5 budgets if it never does."""
    labels, best = curve.index.to_numpy(), curve.cummax().to_numpy()
    if best[-1] < level:
        return 1.5 * labels[-1]
    after = int(np.argmax(best >= level))
    if after == 0:
        return labels[0]
    return np.interp(level, best[after - 1 : after + 1], labels[after - 1 : after + 1])


def label_ratio(ours: pd.Series, peer: pd.Series) -> float:
    """The peer's labels over ours, to reach its accuracy less 0.005 at each third of the budget."""
    levels = np.interp(np.array([1, 2, 3]) * peer.index[-1] / 3, peer.index, peer) - 0.005
    return geometric_mean([labels_needed(peer, at) / labels_needed(ours, at) for at in levels])


def geometric_mean(values) -> float:
    return float(np.exp(np.mean(np.log(values))))
