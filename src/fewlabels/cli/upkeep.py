"""The commands that keep a project up: `append`, `classes`, `disagreements` and `settle`."""

from collections import Counter
from pathlib import Path

import click

from fewlabels.cli import options


@click.command("append")
@options.project_argument
@click.argument("data", type=options.EXISTING)
@options.features_option
@options.reading_options
def append_command(path: Path, data: Path, features: Path | None, **reading: str | None) -> None:
    """Add rows to the pool. Labels and ids so far stay as they are.

    \b
    Example:
      fewlabels append tickets.fl march.csv
    """
    project = options.open_project(path)
    rows = project.append(
        options.read_rows(data, **reading), features=options.read_features(features)
    )
    click.echo(f"Added {options.plural(len(rows), 'row')}; the pool has {len(project.pool):,}.")
    if copies := int((project.pool.originals[rows] < rows[0]).sum()):
        click.echo(f"Exact copies of rows that the pool already had: {copies:,}.")


@click.command("classes")
@options.project_argument
@click.option("--add", "new", metavar="CLASS", multiple=True, help="Allow another class.")
@click.option(
    "--rename",
    metavar="OLD NEW",
    nargs=2,
    help="Rename a class. If NEW is a class already, the two are merged.",
)
def classes_command(path: Path, new: tuple[str, ...], rename: tuple[str, str] | None) -> None:
    """List the classes with their label counts; add, rename or merge them.

    \b
    Example:
      fewlabels classes tickets.fl --rename invoice billing
    """
    from fewlabels.labels.spelling import as_class

    project = options.open_project(path)
    if new:
        project.add_classes([as_class(name, project.classes) for name in new])
    if rename:
        old = as_class(rename[0], project.classes)
        others = [label for label in project.classes if label != old]
        project.rename_class(old, as_class(rename[1], others))
    counts = Counter(project.labels.values())
    for label in project.classes:
        click.echo(f"{counts[label]:>7,}  {label}")
    if not project.classes:
        click.echo("No classes yet.")


@click.command("disagreements")
@options.project_argument
def disagreements_command(path: Path) -> None:
    """List the rows that people labelled differently.

    The latest label counts until you run `fewlabels settle`.

    \b
    Example:
      fewlabels disagreements tickets.fl
    """
    project = options.open_project(path)
    found = project.disagreements()
    for id, votes in zip(project.ids(list(found)), found.values(), strict=True):
        told = "; ".join(f"{who or 'unnamed'} says {label}" for who, label in votes.items())
        click.echo(f"{id}: {told}")
    click.echo(f"{options.plural(len(found), 'disagreement')}.")


@click.command("settle")
@options.project_argument
@click.argument("row_id")
@click.argument("label")
@options.who_option
def settle_command(path: Path, row_id: str, label: str, who: str | None) -> None:
    """Give one row its final label, whatever it had before.

    \b
    Example:
      fewlabels settle tickets.fl T-1042 billing
    """
    from fewlabels.errors import unknown_name
    from fewlabels.labels.spelling import as_class

    project = options.open_project(path)
    classes = project.classes
    if (settled := as_class(label, classes)) not in classes:
        raise unknown_name("class", label, classes)
    project.settle(project.positions([row_id]), [settled], who=who)
    click.echo(f"Row {row_id} is {settled}.")
