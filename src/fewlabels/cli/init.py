"""`fewlabels init`."""

from __future__ import annotations

import re
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fewlabels.cli import options
from fewlabels.cli.rows import answer_options, data_options, read_data
from fewlabels.errors import FewLabelsError

if TYPE_CHECKING:
    from fewlabels.project import Project

_MOST_LINES = 40


@click.command("init")
@options.project_argument
@click.argument("data", type=options.EXISTING)
@click.option(
    "--target",
    type=click.Choice(["class", "tags", "number"], case_sensitive=False),
    default="class",
    show_default=True,
    help="What each row has: one class, any number of tags, or a number.",
)
@click.option("--id", metavar="COL", help="The column of row ids. Without it, rows count from 0.")
@click.option(
    "--label",
    metavar="COL",
    multiple=True,
    help="A column of labels that people have already given. Tags may have a column each: "
    "A,B or 'topic *'.",
)
@click.option("--random-sample", is_flag=True, help="Those labelled rows were drawn at random.")
@click.option(
    "--guess",
    "guesses",
    metavar="COL",
    multiple=True,
    help="A column of a machine's labels, to learn from and never to show. Repeatable.",
)
@click.option(
    "--guess-confidence", metavar="COL", multiple=True, help="How sure each --guess is, in order."
)
@click.option("--find", metavar="CLASS", help="Screen for this class: sets that goal, by words.")
@click.option("--recall", type=float, help="With --find: the share to find.  [default: 0.95]")
@click.option("--about", metavar="TEXT", help="With --find: a sentence on what is wanted.")
@click.option("--classes", metavar="A,B", help="The only classes or tags allowed.")
@answer_options
@options.column_options
@options.embedding_option
@click.option("--strategy", default="auto", show_default=True, help="How rows are picked.")
@click.option("--debias", help="Draw by score and train with importance weights, such as 'zhan'.")
@click.option(
    "--audit",
    type=click.FloatRange(0, 1),
    help="The share of each batch drawn at random, to estimate accuracy.  "
    "[default: a fifth, and more as learning levels off]",
)
@click.option(
    "--seed", type=click.IntRange(0), default=0, show_default=True, help="Fixes the draws."
)
@data_options
@options.dask_option
def init_command(
    path: Path,
    data: Path,
    classes: str | None,
    ignore: tuple[str, ...],
    label: tuple[str, ...],
    **given: Any,
) -> None:
    """Make a project from a table, and say how each column was read.

    DATA is a file such as CSV, Excel, Parquet, JSON Lines or RIS, which is copied into the
    project; or a folder of Parquet files or of pictures, which stays where it is.

    \b
    Example:
      fewlabels init tickets.fl tickets.csv --id ticket --classes billing,bug,other
    """
    from fewlabels.project import Project
    from fewlabels.project.creation import check_free

    check_free(path)
    goal = {name: given.pop(name) for name in ("find", "recall", "about")}
    if goal["find"] is None and any(value is not None for value in goal.values()):
        raise click.UsageError("--recall and --about go with --find.")
    if classes is not None and re.fullmatch(r"[^,]+[;|，、][^,]+", classes):
        raise click.UsageError("--classes takes commas between the classes: A,B.")
    rows = read_data(data, given)
    columns = () if isinstance(rows, Path) else rows.columns
    if given["embedding"] is None and goal["find"] is not None:
        given["embedding"] = "tfidf"  # Screening ranks by words, so nobody waits for a model.
    with Project.create(
        path,
        rows,
        classes=None if classes is None else options.listed(classes),
        label=options.listed_columns(label, columns),
        ignore=options.listed_columns(ignore, columns),
        **{name: value for name, value in given.items() if value is not None},
    ) as project:
        if goal["find"] is not None:
            _set_goal(project, **goal)
        _describe(project, given["features"])
    name = shlex.quote(str(path))
    if given["guesses"] and goal["find"] is None and given["target"] != "number":
        click.echo(f"To label until the export is proved right: fewlabels goal {name} --right 0.95")
    click.echo(f"Next: fewlabels next {name} -n 20 -o batch.csv")


def _set_goal(project: Project, find: str, **more: Any) -> None:
    from fewlabels.labels.spelling import as_class

    notes = project.notes
    try:
        goal = project.set_goal(find=as_class(find, project.classes), **more)
    except FewLabelsError:
        # The project was made a moment ago, and would be in the way of the corrected command.
        project.close()
        project.path.unlink()
        raise
    project.notes = [*notes, *project.notes, goal.text]


def _describe(project: Project, vectors: Any) -> None:
    columns = project.columns
    found = {column.name: (column.kind, column.reason) for column in columns}
    names = list(found)
    many = len(names) > _MOST_LINES
    by_reading: dict[Any, list[str]] = {}
    for name in names:
        kind, reason = found[name]
        # A wide table is told by kind; only the columns left out keep their reasons.
        key = (kind, reason * (kind == "ignore")) if many else (kind, reason, name)
        by_reading.setdefault(key, []).append(name)
    width = 0 if many else min(30, max(map(len, names)))
    for (kind, reason, *_), group in by_reading.items():
        line = f"{kind}: {', '.join(group)}" if many else f"{group[0]:<{width}}  {kind:<8}"
        click.echo(f"  {line}  {reason}".rstrip())
    if vectors is not None:
        click.echo(f"  and {options.plural(vectors.shape[1], 'feature')} from the .npy file")
    click.echo(
        "To overrule, init again with --ignore COL or "
        "--kind COL=number|category|date|text|picture|vector."
    )
    for note in project.notes:
        click.echo(note)
    if project.labels:
        click.echo(_summary(project))
    labels = options.plural(len(project.labels), "label")
    click.echo(
        f"Made {project.path} with {options.plural(project.counts.rows, 'row')} and {labels}."
    )


def _summary(project: Project) -> str:
    """The labels as they were read, so that a misreading shows."""
    labels = project.labels.values()
    if project.target == "number":
        low, high, unit = min(labels), max(labels), project.unit or ""
        return f"The labels run from {low:,.10g} to {f'{high:,.10g} {unit}'.strip()}."
    counts = +project.class_counts()
    listed = [f"{label!r} {count:,}" for label, count in counts.most_common(_MOST_LINES)]
    text = ", ".join(listed + ["..."] * (len(counts) > len(listed)))
    if project.target == "tags":
        return f"Labels by tag: {text}; with no tag {sum(not tags for tags in labels):,}."
    return f"Labels by class: {text}."
