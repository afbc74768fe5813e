"""What a simulation found: areas under the curves, paired tests and labels saved."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from fewlabels.errors import unknown_name
from fewlabels.experiments.metrics import LOSSES, METRICS, NUMBER_METRICS, TAG_METRICS

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SETTING = ["model", "batch_size"]
ARM = ["strategy", *SETTING]

# Curves flatten, so the labels needed to reach their very top are mostly noise.
_TOLERANCE = 0.005


@dataclass(frozen=True)
class Simulation:
    """Learning curves on shared splits.

    Attributes
    ----------
    curves
        One line for each strategy, model, batch size, trial and number of labels, with the test
        rows' `accuracy`, `f1`, `roc_auc`, `log_loss` and `calibration_error`. For tags they are
        `micro_f1`, `macro_f1` and `accuracy`; for a number, `error`, `rmse` and `coverage`.

    Examples
    --------
    >>> curves = pd.DataFrame({"labels": [0, 10], **dict.fromkeys(METRICS, [0.5, 0.9])})
    >>> curves = curves.assign(strategy="random", model="default", batch_size=10, trial=0)
    >>> Simulation(curves).aubc()["accuracy"].tolist()
    [0.7]
    """

    curves: pd.DataFrame

    @property
    def metrics(self) -> list[str]:
        """The columns of `curves` that hold figures, the main one first."""
        known = METRICS, TAG_METRICS, NUMBER_METRICS
        return next(list(names) for names in known if set(names) <= set(self.curves))

    def aubc(self) -> pd.DataFrame:
        """Each trial's area under the budget curve, which is a metric's mean over the budget."""
        lines = []
        for key, curve in self.curves.groupby([*ARM, "trial"], sort=False):
            labels = curve["labels"].to_numpy()
            areas = np.trapezoid(curve[self.metrics].to_numpy(), labels, axis=0) / np.ptp(labels)
            lines.append((*key, *areas))
        return pd.DataFrame(lines, columns=[*ARM, "trial", *self.metrics])

    def compare(self, against: str = "random") -> pd.DataFrame:
        """Paired t-tests of each metric's AUBC, against one strategy with the same setting."""
        areas = self.aubc()
        if against not in (known := areas["strategy"].unique()):
            raise unknown_name("strategy", against, known)
        theirs = areas[areas["strategy"] == against].drop(columns="strategy")
        pairs = areas[areas["strategy"] != against].merge(
            theirs, on=[*SETTING, "trial"], suffixes=("", "_theirs")
        )
        lines = []
        for key, trials in pairs.groupby(ARM, sort=False):
            for metric in self.metrics:
                differences = trials[metric] - trials[f"{metric}_theirs"]
                lines.append((*key, metric, differences.mean(), *paired_test(differences)))
        return pd.DataFrame(lines, columns=[*ARM, "metric", "difference", "t", "p"])

    def summary(self) -> pd.DataFrame:
        """One line for each arm: mean AUBCs, and how its main metric compares with random picks.

        `p` is the paired test's. `labels_saved` is the share of random's labels that the arm does
        without, to come within 0.005 of the best mean that both of them reach; for an error,
        within 0.5%.
        """
        by_arm, main = self.aubc().groupby(ARM, sort=False), self.metrics[0]
        table = by_arm[self.metrics].mean()
        table.insert(1, f"{main}_sd", by_arm[main].std())
        means = self.curves.groupby([*ARM, "labels"], sort=False)[main].mean()
        curves = {arm: part.droplevel(ARM) for arm, part in means.groupby(ARM, sort=False)}
        table[f"final_{main}"] = [curves[arm].iloc[-1] for arm in table.index]
        tests = self.compare()
        table["p"] = tests[tests["metric"] == main].set_index(ARM)["p"].astype(float)
        if main in LOSSES:
            unit = max(means.min(), 1e-9 * means.max()) or 1
            curves = {arm: -curve / unit for arm, curve in curves.items()}
        table["labels_saved"] = [
            labels_saved(curves[arm], curves["random", *arm[1:]]) for arm in table.index
        ]
        return table.reset_index()

    def plot(self, path: str | Path | None = None) -> "Figure":
        """Draw the mean curves with 95% bands, and save them if a path is given."""
        from fewlabels.experiments.curve_plots import plot_simulation

        figure = plot_simulation(self.curves, SETTING, self.metrics)
        if path is not None:
            figure.savefig(path)
        return figure


def paired_test(differences: ArrayLike) -> tuple[float, float]:
    """t and the two-sided p. Both are NaN if the trials show no spread to judge a difference by.

    >>> np.round(paired_test([1, 2, 3]), 3), paired_test([0, 0])
    (array([3.464, 0.074]), (0.0, 1.0))
    """
    differences = np.asarray(differences, dtype=float)
    if len(differences) > 1 and not differences.any():
        return 0.0, 1.0
    if not np.ptp(differences) > 1e-10 * np.abs(differences).max():
        return np.nan, np.nan
    t = differences.mean() / stats.sem(differences)
    return float(t), float(2 * stats.t.sf(abs(t), len(differences) - 1))


def stars(p: float) -> str:
    """One star below 0.05, two below 0.01 and three below 0.001."""
    return "*" * sum(p < level for level in (0.05, 0.01, 0.001))


def labels_saved(curve: pd.Series, baseline: pd.Series) -> float:
    """The share of the baseline's labels saved. Both are accuracies indexed by labels.

    >>> round(labels_saved(pd.Series({0: 0.5, 10: 0.9}), pd.Series({0: 0.5, 40: 0.9})), 2)
    0.75
    """
    level = min(curve.max(), baseline.max()) - _TOLERANCE
    ours, theirs = (_labels_to_reach(level, one) for one in (curve, baseline))
    return 1 - ours / theirs if theirs else np.nan


def _labels_to_reach(level: float, curve: pd.Series) -> float:
    best = curve.cummax().to_numpy()
    after = int(np.argmax(best >= level))
    around = slice(max(after - 1, 0), after + 1)
    return float(np.interp(level, best[around], curve.index[around]))
