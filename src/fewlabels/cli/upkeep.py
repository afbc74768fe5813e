"""The commands that keep a project up: its rows, its classes and its disagreements."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from fewlabels.cli import options
from fewlabels.cli.batches import new_class_option
from fewlabels.cli.rows import answer_options, data_options, read_data
from fewlabels.cli.status import show_late_tags

_row_arguments = options.together(
    options.project_argument,
    click.argument("ids", metavar="[ROW_ID]...", nargs=-1),
    click.option(
        "--from", "file", type=options.EXISTING, help="A list of ids, or a table with them."
    ),
)


@click.command("append")
@options.project_argument
@click.argument("data", type=options.EXISTING)
@click.option(
    "--label", metavar="COL", multiple=True, help="The labels' column, if not that of init."
)
@options.who_option
@new_class_option
@click.option("--keep-copies", is_flag=True, help="Also add rows whose cells equal a known row's.")
@answer_options
@data_options
def append_command(path: Path, data: Path, label: tuple[str, ...], **how: Any) -> None:
    """Add rows to the pool, with any labels. Rows that the project has are passed over.

    The file may have more columns than the pool, or fewer. The old rows stay as they were read.

    \b
    Example:
      fewlabels append tickets.fl march.csv
    """
    project = options.open_project(path)
    new = read_data(data, how)
    labels = options.listed_columns(label, getattr(new, "columns", ()))
    rows = project.append(new, label=labels, **how)
    added = f"Added {options.plural(len(rows), 'row')}; the pool has {project.counts.rows:,}."
    click.echo("\n".join([added, *project.notes]))


@click.command("withdraw")
@_row_arguments
def withdraw_command(path: Path, ids: tuple[str, ...], file: Path | None) -> None:
    """Take rows out of batches, training, figures and exports. `restore` puts them back.

    \b
    Example:
      fewlabels withdraw tickets.fl T-1042 T-1043
    """
    project = options.open_project(path)
    before = project.counts.rows
    project.withdraw(project.positions(_ids(ids, file, project.id_column)))
    now = project.counts.rows
    click.echo(f"Withdrew {options.plural(before - now, 'row')}; the pool has {now:,}.")


@click.command("restore")
@_row_arguments
@click.option("--all", "every", is_flag=True, help="Every withdrawn row.")
def restore_command(path: Path, ids: tuple[str, ...], file: Path | None, every: bool) -> None:
    """Put withdrawn rows back, with the labels that they had.

    \b
    Example:
      fewlabels restore tickets.fl T-1042
    """
    project = options.open_project(path)
    before = project.counts.rows
    project.restore(
        project.withdrawn if every else project.positions(_ids(ids, file, project.id_column))
    )
    now = project.counts.rows
    click.echo(f"Restored {options.plural(now - before, 'row')}; the pool has {now:,}.")


def _ids(ids: tuple[str, ...], file: Path | None, id_column: str | None) -> list[str]:
    """The ids that were typed, and those in the file's `row_id` or id column."""
    from fewlabels.errors import InputError
    from fewlabels.io.names import column_named, find_column, plain
    from fewlabels.io.reading import read_table

    if file is None:
        if not ids:
            raise click.UsageError("Give the rows' ids, or a table of them with --from.")
        return list(ids)
    with suppress(InputError):  # A bare list of ids needs no header.
        lines = read_table(file, header_lines=0).frame
        if lines.shape[1] == 1 and plain(lines.iat[0, 0]) not in map(plain, ["row_id", id_column]):
            return [*ids, *lines.iloc[:, 0].str.strip()]
    frame = options.read_rows(file)
    name = find_column("row_id", frame.columns) or column_named(
        id_column or "row_id", frame.columns
    )
    return [*ids, *frame[name].dropna().astype(str).str.strip().loc[lambda cells: cells != ""]]


@click.command("duplicates")
@options.project_argument
@click.option("--merge", is_flag=True, help="First look for records of the same paper.")
def duplicates_command(path: Path, merge: bool) -> None:
    """List the records that were merged into an earlier record of the same paper.

    Reference files, and projects whose goal is to find a class, are merged without being asked.

    \b
    Example:
      fewlabels duplicates papers.fl
    """
    project = options.open_project(path)
    if merge:
        project.merge_duplicates()
    merges = project.merges
    rows = [row for found in merges for row in (found.row, found.kept)]
    ids, table = project.ids(rows), project.table(rows)
    titles = table.filter(regex="(?i)title").iloc[:, :1].astype(str).to_numpy().tolist()
    for at, found in enumerate(merges):
        click.echo(f"{ids[2 * at]} is {ids[2 * at + 1]}, by {found.by}")
        for title in titles[2 * at] + titles[2 * at + 1]:
            click.echo(f"    {title}")
    click.echo(f"{options.plural(len(merges), 'duplicate')} merged.")
    if merges:
        click.echo("`fewlabels restore PROJECT ROW_ID` undoes a merge.")


@click.command("classes")
@options.project_argument
@click.option("--add", "new", metavar="CLASS", multiple=True, help="Allow another class.")
@click.option(
    "--rename",
    metavar="OLD NEW",
    nargs=2,
    help="Rename a class. If NEW is a class already, the two are merged.",
)
@click.option("--remove", metavar="CLASS", multiple=True, help="Remove a class that no row has.")
@click.option(
    "--describe",
    metavar="CLASS TEXT",
    nargs=2,
    multiple=True,
    help="Say what a class means. Labellers see it, and on texts the model learns from it.",
)
def classes_command(
    path: Path,
    new: tuple[str, ...],
    rename: tuple[str, str] | None,
    remove: tuple[str, ...],
    describe: tuple[tuple[str, str], ...],
) -> None:
    """List the classes or tags with their label counts; add, rename, merge, describe or remove.

    \b
    Example:
      fewlabels classes tickets.fl --rename invoice billing
    """
    from fewlabels.labels.spelling import as_class
    from fewlabels.project.class_list import late_tags

    project = options.open_project(path)
    project.class_counts()  # A number has none, and is refused.
    if new:
        project.add_classes([as_class(name, project.classes) for name in new])
    if rename:
        old = as_class(rename[0], project.classes)
        others = [label for label in project.classes if label != old]
        project.rename_class(old, as_class(rename[1], others))
    for name in remove:
        project.remove_class(as_class(name, project.classes))
    for name, text in describe:
        project.describe_class(as_class(name, project.classes), text)
    meanings = {label: f": {text}" for label, text in project.descriptions.items()}
    unknown = late_tags(project)
    for label, count in project.class_counts().items():
        late = f"  (unknown on {options.plural(unknown[label], 'earlier row')})"
        click.echo(f"{count:>7,}  {label}{meanings.get(label, '')}{late * (label in unknown)}")
    if not project.classes:
        click.echo(f"No {'tags' if project.target == 'tags' else 'classes'} yet.")
    show_late_tags(project)


@click.command("disagreements")
@options.project_argument
def disagreements_command(path: Path) -> None:
    """List the rows that people labelled differently.

    Any two different numbers disagree. The order and letter case of tags do not matter.
    The latest label counts until you run `fewlabels settle`.

    \b
    Example:
      fewlabels disagreements tickets.fl
    """
    project = options.open_project(path)
    found = project.disagreements()
    for id, votes in zip(project.ids(list(found)), found.values(), strict=True):
        told = "; ".join(
            f"{who or 'unnamed'} says {project.label_text(label)}" for who, label in votes.items()
        )
        click.echo(f"{id}: {told}")
    click.echo(f"{options.plural(len(found), 'disagreement')}.")


@click.command("settle", context_settings={"ignore_unknown_options": True})  # Such as -3.5.
@options.project_argument
@click.argument("row_id")
@click.argument("label")
@options.who_option
def settle_command(path: Path, row_id: str, label: str, who: str | None) -> None:
    """Give one row its final label, whatever it had before. Tags are written 'a;b' or '(none)'.

    \b
    Example:
      fewlabels settle tickets.fl T-1042 billing
    """
    project = options.open_project(path)
    [row] = project.positions([row_id])
    project.settle([row], [project.known_label(label)], who=who)
    click.echo(f"Row {row_id} is {project.label_text(project.labels[row])}.")
