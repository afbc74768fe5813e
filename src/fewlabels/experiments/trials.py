"""Running learners against known labels: in parallel, and never the same run twice."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from pickle import PicklingError
from typing import Any

import joblib
import numpy as np
import pandas as pd

from fewlabels._arrays import Data, Floats, Ints
from fewlabels._parallel import in_parallel
from fewlabels.experiments.metrics import measure, measure_number, measure_tags
from fewlabels.features.pool import take
from fewlabels.labels.target import TargetName, target_named
from fewlabels.learner import Learner

Figures = dict[str, float]
Curve = list[Figures]


@dataclass(frozen=True)
class Arm:
    """One of the things compared: the names to show, and the arguments of its `Learner`."""

    strategy_name: str
    model_name: str
    batch_size: int
    strategy: Any
    debias: Any
    model: Any
    featurizer: Any = None
    target: TargetName = "class"


@dataclass(frozen=True)
class Trial:
    """A split that all arms share. The pool's first `initial` rows start with labels."""

    number: int
    seed: int
    pool: Ints
    test: Ints
    initial: int
    budget: int


def make_trial(
    y: Ints, number: int, *, seed: int, pool: int, test: int, initial: int, budget: int
) -> Trial:
    """Split rows at random. If there is room, the initial rows include each class of the pool."""
    rng = np.random.default_rng([seed, number])
    order = rng.permutation(len(y))
    rows = order[test : test + pool]
    firsts = np.sort(np.unique(y[rows], return_index=True)[1])
    if len(firsts) <= initial:
        rows = np.concatenate([rows[firsts], np.delete(rows, firsts)])
    budget = min(budget, len(rows) - initial)
    return Trial(number, int(rng.integers(2**31)), rows, order[:test], initial, budget)


def run_trials(
    X: Data,
    y: np.ndarray,
    runs: Sequence[tuple[Arm, Trial]],
    *,
    jobs: int | None = None,
    folder: Path | None = None,
    description: str = "Simulating",
) -> pd.DataFrame:
    """The learning curve of each run, as one tidy table.

    With a `folder`, each curve is saved there once done, under a hash of all that it depends on.
    """
    curves: dict[int, Curve] = {}
    paths: list[Path] = []
    if folder is not None:
        folder.mkdir(parents=True, exist_ok=True)
        data = joblib.hash((X, y, version("fewlabels")))
        paths = [folder / f"{_fingerprint(data, arm, trial)}.json" for arm, trial in runs]
        curves = {place: curve for place, path in enumerate(paths) if (curve := _saved(path))}
    missing = {place: (X, y, *run) for place, run in enumerate(runs) if place not in curves}
    # Only this process writes, so workers need not share its disk.
    for place, curve in in_parallel(learning_curve, missing, jobs=jobs, description=description):
        curves[place] = curve
        if paths:
            paths[place].write_text(json.dumps({"format": 1, "curve": curve}))
    return pd.DataFrame(
        {"strategy": arm.strategy_name, "model": arm.model_name, "batch_size": arm.batch_size}
        | {"trial": trial.number, **point}
        for place, (arm, trial) in enumerate(runs)
        for point in curves[place]
    )


def learning_curve(X: Data, y: np.ndarray, arm: Arm, trial: Trial) -> Curve:
    """Let the known labels answer one learner, and test its model after every batch."""
    answers = y[trial.pool]
    tags = sorted(set().union(*y)) if target_named(arm.target).several else None
    how = arm.model, arm.strategy, arm.debias, 0, tags, trial.seed
    learner = Learner(take(X, trial.pool), *how, target=arm.target, featurizer=arm.featurizer)
    state, judge = learner.state, _JUDGES[arm.target]
    inputs = state.trainer.new_inputs(take(X, trial.test))
    rows: Ints = np.arange(trial.initial)
    labels, curve = 0, []
    while True:
        learner.tell(rows, answers[rows])
        labels += len(rows)
        # Every curve starts from the same blind guess, so that all cover the same budget.
        outputs = state.delivered.outputs(inputs) if labels else None
        curve.append({"labels": labels, **judge(outputs, state.classes, y, trial)})
        if not (left := trial.initial + trial.budget - labels):
            return curve
        rows = learner.ask(min(arm.batch_size, left))


def _of_classes(outputs: Floats | None, known: list[int], y: Ints, trial: Trial) -> Figures:
    shape = len(trial.test), y.max() + 1
    if outputs is None:
        probabilities = 1 / shape[1] + 1e-9 * np.random.default_rng(trial.seed).random(shape)
    else:
        probabilities = np.zeros(shape)
        probabilities[:, known] = outputs
    return measure(probabilities, y[trial.test])


def _of_tags(outputs: Floats | None, tags: list[Any], y: np.ndarray, trial: Trial) -> Figures:
    truth = target_named("tags").encoded(y[trial.test].tolist(), tags) == 1
    decided = np.zeros_like(truth) if outputs is None else outputs[:, len(tags) :] == 1
    return measure_tags(decided, truth)


def _of_number(outputs: Floats | None, _: list[Any], y: Floats, trial: Trial) -> Figures:
    if outputs is None:
        outputs = np.quantile(y[trial.pool], [0.5, 0.05, 0.95])[None]
    return measure_number(outputs, y[trial.test])


_JUDGES: dict[str, Callable[..., Figures]] = {
    "class": _of_classes,
    "tags": _of_tags,
    "number": _of_number,
}


def _fingerprint(data: str, arm: Arm, trial: Trial) -> str:
    try:
        model = joblib.hash(arm.model)
    except (PicklingError, AttributeError):
        model = joblib.hash(joblib.wrap_non_picklable_objects(arm.model))
    strategy = arm.strategy
    if callable(strategy):
        # The wrapper can pickle code, so a function that was edited is run again.
        code = getattr(strategy, "__code__", None)
        strategy = joblib.wrap_non_picklable_objects((strategy, code))
    return joblib.hash((data, model, strategy, arm.debias, arm.batch_size, arm.featurizer, trial))


def _saved(path: Path) -> Curve | None:
    """The curve in a file, unless there is none or an interruption cut it short."""
    try:
        return json.loads(path.read_text())["curve"]
    except (FileNotFoundError, json.JSONDecodeError):
        return None
