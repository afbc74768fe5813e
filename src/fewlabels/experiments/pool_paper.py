"""The experiments of Zhan, Wang and Chan (2022): their Figures 1 and 2, and their Table 1."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.datasets import load_svmlight_file

from fewlabels._arrays import Floats, Ints
from fewlabels.errors import InputError, unknown_name
from fewlabels.experiments.curve_plots import colour, draw_curve
from fewlabels.experiments.results import Simulation, paired_test, stars
from fewlabels.experiments.svm import SigmoidSVC
from fewlabels.experiments.trials import Arm, make_trial, run_trials

# The number of initial labels for each set.
SETS = dict.fromkeys(["ex8a", "gcloudub"], 20) | {"r15": 40, "d31": 80}
SETS |= dict.fromkeys(["clean1", "splice", "tictactoe", "vehicle"], 20)

_SEED = 4666
_POOL_SHARE = 0.4
_BASES = ["entropy", "committee", "expected-error", "bmdr"]
_BASELINES = ["swal-cora", "swal-corb", "swal-prop", "upal"]
_CONTROL, _EQUATION, _DEFAULTS = "constant-weights", "entropy+zhan-raw", "our-defaults"
ARMS = [
    "random",
    *(name for base in _BASES for name in (base, f"{base}+zhan")),
    _EQUATION,
    *_BASELINES,
    _CONTROL,
    _DEFAULTS,
]

# AUBC of accuracy at batch size 10, in the order of SETS. None where we have no published figure.
_PUBLISHED: dict[str, Sequence[float | None]] = {
    "random": [0.800, 0.934, 0.864, 0.595, 0.697, 0.771, 0.682, 0.649],
    "entropy": [0.796, 0.937, 0.870, 0.892, 0.762, 0.711, 0.714, 0.635],
    "entropy+zhan": [0.839, 0.953, 0.973, 0.967, 0.821, 0.793, 0.772, 0.700],
    "expected-error": [None, None, None, None, None, 0.716, 0.716, None],
    "expected-error+zhan": [None, None, None, None, None, 0.794, 0.766, None],
    "bmdr": [None, 0.923, None, None, None, None, None, None],
    "bmdr+zhan": [0.849, 0.949, 0.979, 0.968, 0.815, 0.795, 0.768, 0.692],
    "swal-cora": [0.825, 0.945, 0.749, 0.908, 0.795, 0.785, 0.763, 0.679],
    "swal-corb": [0.819, 0.943, 0.733, 0.908, 0.803, 0.786, 0.765, 0.681],
    "swal-prop": [0.832, 0.946, 0.889, 0.940, 0.785, 0.788, 0.762, 0.671],
    "upal": [0.841, 0.946, 0.881, 0.933, 0.799, 0.784, 0.765, 0.686],
}


@dataclass(frozen=True)
class Protocol:
    """The paper's protocol, unless cut down. None means no limit.

    `tried` is how many rows expected error refits for in each round, each with its two likeliest
    labels. `slow_trials` limits the trials of the arms that take longest: those of expected error,
    and our defaults.
    """

    trials: int = 10
    batch_size: int = 10
    budget: int | None = None
    tried: int | None = None
    slow_trials: int | None = None

    def describe(self) -> str:
        """The protocol in words, to stand above its results."""
        budget = f"{self.budget} labels" if self.budget else "the whole pool"
        text = f"Trials: {self.trials}. Batches of {self.batch_size}, up to {budget}."
        if self.slow_trials and self.slow_trials < self.trials:
            text += f" Expected error and our defaults use the first {self.slow_trials} only."
        if self.tried:
            text += f" Expected error tries {self.tried} rows a round, with two labels each."
        if self.as_published:
            return f"{text} Published figures are in brackets."
        return f"{text} Published figures are left out: they are for batches of 10 and whole pools."

    @property
    def as_published(self) -> bool:
        """Whether the areas cover the same budget as the paper's, in the same steps."""
        return self.budget is None and self.batch_size == 10


QUICK = Protocol(trials=3, budget=100, tried=20, slow_trials=2)


class Reproduction(NamedTuple):
    """The curves of each set."""

    simulations: dict[str, Simulation]
    protocol: Protocol

    def areas(self) -> pd.DataFrame:
        """The legends of Figures 1 and 2: mean AUBC of accuracy, beside the published one."""
        table = {}
        for name, found in self.simulations.items():
            means = found.aubc().groupby("strategy", sort=False)["accuracy"].mean()
            table[name] = {
                arm: f"{mean:.3f}{self._published(arm, name)}" for arm, mean in means.items()
            }
        return pd.DataFrame(table).rename_axis("arm")

    def table_1(self) -> pd.DataFrame:
        """Mean ± deviation, with stars for a paired test against BMDR under the framework."""
        table: dict[str, dict[str, str]] = {}
        for name, found in self.simulations.items():
            areas = found.aubc().pivot(index="trial", columns="strategy", values="accuracy")
            for arm in [*_BASELINES, "bmdr+zhan", _CONTROL, _DEFAULTS]:
                if arm not in areas or "bmdr+zhan" not in areas:
                    continue
                own = areas[arm].dropna()
                spread = f" ± {own.std():.3f}" if len(own) > 1 else ""
                mark = stars(paired_test(own - areas["bmdr+zhan"][own.index])[1])
                cell = f"{own.mean():.3f}{spread}{mark}{self._published(arm, name)}"
                table.setdefault(arm, {})[name] = cell
        return pd.DataFrame(table).rename_axis("set")

    def figure_1(self) -> Figure:
        """Each base strategy, dashed, and under the framework, solid."""
        styles = {"random": {"color": "grey", "linestyle": "--"}}
        for number, base in enumerate(_BASES):
            styles[base] = {"color": colour(number), "linestyle": "--"}
            styles[f"{base}+zhan"] = {"color": colour(number)}
        return self._figure(styles)

    def figure_2(self) -> Figure:
        """BMDR under the framework, against the unbiased baselines."""
        arms = enumerate([*_BASELINES[:3], "bmdr+zhan", _BASELINES[3]])
        return self._figure({arm: {"color": colour(number)} for number, arm in arms})

    def _figure(self, styles: dict[str, dict[str, Any]]) -> Figure:
        styles[_CONTROL] = {"color": "black", "linestyle": ":"}
        styles[_DEFAULTS] = {"color": "black"}
        across = min(len(self.simulations), 4)
        down = -(-len(self.simulations) // across)
        figure = Figure((4.8 * across, 4.2 * down), layout="constrained")
        for number, (name, found) in enumerate(self.simulations.items(), start=1):
            axes = figure.add_subplot(down, across, number, title=name)
            axes.set(xlabel="labels bought", ylabel="accuracy")
            areas = found.aubc().groupby("strategy")["accuracy"].mean()
            bought = found.curves.assign(labels=found.curves["labels"] - SETS[name])
            for arm, style in styles.items():
                if arm in areas:
                    label = f"{arm} {areas[arm]:.3f}{self._published(arm, name)}"
                    trials = bought[bought["strategy"] == arm]
                    draw_curve(axes, trials, "accuracy", label=label, **style)
            if axes.lines:
                axes.legend(fontsize="x-small", loc="lower right")
        return figure

    def _published(self, arm: str, name: str) -> str:
        """The paper's figure in brackets, if it has one for the same budget and batch size."""
        value = _PUBLISHED[arm][list(SETS).index(name)] if arm in _PUBLISHED else None
        return f" ({value:.3f})" if self.protocol.as_published and value else ""


def reproduce(
    data: Path,
    protocol: Protocol,
    *,
    sets: Sequence[str] = (),
    arms: Sequence[str] = (),
    jobs: int | None = None,
    folder: Path | None = None,
) -> Reproduction:
    """Run the named arms on the named sets, by default all of each."""
    for what, names, known in (("set", sets, SETS), ("arm", arms, ARMS)):
        if unknown := [name for name in names if name not in known]:
            raise unknown_name(what, unknown[0], known)
    loaded = {name: load_set(data, name) for name in SETS if name in (sets or SETS)}
    chosen = [_arm(name, protocol) for name in ARMS if name in (arms or ARMS)]
    simulations = {}
    for name, (X, y) in loaded.items():
        pool = int(_POOL_SHARE * len(y))
        sizes = {"pool": pool, "test": len(y) - pool, "budget": protocol.budget or pool}
        runs = [
            (arm, make_trial(y, number, seed=_SEED, initial=SETS[name], **sizes))
            for number in range(protocol.trials)
            for arm in chosen
            if number < (protocol.slow_trials or protocol.trials) or not _is_slow(arm)
        ]
        curves = run_trials(X, y, runs, jobs=jobs, folder=folder, description=name)
        simulations[name] = Simulation(curves)
    return Reproduction(simulations, protocol)


def load_set(data: Path, name: str) -> tuple[Floats, Ints]:
    """One of the eight sets: the authors' file, or a CSV of numbers with a column `label`."""
    files = [f"{name}-svmstyle.txt", f"{name}.csv", f"{name}.csv.gz"]
    paths = (folder / file for folder in (data, data / "paper") for file in files)
    if (path := next((path for path in paths if path.is_file()), None)) is None:
        raise InputError(
            f"{data} has none of {', '.join(files)}. docs/papers/pool.md says where to get them."
        )
    try:
        if path.suffix == ".txt":
            X, labels = load_svmlight_file(path)
            X = X.toarray()
        else:
            frame = pd.read_csv(path)
            labels, X = frame.pop("label"), frame.to_numpy(float)
    except (KeyError, ValueError, EOFError) as error:
        raise InputError(f"{path} is not a table of numbers with a label: {error}") from error
    if not np.isfinite(X).all() or _POOL_SHARE * len(X) < SETS[name] + 1:
        raise InputError(f"{path} has gaps or too few rows, so it is not the paper's {name}.")
    return X, np.unique(labels, return_inverse=True)[1]


def _arm(name: str, protocol: Protocol) -> Arm:
    if name == _DEFAULTS:
        return Arm(name, "default", protocol.batch_size, "auto", None, None)
    base, _, framework = name.partition("+")
    strategy: Any = base
    debias: Any = {"density": "naive-bayes", "scale": "supplement"} if framework else None
    if name == _EQUATION:
        debias = "zhan"
    elif name == _CONTROL:
        strategy, debias = "random", {"scale": "pool"}
    elif base == "bmdr":
        strategy = {"name": base, "batch": protocol.batch_size}
    elif base == "expected-error":
        every = 10**9
        strategy = {"name": base, "tried": every, "labels": every, "judged": every}
        if protocol.tried:
            strategy |= {"tried": protocol.tried, "labels": 2}
    return Arm(name, "svm", protocol.batch_size, strategy, debias, SigmoidSVC())


def _is_slow(arm: Arm) -> bool:
    return arm.strategy_name.startswith(("expected-error", _DEFAULTS))
