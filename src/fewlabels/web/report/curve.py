"""The learning curve as an image."""

import base64
import io

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from fewlabels.estimates.estimate import Estimate

_BLUE, _GREY = "#1f5fa8", "#5c6670"


def curve_image(curve: dict[int, Estimate], baseline: Estimate) -> str:
    """The curve, its band and the baseline, as the address of an embedded SVG."""
    labels, points = list(curve), list(curve.values())
    figure = Figure(figsize=(8, 3.4), layout="constrained")
    axes = figure.subplots()
    lows, highs = [point.low for point in points], [point.high for point in points]
    axes.fill_between(labels, lows, highs, color=_BLUE, alpha=0.15, lw=0, label="95% interval")
    axes.vlines(labels, lows, highs, color=_BLUE, alpha=0.3)
    axes.plot(labels, [p.value for p in points], "o-", color=_BLUE, label="Accuracy", clip_on=False)
    axes.axhline(baseline.value, color=_GREY, ls="--", label="Always guessing the commonest class")
    axes.set(xlabel="Labels", xlim=(0, 1.03 * labels[-1]), ylim=(max(axes.get_ylim()[0], 0), 1))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", alpha=0.25)
    figure.legend(loc="outside upper left", ncols=3, frameon=False)
    image = io.BytesIO()
    # Without a salt and a date, the same project gives the same page.
    with rc_context({"svg.hashsalt": "fewlabels"}):
        figure.savefig(image, format="svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}"
