"""The `status` command."""

from __future__ import annotations

import json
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

_MOST_SHARES, _MOST_SUSPECTS = 20, 10


@click.command("status")
@options.project_argument
@click.option("--json", "as_json", is_flag=True, help="Print JSON, for programs.")
@click.option(
    "--width",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    default=0.1,
    show_default=True,
    help="The width of the accuracy's interval that you want: 0.1 is 10 points, end to end.",
)
@options.dask_option
def status_command(path: Path, as_json: bool, width: float) -> None:
    """Say how good the model is, what the pool holds, and whether to go on labelling.

    \b
    Example:
      fewlabels status tickets.fl
    """
    from fewlabels.evaluation.figures import baseline

    project = options.open_project(path)
    # One look at the history serves every figure, though others may be adding labels.
    with project.snapshot():
        advice, accuracy, shares = (
            project.advice(width=width),
            project.accuracy(),
            project.prevalence(),
        )
        certificate, suspects = project.certificate, _suspects(project)
        sources = project.guess_accuracy()
        counts, goal = asdict(project.counts), project.goal
    commonest, guessing = baseline(shares)
    if as_json:
        outlook = asdict(advice) | {"stop": advice.stop}
        figures = {
            "accuracy": asdict(accuracy),
            "baseline": asdict(guessing) | {"label": commonest},
            "prevalence": {str(label): asdict(share) for label, share in shares.items()},
            "guesses": {name: asdict(right) for name, right in sources.items()},
            "advice": outlook.pop("text"),
            "outlook": outlook,
            "certificate": certificate and asdict(certificate),
            "goal": goal and asdict(goal),
            "suspects": suspects,
        }
        click.echo(json.dumps(counts | figures, indent=2))
        return
    click.echo(
        "{rows:,} rows: {labeled:,} labelled, {pending:,} pending, {skipped:,} skipped.".format(
            **counts
        )
    )
    # A search's worth is the rows found, which the classifier's figures say nothing of.
    if not goal or goal.kind != "find":
        click.echo(f"\nAccuracy on {accuracy.describes}: {accuracy.phrase}")
        if accuracy.n:
            click.echo(f"Always guessing {commonest!r}: {guessing.phrase}")
        for name, right in sources.items():
            click.echo(f"Accuracy of the guesses in {name!r}: {right.phrase}")
        click.echo(_basis(accuracy))
        if accuracy.n or counts["finished"]:
            _show_shares(shares)
    if certificate:
        click.echo(f"\n{click.wrap_text(str(certificate))}")
        if certificate.open:
            click.echo("Batches serve the certification until `fewlabels certify --stop`.")
    _show_suspects(suspects)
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


def _basis(accuracy: Estimate) -> str:
    text = f"95% intervals, from {options.plural(accuracy.n, 'audit label')}."
    if accuracy.unknown:
        rows = options.plural(accuracy.unknown, "audit row")
        text += f" They allow for any label on {rows} skipped or not yet answered."
    return text


def _show_shares(shares: dict[Label, Estimate]) -> None:
    largest = sorted(shares.items(), key=lambda item: -item[1].value)[:_MOST_SHARES]
    if not largest:
        return
    click.echo(f"\nShares of {largest[0][1].describes}:")
    room = max(len(repr(label)) for label, _ in largest)
    for label, share in largest:
        click.echo(f"  {label!r:<{room}}  {share.phrase}")
    _show_rest(len(shares) - _MOST_SHARES)


def _show_suspects(suspects: list[dict[str, Any]]) -> None:
    if suspects:
        click.echo("\nLabels worth a second look:")
    for suspect in suspects[:_MOST_SUSPECTS]:
        click.echo("  row {row_id}: labelled {label!r}, looks like {suggested!r}".format(**suspect))
    _show_rest(len(suspects) - _MOST_SUSPECTS)


def _show_rest(count: int) -> None:
    if count > 0:
        click.echo(f"  ... and {count:,} more, which --json lists.")
