"""Gathering a project's figures, and filling the page with them."""

from datetime import datetime
from os import PathLike
from typing import Any

import jinja2

from fewlabels._arrays import Label
from fewlabels.estimates.amount import Amount
from fewlabels.estimates.estimate import Estimate
from fewlabels.evaluation.figures import Assessment
from fewlabels.io.writing import atomic_write
from fewlabels.project import Project, browsing, class_list
from fewlabels.project.method import method
from fewlabels.web import targets, views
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
    environment.tests["amount"] = lambda estimate: isinstance(estimate, Amount)
    with atomic_write(path, force=force) as temporary, project.snapshot():
        page = environment.get_template(f"{project.target}.html").render(_contents(project))
        temporary.write_text(page, "utf-8")


def _contents(project: Project) -> dict[str, Any]:
    advice, goal, today = project.advice(), project.goal, datetime.now().astimezone()
    search: Any = goal if goal and goal.kind == "find" else None
    # A search takes the rows that would judge the model, so its figures would mislead.
    figures = None if advice.stage == "screening" or not project.labels else project.assess()
    return {
        "name": project.path.name,
        "date": f"{today.day} {today:%B %Y, %H:%M %Z}",
        "counts": project.counts,
        "labels": +project.class_counts() if project.classes else None,
        "goal": goal,
        "advice": advice,
        "search": search,
        "search_plot": search and plots.search_curve(search.curve, search.rows),
        "certificate": project.certificate,
        "figures": figures,
        **(_model(project, figures) if figures else {}),
        "disagreements": len(project.disagreements()),
        "suspects": _suspects(project) if browsing.labels_differ(project) else None,
        "method": search.methods if search else method(project, figures),
    }


def _model(project: Project, figures: Any) -> dict[str, Any]:
    """What every target shows of its model; and under `model`, what its own template adds."""
    name, score = figures.headline[0]
    curve = project.learning_curve() if score.n else {}
    own = {"class": _classes, "tags": _tags, "number": _number}[project.target]
    return {
        "score": score,
        "score_name": name[0].upper() + name[1:],
        "guesses": project.guess_accuracy(),
        "curve": curve,
        "curve_plot": plots.learning_curve(curve, getattr(figures, "baseline", None)),
        "model": own(project, figures),
    }


def _classes(project: Project, figures: Assessment) -> dict[str, Any]:
    count = len(figures.prevalence)
    weak = figures.weakest if count > 1 else []
    weak = [score for score in weak[: (len(weak) + 1) // 2] if score.f1 < _STRONG]
    return {
        "weakest": weak[:_MOST_WEAK],
        "confusions": _confusions(figures),
        "show_matrix": 1 < count <= _MOST_IN_MATRIX,
    }


def _tags(project: Project, figures: Any) -> dict[str, Any]:
    return {"late": class_list.late_tags(project)}


def _number(project: Project, figures: Any) -> dict[str, Any]:
    return {"scatter": plots.predicted_against_true(figures.true, figures.predicted)}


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
    target = targets.of(project)
    return [
        item
        | {"label": target.words(suspect.label), "chance": suspect.chance}
        | {"suggested": target.words(target.suggestion(suspect).label)}
        for item, suspect in zip(items, found, strict=True)
    ]
