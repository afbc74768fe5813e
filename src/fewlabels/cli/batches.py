"""`fewlabels next` and `fewlabels add`."""

from pathlib import Path

import click

from fewlabels.cli import options


@click.command("next")
@options.project_argument
@click.option("-n", type=click.IntRange(1), default=20, show_default=True, help="How many rows.")
@options.output_options
@click.option("--find", metavar="CLASS", help="Look for rows of this class, as in screening.")
@click.option("--audit-only", is_flag=True, help="Spend the batch on narrowing the estimates.")
@options.dask_option
def next_command(
    path: Path, n: int, output: Path, force: bool, find: str | None, audit_only: bool
) -> None:
    """Write the next rows to label. Rows that still wait for an answer come first.

    \b
    Example:
      fewlabels next tickets.fl -n 20 -o batch.csv
    """
    from fewlabels.project.batches import write_batch

    options.check_output(output)
    project = options.open_project(path)
    rows = project.ask(n, find=find, audit_only=audit_only)
    if not len(rows):
        click.echo("The pool is finished: every row is labelled or skipped.")
        return
    write_batch(project, rows, output, force=force)
    click.echo(f"Wrote {options.plural(len(rows), 'row')} to {output}. Fill in its label column.")


@click.command("add")
@options.project_argument
@click.argument("file", type=options.EXISTING)
@options.who_option
def add_command(path: Path, file: Path, who: str | None) -> None:
    """Take the labels of a filled batch, all or none.

    \b
    Example:
      fewlabels add tickets.fl batch.csv
    """
    from fewlabels.project.batches import add_batch

    count = add_batch(options.open_project(path), file, who=who)
    click.echo(f"Added {options.plural(count, 'label')}.")
