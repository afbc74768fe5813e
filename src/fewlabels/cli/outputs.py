"""The commands that write results: `export`, `predict`, `export-model` and `history`."""

from pathlib import Path

import click

from fewlabels.cli import options


@click.command("export")
@options.project_argument
@options.output_options
@click.option(
    "--certified/--latest",
    default=None,
    help="Whose labels fill the unlabelled rows: the certified model's, or the newest model's.",
)
@options.dask_option
def export_command(path: Path, output: Path, force: bool, certified: bool | None) -> None:
    """Write every row with a label: a person's where there is one, else the model's.

    Rows keep their order and their columns, and gain row_id, label, source and confidence.

    \b
    Example:
      fewlabels export tickets.fl -o labelled.csv
    """
    options.check_output(output)
    project = options.open_project(path)
    with project.snapshot():
        note, counts = project.export(output, certified=certified, force=force), project.counts
    rows, told = options.plural(counts.rows, "row"), counts.labeled
    click.echo(f"Wrote {rows} to {output}; people labelled {told:,} of them. {note}")


@click.command("predict")
@options.project_argument
@click.argument("data", type=options.EXISTING)
@options.output_options
@click.option("--certified", is_flag=True, help="Use the certified model, not the newest.")
@options.features_option
@options.reading_options
@options.dask_option
def predict_command(
    path: Path,
    data: Path,
    output: Path,
    force: bool,
    certified: bool,
    features: Path | None,
    **reading: str | None,
) -> None:
    """Write new rows with a label and a confidence.

    DATA is a table with the project's columns in any order, or a folder of Parquet files.

    \b
    Example:
      fewlabels predict tickets.fl new_tickets.csv -o predicted.csv
    """
    options.check_output(output, data, features)
    project = options.open_project(path, output=output)
    rows = data if data.is_dir() else options.read_rows(data, **reading)
    vectors = options.read_features(features)
    project.export_predictions(rows, output, certified=certified, features=vectors, force=force)
    click.echo(f"Wrote the predictions to {output}.")


@click.command("export-model")
@options.project_argument
@options.output_options
def export_model_command(path: Path, output: Path, force: bool) -> None:
    """Save the model as a scikit-learn pipeline that takes raw rows.

    Open it in Python with fewlabels.load_model(FILE).

    \b
    Example:
      fewlabels export-model tickets.fl -o model.skops
    """
    options.check_output(output)
    options.open_project(path).export_model(output, force=force)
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

    options.check_output(output)
    frame = options.open_project(path, output=output).history()
    write_table(frame, output, force=force)
    click.echo(f"Wrote {options.plural(len(frame), 'event')} to {output}.")
