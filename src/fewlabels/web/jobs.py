"""The slow work on an open project. Each function runs in a `Worker`, and gives plain data."""

from functools import lru_cache
from pathlib import Path
from typing import Any

from fewlabels._arrays import Label
from fewlabels.estimates.amount import Amount
from fewlabels.estimates.estimate import Estimate
from fewlabels.project import Project, browsing, class_list
from fewlabels.web import targets
from fewlabels.web.uploads import named_plainly

_LATE_TAG_ROWS = 10


@lru_cache(maxsize=1)
def _opened(path: Path, handle: str) -> Project:
    """The project, with its model kept between jobs. `handle` tells apart files of one name."""
    return Project(path)


def prepare(path: Path, handle: str) -> dict[str, Any]:
    """Work out the features of a project that was made without them."""
    _opened(path, handle).prepare()
    return {}


def draw(path: Path, handle: str, n: int) -> dict[str, Any]:
    """Draw up to `n` more rows, which come back through the file. `dry` says that none came."""
    project = _opened(path, handle)
    pending = project.pending
    met = bool((goal := project.goal) and goal.met)
    dry = met or set(project.ask(len(pending) + n)) <= set(pending)
    with project.snapshot():
        return _goal(project) | {"dry": dry}


def figures(path: Path, handle: str) -> dict[str, Any]:
    """What the page shows beside the row."""
    with _opened(path, handle).snapshot() as project:
        advice = project.advice()
        measured = advice.stage != "screening" and project.counts.labeled
        estimates = targets.of(project).figures(project) if measured else []
        late = class_list.late_tags(project)
        suspects = project.suspects() if browsing.labels_differ(project) else None
        doubted = {suspect.row for suspect in suspects or []}.difference(
            browsing.in_review(project)
        )
        found = {
            "advice": advice.text,
            "estimates": [{"name": name, **_figure(estimate)} for name, estimate in estimates],
            "to_review": len(doubted.union(project.disagreements())),
            "late_tags": [{"name": str(tag), "rows": rows} for tag, rows in late.most_common()],
        }
        return _goal(project) | {"figures": found, "suspects": suspects}


def seek_tag(path: Path, handle: str, tag: Label) -> dict[str, Any]:
    """Send for review the rows that likeliest have a late tag."""
    return {"rows": len(_opened(path, handle).ask(_LATE_TAG_ROWS, review=True, find=tag))}


def append(path: Path, handle: str, source: Path) -> dict[str, Any]:
    """Add the rows of another file."""
    project = _opened(path, handle)
    with named_plainly(source):
        rows = project.append(source)
    return {"added": len(rows), "notes": project.notes}


def export(
    path: Path, handle: str, people_only: bool, tag_columns: bool, file: Path
) -> dict[str, Any]:
    """Write the rows with their labels."""
    project = _opened(path, handle)
    return {"note": project.export(file, people_only=people_only, tag_columns=tag_columns)}


def report(path: Path, handle: str, file: Path) -> dict[str, Any]:
    """Write the report."""
    from fewlabels.web.report import write_report

    write_report(_opened(path, handle), file)
    return {}


def _goal(project: Project) -> dict[str, Any]:
    view = (goal := project.goal) and {
        "met": goal.met,
        "likely_met": getattr(goal, "likely_met", False),
        "labels_left": goal.labels_left and int(float(f"{goal.labels_left:.2g}")),
        "text": goal.text,
        "advice": goal.advice,
    }
    return {"moment": browsing.moment(project), "goal": view}


def _figure(estimate: Estimate) -> dict[str, Any]:
    """An amount goes in words, since JSON cannot hold the ends of one that is not known."""
    found: dict[str, Any] = {"n": estimate.n, "informative": bool(estimate.informative)}
    if isinstance(estimate, Amount):
        return found | {"words": {"value": estimate.figure, "range": estimate.interval}}
    return found | {"value": estimate.value, "low": estimate.low, "high": estimate.high}
