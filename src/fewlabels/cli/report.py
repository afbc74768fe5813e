"""The `report` command."""

from pathlib import Path

import click

from fewlabels.cli import options


@click.command("report")
@options.project_argument
@options.output_options
@options.dask_option
def report_command(path: Path, output: Path, force: bool) -> None:
    """Write one HTML page with the goal, every estimate, the weak classes and the method.

    The page needs no other file and no network. It shows the cells of rows with suspect labels.

    \b
    Example:
      fewlabels report tickets.fl -o report.html
    """
    from fewlabels.web.report import write_report

    project = options.open_project(path)
    project.check_output(output)
    write_report(project, output, force=force)
    click.echo(f"Wrote {output}.")
