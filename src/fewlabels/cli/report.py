"""The `report` command."""

from pathlib import Path

import click

from fewlabels.cli import options


@click.command("report")
@options.project_argument
@options.output_options
@options.dask_option
def report_command(path: Path, output: Path, force: bool) -> None:
    """Write one HTML page with every estimate, the learning curve and the method.

    The page needs no other file and no network. It shows the cells of rows with suspect labels.

    \b
    Example:
      fewlabels report tickets.fl -o report.html
    """
    from fewlabels.web.report import write_report

    options.check_output(output)
    write_report(options.open_project(path), output, force=force)
    click.echo(f"Wrote {output}.")
