"""Learning curves as pictures. No window opens, and pyplot's global state is left alone."""

from typing import Any

import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import stats

from fewlabels.experiments.metrics import LOSSES, TITLES

_COLOURS = [colormaps["tab20"](shade) for shade in [*range(0, 20, 2), *range(1, 20, 2)]]


def plot_simulation(curves: pd.DataFrame, by: list[str], metrics: list[str]) -> Figure:
    """One line of panels for each model and batch size, and one panel for each metric."""
    settings = curves.groupby(by, sort=False)
    titles = {metric: TITLES[metric] for metric in metrics if metric in TITLES}
    figure = Figure((4.2 * len(titles), 3.6 * len(settings)), layout="constrained")
    grid = figure.subplots(len(settings), len(titles), squeeze=False)
    for line, ((model, batch_size), setting) in zip(grid, settings, strict=True):
        for axes, (metric, title) in zip(line, titles.items(), strict=True):
            # The blind guess before any label would squeeze the part that matters.
            arms = setting[setting["labels"] > 0].groupby("strategy", sort=False)
            for number, (name, arm) in enumerate(arms):
                draw_curve(axes, arm, metric, label=plain(name), color=colour(number))
            axes.set(xlabel="labels", ylabel=title)
        line[0].set_title(f"{plain(model)}, batches of {batch_size}", loc="left")
        line[0].legend(fontsize="small")
    return figure


def draw_curve(axes: Axes, trials: pd.DataFrame, metric: str, **style: Any) -> None:
    """The mean over trials, in a band that is its 95% interval."""
    points = trials.groupby("labels")[metric].agg(["mean", "sem", "count"])
    reach = points["sem"] * stats.t.ppf(0.975, points["count"] - 1)
    axes.plot(points["mean"], linewidth=1.4, **style)
    low, high = points["mean"] - reach, points["mean"] + reach
    high = high if metric in LOSSES else high.clip(upper=1)
    axes.fill_between(points.index, low.clip(0), high, color=style["color"], alpha=0.12, lw=0)
    axes.grid(alpha=0.25)


def colour(number: int) -> Any:
    """Colours that are easy to tell apart, the strongest first."""
    return _COLOURS[number % len(_COLOURS)]


def plain(name: object) -> str:
    """A name that Matplotlib shows as it is, without reading it as mathematics or hiding it."""
    return str(name).replace("$", r"\$").lstrip("_")
