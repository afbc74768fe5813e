"""The stream paper's figures: progressive loss, and running means of test loss and accuracy."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from fewlabels.experiments.curve_plots import colour
from fewlabels.experiments.stream_paper import NOISE_SHAPES

_UNIFORM = ["uniform, constant", "uniform, Polyak"]
FIGURES = {
    "true-loss": [*_UNIFORM, "true loss, constant", "true loss, Polyak"],
    "predicted-loss": [
        *_UNIFORM,
        "predicted loss, constant",
        "predicted loss, Polyak",
        "our default",
    ],
    "noise": ["true loss, Polyak", *(f"noise {shape}, Polyak" for shape in NOISE_SHAPES)],
}
# What each line of panels shows: the column and the title of x, and then of y.
_PANELS = [
    ("rows", "rows seen", "loss", "progressive loss"),
    ("labels", "labels used", "loss", "progressive loss"),
    ("rows", "rows seen", "running test loss", "test loss, running mean"),
    ("rows", "rows seen", "running test accuracy", "test accuracy, running mean"),
]


def plot_losses(curves: pd.DataFrame, arms: list[str]) -> Figure:
    """A column of panels for each set, with each arm's mean over the trials."""
    sets, every_arm = curves.groupby("set", sort=False), list(curves["arm"].unique())
    figure = Figure((max(3.2 * len(sets), 8), 2.8 * len(_PANELS)), layout="constrained")
    grid = figure.subplots(len(_PANELS), len(sets), squeeze=False)
    for panels, (name, points) in zip(grid.T, sets, strict=True):
        for arm in arms:
            mean = points[points["arm"] == arm].groupby("rows", as_index=False)
            mean = mean.mean(numeric_only=True)
            # The first few rows swing wildly, and would set the scale.
            mean = mean.iloc[len(mean) // 20 :]
            style = {"label": arm, "color": colour(every_arm.index(arm))}
            for axes, (x, x_title, y, _) in zip(panels, _PANELS, strict=True):
                axes.plot(mean[x], mean[y], **style)
                axes.set_xlabel(x_title)
                axes.grid(True, alpha=0.25, which="both")
        panels[0].set_title(name)
        for axes in panels[:-1]:
            axes.set_yscale("log")
            axes.yaxis.set_major_formatter("{x:g}")
            axes.yaxis.set_minor_locator(LogLocator(subs=(1.5, 2, 3, 5, 7)))
            axes.yaxis.set_minor_formatter("{x:g}")
    for axes, (*_, y_title) in zip(grid[:, 0], _PANELS, strict=True):
        axes.set_ylabel(y_title)
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure
