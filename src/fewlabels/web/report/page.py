"""Gathering a project's figures, and filling the page with them."""

from collections import Counter
from importlib.resources import files
from os import PathLike
from typing import Any

import jinja2
import pandas as pd

from fewlabels._arrays import Label
from fewlabels.estimates.estimate import Estimate
from fewlabels.evaluation.figures import Assessment
from fewlabels.io.writing import atomic_write
from fewlabels.project import Project
from fewlabels.web.report.curve import curve_image
from fewlabels.web.report.method import method

_MOST_CONFUSIONS, _MOST_IN_MATRIX, _MOST_SUSPECTS = 12, 30, 50


def write_report(project: Project, path: str | PathLike[str], *, force: bool = False) -> None:
    """Write a page that needs no other file. `force` overwrites one that exists."""
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    template = environment.from_string((files(__package__) / "page.html").read_text("utf-8"))
    with atomic_write(path, force=force) as temporary, project.state.history.held():
        temporary.write_text(template.render(_contents(project)), "utf-8")


def _contents(project: Project) -> dict[str, Any]:
    figures, certificate, history = project.assess(), project.certificate, project.state.history
    curve = project.learning_curve() if figures.accuracy.n else {}
    shares = figures.prevalence
    return {
        "name": project.path.name,
        "rows": sum(history.segments),
        "labels": len(history.labels),
        "counts": Counter(history.labels.values()),
        "figures": figures,
        "classes": sorted(shares, key=lambda label: -shares[label].value),
        "certificate": certificate,
        "advice": project.advice(),
        "curve": curve,
        "curve_image": curve and curve_image(curve, figures.baseline),
        "confusions": _confusions(figures),
        "show_matrix": len(shares) <= _MOST_IN_MATRIX,
        "suspects": _suspects(project),
        "method": method(project.state, figures, certificate),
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
    if not (found := project.suspects()[:_MOST_SUSPECTS]):
        return []
    rows = [suspect.row for suspect in found]
    cells = [
        "; ".join(f"{name}: {cell}" for name, cell in row.items() if pd.notna(cell) and cell != "")
        for row in project.table(rows).to_dict("records")
    ]
    return [
        suspect._asdict() | {"id": id, "cells": text}
        for suspect, id, text in zip(found, project.ids(rows), cells, strict=True)
    ]
