"""Gathering a project's figures, and filling the page with them."""

from collections import Counter
from datetime import datetime
from os import PathLike
from typing import Any

import jinja2

from fewlabels._arrays import Label
from fewlabels.estimates.estimate import Estimate
from fewlabels.evaluation.figures import Assessment
from fewlabels.io.writing import atomic_write
from fewlabels.project import Project
from fewlabels.project.method import method
from fewlabels.web import views
from fewlabels.web.report import plots

_MOST_CONFUSIONS, _MOST_IN_MATRIX, _MOST_WEAK = 10, 8, 10
# An F1 that the report would round to 100% is no weakness.
_STRONG = 0.975


def write_report(project: Project, path: str | PathLike[str], *, force: bool = False) -> None:
    """Write a page that needs no other file. `force` overwrites one that exists."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    with atomic_write(path, force=force) as temporary, project.snapshot():
        page = environment.get_template("page.html").render(_contents(project))
        temporary.write_text(page, "utf-8")


def _contents(project: Project) -> dict[str, Any]:
    advice, goal, today = project.advice(), project.goal, datetime.now().astimezone()
    search: Any = goal if goal and goal.kind == "find" else None
    # A search takes the rows that would judge the classifier, so its figures would mislead.
    figures = None if advice.stage == "screening" or not project.labels else project.assess()
    labels = Counter(project.labels.values())
    return {
        "name": project.path.name,
        "date": f"{today.day} {today:%B %Y, %H:%M %Z}",
        "counts": project.counts,
        "labels": labels,
        "goal": goal,
        "advice": advice,
        "search": search,
        "search_plot": search and plots.search_curve(search.curve, search.rows),
        "certificate": project.certificate,
        "guesses": project.guess_accuracy() if figures else {},
        "model": figures and _model(project, figures),
        "disagreements": len(project.disagreements()),
        "suspects": _suspects(project) if len(labels) > 1 else None,
        "method": search.methods if search else method(project, figures),
    }


def _model(project: Project, figures: Assessment) -> dict[str, Any]:
    curve = project.learning_curve() if figures.accuracy.n else {}
    shares = figures.prevalence
    weak = figures.weakest if len(shares) > 1 else []
    weak = [score for score in weak[: (len(weak) + 1) // 2] if score.f1 < _STRONG]
    return {
        "figures": figures,
        "classes": sorted(shares, key=lambda label: -shares[label].value),
        "weakest": weak[:_MOST_WEAK],
        "curve": curve,
        "plot": len(curve) > 1 and plots.learning_curve(curve, figures.baseline),
        "confusions": _confusions(figures),
        "show_matrix": 1 < len(shares) <= _MOST_IN_MATRIX,
    }


def _confusions(figures: Assessment) -> list[tuple[Label, Label, Estimate]]:
    mistakes = [
        (true, guess, cell)
        for true, cells in figures.confusion.items()
        for guess, cell in cells.items()
        if true != guess and cell.value
    ]
    return sorted(mistakes, key=lambda mistake: -mistake[2].value)[:_MOST_CONFUSIONS]


def _suspects(project: Project) -> list[dict[str, Any]]:
    found = project.suspects()
    items = views.listed(project, [suspect.row for suspect in found], None)
    return [item | suspect._asdict() for item, suspect in zip(items, found, strict=True)]
