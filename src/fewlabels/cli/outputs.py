"""The commands that write results: `export`, `predict`, `export-model` and `history`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fewlabels.cli import options
from fewlabels.cli.rows import data_options, read_data, tag_columns_option

if TYPE_CHECKING:
    from fewlabels.project import Project

_verbatim_option = click.option(
    "--verbatim",
    is_flag=True,
    help="Write texts unchanged to CSV, even those that a spreadsheet would run as a formula.",
)
_threshold_options = options.together(
    click.option("--costly", metavar="CLASS", help="Give this class from a threshold of its own."),
    click.option("--precision", type=float, help="The precision that --costly should have: 0.9."),
    click.option("--recall", type=float, help="Or the recall that it should have."),
)


def _set_threshold(project: Project, how: dict[str, Any]) -> None:
    """Replace the options of a threshold with the threshold."""
    from fewlabels.labels.spelling import as_class

    costly, wanted = how.pop("costly"), {name: how.pop(name) for name in ("precision", "recall")}
    if costly is not None:
        how["threshold"] = project.threshold(as_class(costly, project.classes), **wanted)
    elif any(value is not None for value in wanted.values()):
        raise click.UsageError("Name the class with --costly.")


@click.command("export")
@options.project_argument
@options.output_options
@click.option(
    "--certified/--latest",
    default=None,
    help="Whose labels fill the unlabelled rows: the certified model's, or the newest model's.",
)
@click.option("--people-only", is_flag=True, help="Write only the rows that people labelled.")
@tag_columns_option
@_threshold_options
@_verbatim_option
@options.dask_option
def export_command(path: Path, output: Path, people_only: bool, **how: Any) -> None:
    """Write every row with a label: a person's where there is one, else the model's.

    Rows keep their order and their columns, and gain row_id, label, source and confidence.
    For a number, label_low and label_high stand in the place of confidence.

    \b
    Example:
      fewlabels export tickets.fl -o labelled.csv
    """
    project = options.open_project(path)
    with project.snapshot():
        _set_threshold(project, how)
        note, counts = project.export(output, people_only=people_only, **how), project.counts
    rows = options.plural(counts.labeled if people_only else counts.rows, "row")
    click.echo(f"Wrote {rows} to {output}; people labelled {counts.labeled:,} of them. {note}")
    if counts.withdrawn:
        click.echo(f"Withdrawn, and left out: {counts.withdrawn:,}.")


@click.command("predict")
@options.project_argument
@click.argument("data", type=options.EXISTING)
@options.output_options
@click.option("--certified", is_flag=True, help="Use the certified model, not the newest.")
@click.option(
    "--accuracy",
    type=float,
    help="Mark each row 'accept' or 'review', so that this share of the accepted is right: 0.95.",
)
@tag_columns_option
@_threshold_options
@_verbatim_option
@data_options
@options.dask_option
def predict_command(path: Path, data: Path, output: Path, **how: Any) -> None:
    """Write new rows with a label and a confidence, or a number and its 90% interval.

    DATA is a table with the project's columns in any order, or a folder of Parquet files
    or of pictures.

    \b
    Example:
      fewlabels predict tickets.fl new_tickets.csv -o predicted.csv
    """
    options.check_output(output, data, how["features"])
    project, rows = options.open_project(path), read_data(data, how)
    _set_threshold(project, how)
    note = project.export_predictions(rows, output, **how)
    click.echo(f"Wrote the predictions to {output}. {note}".rstrip())


@click.command("export-model")
@options.project_argument
@options.output_options
@click.option("--certified", is_flag=True, help="Save the certified model, not the newest.")
def export_model_command(path: Path, output: Path, force: bool, certified: bool) -> None:
    """Save the model, as data with no pickle.

    In Python, fewlabels.load_model(FILE) makes it a scikit-learn pipeline that takes raw rows.

    \b
    Example:
      fewlabels export-model tickets.fl -o tickets.model
    """
    options.open_project(path).export_model(output, certified=certified, force=force)
    click.echo(f"Wrote the model to {output}.")


@click.command("history")
@options.project_argument
@options.output_options
def history_command(path: Path, output: Path, force: bool) -> None:
    """Write every draw, label and correction, with who and when.

    It shows which rows are audit rows, so keep it from whoever is labelling.

    \b
    Example:
      fewlabels history tickets.fl -o history.csv
    """
    from fewlabels.io.writing import write_table

    project = options.open_project(path)
    project.check_output(output)
    frame = project.history()
    write_table(frame, output, force=force)
    click.echo(f"Wrote {options.plural(len(frame), 'event')} to {output}.")
