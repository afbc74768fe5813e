"""The stream paper's figures: progressive loss against rows seen and against labels used."""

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


def plot_losses(curves: pd.DataFrame, arms: list[str]) -> Figure:
    """A column of two panels for each set, with each arm's mean over the trials."""
    sets, every_arm = curves.groupby("set", sort=False), list(curves["arm"].unique())
    figure = Figure((max(3.2 * len(sets), 8), 6.4), layout="constrained")
    grid = figure.subplots(2, len(sets), squeeze=False, sharey="col")
    for panels, (name, points) in zip(grid.T, sets, strict=True):
        for arm in arms:
            mean = points[points["arm"] == arm].groupby("rows")[["labels", "loss"]].mean()
            # The first few rows swing wildly, and would set the scale.
            mean = mean.iloc[len(mean) // 20 :]
            style = {"label": arm, "color": colour(every_arm.index(arm))}
            panels[0].plot(mean.index, mean["loss"], **style)
            panels[1].plot(mean["labels"], mean["loss"], **style)
        panels[0].set(title=name, xlabel="rows seen")
        panels[1].set(xlabel="labels used")
        for axes in panels:
            axes.set_yscale("log")
            axes.yaxis.set_major_formatter("{x:g}")
            axes.yaxis.set_minor_locator(LogLocator(subs=(1.5, 2, 3, 5, 7)))
            axes.yaxis.set_minor_formatter("{x:g}")
            axes.grid(alpha=0.25, which="both")
    for axes in grid[:, 0]:
        axes.set_ylabel("progressive loss")
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure
