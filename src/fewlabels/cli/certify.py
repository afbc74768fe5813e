"""The `certify` command."""

from __future__ import annotations

import json
import shlex
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from fewlabels.cli import options
from fewlabels.errors import examples

if TYPE_CHECKING:
    import pandas as pd

    from fewlabels.evaluation.certification import Certificate
    from fewlabels.project import Project


@click.command("certify")
@options.project_argument
@click.option("--target", type=float, help="The share of right labels to prove or refute: 0.95.")
@click.option("--min-confidence", type=float, help="Cover only the rows at least this sure.")
@click.option("--predictions", metavar="COL", help="Certify this column, not our model's labels.")
@click.option("--confidence", metavar="COL", help="How sure those predictions are, from 0 to 1.")
@click.option("--restart", is_flag=True, help="Freeze anew, giving up any open certification.")
@click.option("--stop", is_flag=True, help="End it, so that batches train the model again.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, for programs.")
@options.dask_option
def certify_command(
    path: Path,
    target: float | None,
    min_confidence: float | None,
    predictions: str | None,
    confidence: str | None,
    restart: bool,
    stop: bool,
    as_json: bool,
) -> None:
    """Freeze the machine's labels, and bound the share of them that is right.

    Batches then hold the rows that check them. With no option, this only shows the bounds: they
    hold however often you look and whenever you stop. `goal --right` does all this for you.

    \b
    Example:
      fewlabels certify tickets.fl --target 0.95
      fewlabels next tickets.fl -n 50 -o checks.csv
      fewlabels add tickets.fl checks.csv
      fewlabels certify tickets.fl
    """
    from fewlabels.labels.target import target_named

    asked = target, min_confidence, predictions, confidence
    if stop and (restart or any(option is not None for option in asked)):
        raise click.UsageError("--stop goes with no other option but --json.")
    project = options.open_project(path)
    target_named(project.target).require("certification")
    if stop:
        certificate = project.stop_certifying()
    elif not restart and all(option is None for option in asked):
        if (latest := project.certificate) is None:
            none = "Nothing is being certified. To start, give --target 0.95; for none, --restart."
            click.echo("null" if as_json else none)
            return
        certificate = latest
    else:
        certificate = project.certify(
            target,
            min_confidence=min_confidence,
            predictions=None if predictions is None else _labels(project, predictions),
            confidence=None if confidence is None else _numbers(project, confidence),
            restart=restart,
        )
    if as_json:
        click.echo(json.dumps(asdict(certificate), indent=2))
        return
    click.echo(click.wrap_text(str(certificate)))
    if certificate.unmatched:
        click.echo(
            f"\nNo label or class so far is called {examples(certificate.unmatched, most=30)}. "
            "Such predictions count as wrong unless people use the same names; "
            "`fewlabels classes --rename` changes theirs."
        )
    click.echo(f"\n{_next_step(certificate, shlex.quote(str(path)))}")


def _labels(project: Project, name: str) -> pd.Series:
    import pandas as pd

    from fewlabels.labels.context import Context
    from fewlabels.labels.target import target_named

    target, column = target_named(project.target), project.column(name)
    labels = target.in_columns(column.to_frame(), Context(project.classes, in_file=True))
    given = pd.Series(map(target.given, labels.values()), list(labels), object, column.name)
    return given.reindex(column.index)


def _numbers(project: Project, name: str) -> pd.Series:
    """Confidences as numbers. A cell that is none stays as it is, for the error to quote."""
    import pandas as pd

    from fewlabels.features.columns.cells import texts

    column = project.column(name)
    distinct = texts(column.to_numpy(dtype=object))
    cells = distinct.values.to_pandas()
    # No confidence reaches a thousand, so a comma can only be the decimal mark.
    numbers = pd.to_numeric(cells.str.rstrip("% ").str.replace(",", "."), errors="coerce")
    numbers = numbers.mask(cells.str.endswith("%"), numbers / 100)
    read = numbers.astype(object).where(numbers.notna(), cells)
    return read.reindex(distinct.codes).rename(column.name)


def _next_step(certificate: Certificate, path: str) -> str:
    export = f"`fewlabels export {path} -o FILE` writes these labels."
    if not certificate.open:
        return "Batches train the model again. To certify a newer one, give --target again."
    back = f"`fewlabels certify {path} --stop` goes back to training."
    if certificate.verdict == "proved" and certificate.left_to_people:
        rest = options.plural(certificate.left_to_people, "row")
        return f"Batches now hold the {rest} left to people.\n{export}\n{back}"
    correct = certificate.correct
    if certificate.verdict == "proved" or correct.n + correct.unknown == certificate.rows:
        return f"{export}\n{back}"
    return (
        f"Label more rows as usual, with `fewlabels next {path}` and `add`, or with `label`.\n"
        f"`fewlabels certify {path}` then gives the new bounds, which hold whenever you stop.\n"
        f"{back}"
    )
