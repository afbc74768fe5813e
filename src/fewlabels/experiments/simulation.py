"""Comparing strategies, models and batch sizes on rows whose labels are already known."""

from collections.abc import Iterable, Mapping
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from sklearn import ensemble
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import BayesianRidge, LogisticRegression
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from fewlabels._arguments import whole_number
from fewlabels._arrays import Data, Ints
from fewlabels.errors import InputError, unknown_name
from fewlabels.experiments.results import Simulation
from fewlabels.experiments.svm import SigmoidSVC
from fewlabels.experiments.trials import Arm, make_trial, run_trials
from fewlabels.features.featurizer import Featurizer
from fewlabels.features.pool import as_data
from fewlabels.labels.target import Target, TargetName, target_named
from fewlabels.strategies.strategies import resolve

MODELS = {
    "default": None,
    "logistic": LogisticRegression(max_iter=1000),
    "svm": SigmoidSVC(),
    "forest": ensemble.RandomForestClassifier(),
    "boosting": ensemble.HistGradientBoostingClassifier(min_samples_leaf=3, early_stopping=False),
}
REGRESSORS = {
    "default": None,
    "linear": BayesianRidge(),
    "svm": TransformedTargetRegressor(SVR(), transformer=StandardScaler()),
    "forest": ensemble.RandomForestRegressor(),
    "boosting": ensemble.HistGradientBoostingRegressor(min_samples_leaf=3, early_stopping=False),
}
_TEST_SHARE = 0.4
_MOST_TESTED = 5000
_MOST_RUNS = 100_000


def simulate(
    X: Data,
    y: Any,
    *,
    target: TargetName = "class",
    strategies: Any = None,
    models: Any = "default",
    batch_sizes: int | Iterable[int] = 10,
    trials: int = 5,
    budget: int = 200,
    initial: int = 0,
    test_size: int | None = None,
    seed: int = 0,
    featurizer: Featurizer | None = None,
    jobs: int | None = None,
    folder: str | Path | None = None,
) -> Simulation:
    """Replay active learning on labelled rows, for every combination of the choices given.

    Parameters
    ----------
    X, y
        Rows in any form that `Learner` takes, and a label for each.
    target
        What each row has: "class", "tags" or "number".
    strategies
        One, a list, or a dictionary from names of your own. Each is what `Learner` takes as
        `strategy`, a name such as "entropy+zhan", or a pair of `strategy` and `debias`.
        "random" is always included, as the baseline. By default "auto" and, for classes, "margin".
    models
        One, a list, or a dictionary from names of your own. Each is a model or one of "default",
        "logistic" ("linear" for a number), "svm", "forest" and "boosting".
    trials
        How many random splits into pool and test rows. All combinations share them.
    budget, initial
        How many labels to buy, and how many random rows start with one.
    test_size
        How many rows to test on. By default 40% of them, and at most 5,000.
    featurizer
        A `Featurizer` with your own column kinds or embedding model.
    jobs
        How many runs at once, with -1 for every core. None leaves it to `joblib.parallel_config`.
    folder
        Keeps each finished run, so that a repeated or widened call does only what is missing.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> result = simulate(X, y, strategies="margin", models="logistic", trials=2, budget=30)
    >>> result.summary()["strategy"].tolist()
    ['random', 'margin']
    """
    X = as_data(X)
    count = X.shape[0]
    y, strata = _answers(y, count, kind := target_named(target))
    if strategies is None:
        strategies = ("auto", "margin") if kind.exclusive else "auto"
    if test_size is None:
        test_size = min(max(int(_TEST_SHARE * count), 1), _MOST_TESTED)
    test_size = whole_number("test_size", test_size, least=1)
    initial, seed = whole_number("initial", initial), whole_number("seed", seed)
    trials, budget = (
        whole_number("trials", trials, least=1),
        whole_number("budget", budget, least=1),
    )
    if count <= test_size + initial:
        raise InputError(
            f"Of {count} rows, {test_size} are for testing and {initial} start with a label, "
            "which leaves none to choose from."
        )
    if jobs == 0:
        raise InputError("jobs must be 1 or more, or -1 for every core; got 0.")
    arms = _arms(strategies, models, batch_sizes, featurizer, kind)
    if len(arms) * trials > _MOST_RUNS:
        raise InputError(f"That makes {len(arms) * trials:,} runs; the limit is {_MOST_RUNS:,}.")
    sizes = {"pool": count, "test": test_size, "initial": initial, "budget": budget}
    splits = [make_trial(strata, number, seed=seed, **sizes) for number in range(trials)]
    runs = [(arm, split) for split in splits for arm in arms]
    folder = None if folder is None else Path(folder)
    return Simulation(run_trials(X, y, runs, jobs=jobs, folder=folder))


def _answers(y: Any, count: int, target: Target) -> tuple[np.ndarray, Ints]:
    """What the learners are told, and the groups that the initial labels should cover."""
    labels = target.checked(y, [])
    if len(labels) != count:
        raise InputError(f"Got {count} rows but {len(labels)} labels.")
    if None in labels:
        raise InputError("A simulation needs a label for every row; leave out those with '?'.")
    distinct = {label: code for code, label in enumerate(sorted(set(labels)))}
    if len(distinct) < 2:
        noun = "classes" if target.exclusive else "different answers"
        raise InputError(f"A simulation needs two {noun} or more; the labels have {len(distinct)}.")
    if target.exclusive:
        codes = np.array([distinct[label] for label in labels])
        return codes, codes
    return np.fromiter(labels, object if target.several else float), np.zeros(count, np.intp)


def _arms(
    strategies: Any, models: Any, batch_sizes: Any, featurizer: Featurizer | None, target: Target
) -> list[Arm]:
    sizes = batch_sizes if isinstance(batch_sizes, Iterable) else [batch_sizes]
    sizes = dict.fromkeys(whole_number("A batch size", size, least=1) for size in sizes)
    chosen = {name: _strategy(choice, target) for name, choice in _named(strategies).items()}
    fitted = {name: _model(choice, target) for name, choice in _named(models).items()}
    if not sizes or not fitted:
        raise InputError("A simulation needs at least one model and one batch size.")
    chosen = {"random": ("random", None)} | chosen
    return [
        Arm(name, model, size, *chosen[name], fitted[model], featurizer, target.name)
        for model, size, name in product(fitted, sizes, chosen)
    ]


def _named(choices: Any) -> dict[str, Any]:
    """Give each choice a name of its own."""
    if isinstance(choices, Mapping) and "name" not in choices:
        return {str(name): choice for name, choice in choices.items()}
    named: dict[str, Any] = {}
    for choice in choices if isinstance(choices, list | tuple | set) else [choices]:
        name = _name(choice)
        if name in named and named[name] != choice:
            name = f"{name} ({len(named) + 1})"
        named[name] = choice
    return named


def _name(choice: Any) -> str:
    if choice is None or isinstance(choice, str):
        return choice or "default"
    if isinstance(choice, tuple):
        return "+".join(_name(part) for part in choice if part is not None)
    if isinstance(choice, Mapping):
        return " ".join(str(v) if key == "name" else f"{key}={v}" for key, v in choice.items())
    return getattr(choice, "__name__", type(choice).__name__)


def _strategy(choice: Any, target: Target) -> tuple[Any, Any]:
    if isinstance(choice, str) and "+" in choice:
        choice = tuple(choice.split("+", 1))
    strategy, debias = choice if isinstance(choice, tuple) and len(choice) == 2 else (choice, None)
    resolve(strategy, debias, target)
    return strategy, debias


def _model(choice: Any, target: Target) -> Any:
    if not isinstance(choice, str):
        return choice
    known = REGRESSORS if target.numeric else MODELS
    if choice not in known:
        raise unknown_name("model", choice, known)
    return known[choice]
