"""The `status` command."""

from __future__ import annotations

import shlex
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fewlabels.cli import options
from fewlabels.cli.goal import show_goal

if TYPE_CHECKING:
    from fewlabels._arrays import Label
    from fewlabels.estimates.estimate import Estimate
    from fewlabels.project import Project

    Estimates = Mapping[str, Estimate]
    Figures = tuple[dict[str, Any], list[str]]
    """A target's figures for programs, and as lines."""

_MOST_SHARES, _MOST_SUSPECTS = 20, 10


@click.command("status")
@options.project_argument
@click.option("--json", "as_json", is_flag=True, help="Print JSON, for programs.")
@click.option(
    "--width",
    type=click.FloatRange(0, min_open=True),
    help="The width of interval that you want, end to end: 0.1, the default, is 10 points. For a "
    "number, it is in its units.",
)
@options.dask_option
def status_command(path: Path, as_json: bool, width: float | None) -> None:
    """Say how good the model is, what the pool holds, and whether to go on labelling.

    \b
    Example:
      fewlabels status tickets.fl
    """
    project = options.open_project(path)
    # One look at the history serves every figure, though others may be adding labels.
    with project.snapshot():
        advice = project.advice() if width is None else project.advice(width=width)
        certificate, suspects = project.certificate, _suspects(project)
        sources = project.guess_accuracy()
        figures, lines = _FIGURES[project.target](project, sources)
        counts, goal = asdict(project.counts), project.goal
    if as_json:
        outlook = asdict(advice)
        figures |= {
            "target": project.target,
            "guesses": {name: asdict(right) for name, right in sources.items()},
            "advice": outlook.pop("text"),
            "outlook": outlook,
            "certificate": certificate and asdict(certificate),
            "goal": goal and asdict(goal),
            "suspects": suspects,
        }
        click.echo(options.as_json(counts | figures))
        return
    click.echo(
        "{rows:,} rows: {labeled:,} labelled, {pending:,} pending, {skipped:,} skipped.".format(
            **counts
        )
    )
    # A search's worth is the rows found, which the classifier's figures say nothing of.
    if not goal or goal.kind != "find":
        click.echo("\n".join(["", *lines]))
    if certificate:
        click.echo(f"\n{click.wrap_text(str(certificate))}")
        if certificate.open:
            click.echo("Batches serve the certification until `fewlabels certify --stop`.")
    _show_suspects(project, suspects)
    show_late_tags(project)
    click.echo()
    if goal:
        show_goal(goal, path)
    else:
        click.echo(click.wrap_text(advice.text))


def _suspects(project: Project) -> list[dict[str, Any]]:
    found = project.suspects()
    ids = project.ids([suspect.row for suspect in found])
    return [
        {"row_id": id, "label": label, "suggested": suggested, "chance": chance}
        for id, (_, label, suggested, chance) in zip(ids, found, strict=True)
    ]


def _of_classes(project: Project, sources: Estimates) -> Figures:
    from fewlabels.evaluation.figures import baseline

    accuracy, shares = project.accuracy(), project.prevalence()
    commonest, guessing = baseline(shares)
    lines = [f"Accuracy on {accuracy.describes}: {accuracy.phrase}"]
    lines += [f"Always guessing {commonest!r}: {guessing.phrase}"] * bool(accuracy.n)
    lines += [f"Accuracy of the guesses in {name!r}: {e.phrase}" for name, e in sources.items()]
    lines.append(_basis(accuracy))
    lines += _shares(shares) if accuracy.n or project.finished else []
    figures = {"accuracy": asdict(accuracy), "baseline": asdict(guessing) | {"label": commonest}}
    return figures | {"prevalence": _by_name(shares)}, lines


def _of_tags(project: Project, sources: Estimates) -> Figures:
    from fewlabels.project.class_list import late_tags

    found = project.assess()
    lines = _headline(found.headline)
    lines += [f"Whole rows right in the guesses of {n!r}: {e.phrase}" for n, e in sources.items()]
    # With a late tag, no row may be known whole, though most tags are known on it.
    fullest = max([found.accuracy, *found.prevalence.values()], key=lambda estimate: estimate.n)
    lines.append(_basis(fullest))
    lines += _shares(found.prevalence) if fullest.n or project.finished else []
    figures = {name: asdict(getattr(found, name)) for name in ("micro_f1", "macro_f1", "accuracy")}
    figures |= {n: _by_name(getattr(found, n)) for n in ("prevalence", "precision", "recall")}
    unknown = {str(tag): rows for tag, rows in late_tags(project).items()}
    return figures | {"unknown_tags": unknown}, lines


def _of_number(project: Project, sources: Estimates) -> Figures:
    found = project.assess()
    lines = _headline(found.headline)
    lines += [f"Error of the guesses in {name!r}: {e.phrase}" for name, e in sources.items()]
    lines.append(_basis(found.error, "any value within its prediction interval"))
    names = "error", "baseline", "mean", "coverage"
    return {name: asdict(getattr(found, name)) for name in names} | {"unit": project.unit}, lines


_FIGURES = {"class": _of_classes, "tags": _of_tags, "number": _of_number}


def _headline(figures: list[tuple[str, Estimate]]) -> list[str]:
    return [f"{name[0].upper()}{name[1:]}: {estimate.phrase}" for name, estimate in figures]


def _by_name(estimates: Mapping[Label, Estimate]) -> dict[str, Any]:
    return {str(label): asdict(estimate) for label, estimate in estimates.items()}


def _basis(estimate: Estimate, allowed: str = "any label") -> str:
    text = f"95% intervals, from {options.plural(estimate.n, 'audit label')}."
    if estimate.unknown:
        rows = options.plural(estimate.unknown, "audit row")
        text += f" They allow for {allowed} on {rows} skipped or not yet answered."
    return text


def _shares(shares: Mapping[Label, Estimate]) -> list[str]:
    largest = sorted(shares.items(), key=lambda item: -item[1].value)[:_MOST_SHARES]
    if not largest:
        return []
    room = max(len(repr(label)) for label, _ in largest)
    lines = [f"  {label!r:<{room}}  {share.phrase}" for label, share in largest]
    return [f"\nShares of {largest[0][1].describes}:", *lines, *_rest(len(shares) - _MOST_SHARES)]


def _show_suspects(project: Project, suspects: list[dict[str, Any]]) -> None:
    def text(label: Label, digits: int = 6) -> str:
        return f"{label:.{digits}g}" if project.target == "number" else repr(label)

    lines = [
        f"  row {s['row_id']}: labelled {text(s['label'], 15)}, looks like {text(s['suggested'])}"
        for s in suspects[:_MOST_SUSPECTS]
    ]
    if lines:
        rest = _rest(len(suspects) - _MOST_SUSPECTS)
        click.echo("\n".join(["\nLabels worth a second look:", *lines, *rest]))


def _rest(count: int) -> list[str]:
    return [f"  ... and {count:,} more, which --json lists."] if count > 0 else []


def show_late_tags(project: Project) -> None:
    """Say how to review the rows on which a tag is unknown."""
    from fewlabels.project.class_list import late_tags

    for tag, count in late_tags(project).most_common(1):
        path, name = shlex.quote(str(project.path)), shlex.quote(str(tag))
        click.echo(
            f"\nThe tag {tag!r} is unknown on {options.plural(count, 'labelled row')}. To see the "
            f"likeliest:\n  fewlabels next {path} --review --find {name} -o review.csv"
        )
