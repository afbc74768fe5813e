"""river, Vowpal Wabbit and scikit-activeml on one stream, each tuned to a rate of labels."""

import re
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from stream_sets import Split


class Run(NamedTuple):
    labels: float
    running: float
    held_out: float


def scored(data: Split, labels: int, running, held_out) -> Run:
    """Score the predictions made along the stream, and those of the last model."""
    along = float(np.mean(np.asarray(running) == data.y))
    if not len(data.y_test):
        return Run(labels, along, along)
    return Run(labels, along, float(np.mean(np.asarray(held_out) == data.y_test)))


def tuned(
    run: Callable[[float], Run], wanted: float, low: float, high: float, tries: int = 9
) -> Run:
    """Bisect a knob, on a log scale, for the run nearest `wanted` labels; `high` buys the most."""
    runs: list[Run] = []
    while len(runs) < tries and all(abs(each.labels - wanted) > 0.07 * wanted for each in runs):
        knob = (low * high) ** 0.5
        runs.append(run(knob))
        low, high = (knob, high) if runs[-1].labels < wanted else (low, knob)
    return min(runs, key=lambda each: abs(each.labels - wanted))


def as_dicts(X: np.ndarray) -> list[dict[int, float]]:
    return [{j: value for j, value in enumerate(row) if value} for row in X.tolist()]


def river_runs(data: Split, seed: int) -> Iterator[tuple[str, Callable[[float], Run]]]:
    from river import active, linear_model, optim

    rows, test, y = as_dicts(data.X), as_dicts(data.X_test), data.y.tolist()
    kind = linear_model.LogisticRegression if max(y) == 1 else linear_model.SoftmaxRegression

    def run(optimizer, step, discount):
        model = kind(optimizer(step))
        sampler = active.EntropySampler(model, discount_factor=discount, seed=seed)
        guesses, labels = [], 0
        for row, label in zip(rows, y, strict=True):
            guess, wanted = sampler.query_one(row)
            guesses.append(guess)
            # The sampler never asks while a softmax model knows fewer than two classes.
            if wanted or len(getattr(model, "weights", ())) < 2 <= max(y):
                sampler.learn_one(row, label)
                labels += 1
        return scored(data, labels, guesses, [model.predict_one(row) for row in test])

    for optimizer, step in [
        (optim.SGD, 0.03),
        (optim.SGD, 0.2),
        (optim.AdaGrad, 0.1),
        (optim.AdaGrad, 0.5),
    ]:
        yield f"{optimizer.__name__} {step}", partial(run, optimizer, step)


def vowpal_runs(data: Split, seed: int) -> Iterator[tuple[str, Callable[[float], Run]]]:
    from vowpalwabbit import Workspace

    if data.y.max() > 1:
        return  # Its --active mode is for two classes.
    labels = [str(2 * label - 1) for label in data.y] + [""] * len(data.y_test)
    text = "".join(
        f"{label} | {' '.join(f'{j}:{value:.5g}' for j, value in row.items())}\n"
        for label, row in zip(labels, as_dicts(np.vstack([data.X, data.X_test])), strict=True)
    )

    def run(loss, step, mellowness):
        with tempfile.TemporaryDirectory() as folder:
            rows, guesses = Path(folder, "rows"), Path(folder, "guesses")
            rows.write_text(text)
            # Without --simulation, --active listens on every network interface.
            options = f"--active --simulation --mellowness {mellowness} --random_seed {seed}"
            options += f" --loss_function {loss} -l {step} -d {rows} -p {guesses}"
            workspace = Workspace(options, enable_logging=True)
            workspace.finish()
            bought = re.search(r"total queries = (\d+)", "".join(workspace.get_driver_output()))
            del workspace
            signs = np.loadtxt(guesses) > 0
        return scored(data, int(bought[1]), signs[: len(data.y)], signs[len(data.y) :])

    for loss, step in [("logistic", 0.5), ("logistic", 2), ("squared", 0.5), ("squared", 0.1)]:
        yield f"{loss} {step}", partial(run, loss, step)


def activeml_run(data: Split, seed: int, rate: float, manager: str, strength: float) -> Run:
    """Uncertainty sampling with a logistic regression fitted afresh on all labels at each label.

    The strategies' budget managers are called directly: they make the same decisions as the
    strategies, without validating the classifier again at each row.
    """
    from skactiveml.stream import budgetmanager
    from sklearn.linear_model import LogisticRegression

    budget = getattr(budgetmanager, f"{manager}BudgetManager")(budget=rate)
    if "random_state" in budget.get_params():
        budget.set_params(random_state=seed)
    model = LogisticRegression(C=strength, max_iter=1000, warm_start=data.y.max() == 1)
    bought, guesses = [], np.zeros(len(data.y), int)
    confidence = np.full(len(data.y), 1 / (data.y.max() + 1))
    for row in range(len(data.y)):
        wanted = budget.query_by_utility(1 - confidence[row : row + 1])
        budget.update(data.X[row : row + 1], wanted)
        if len(wanted):
            bought.append(row)
            guesses[row + 1 :] = data.y[row]
            if len(set(data.y[bought])) > 1 and row + 1 < len(data.y):
                ahead = slice(row + 1, None)
                chances = model.fit(data.X[bought], data.y[bought]).predict_proba(data.X[ahead])
                confidence[ahead], guesses[ahead] = (
                    chances.max(1),
                    model.classes_[chances.argmax(1)],
                )
    return scored(
        data, len(bought), guesses, model.predict(data.X_test) if len(data.y_test) else []
    )


def peer_runs(splits: list[Split], rate: float) -> dict[str, Run]:
    """Each setting of each peer, tuned to the rate on every split and averaged over them."""
    runs = defaultdict(list)
    for seed, data in enumerate(splits):
        wanted = rate * len(data.y)
        for setting, run in river_runs(data, seed):
            runs[f"river: {setting}"].append(tuned(run, wanted, 1000, 0.1))
        for setting, run in vowpal_runs(data, seed):
            runs[f"Vowpal Wabbit: {setting}"].append(tuned(run, wanted, 1e-5, 1))
        for manager, strength in [
            ("VariableUncertainty", 1),
            ("VariableUncertainty", 10),
            ("Split", 1),
        ]:
            run = activeml_run(data, seed, rate, manager, strength)
            runs[f"scikit-activeml: {manager} C={strength}"].append(run)
    return {name: Run(*np.mean(each, axis=0).tolist()) for name, each in runs.items()}
