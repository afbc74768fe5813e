"""`fewlabels next` and `fewlabels add`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fewlabels.cli import options
from fewlabels.cli.rows import answer_options, tag_columns_option

if TYPE_CHECKING:
    from fewlabels.project import Project

_HINTS = {"class": "", "tags": " with tags such as a;b, or (none)", "number": " with numbers"}

new_class_option = click.option(
    "--new-class",
    "--new-tag",
    "new_classes",
    metavar="CLASS",
    multiple=True,
    help="Confirm a class or tag that looks like a slip, or was not declared. Repeatable.",
)


@click.command("next")
@options.project_argument
@click.option("-n", type=click.IntRange(1), default=20, show_default=True, help="How many rows.")
@options.output_options
@click.option("--find", metavar="CLASS", help="Look for rows of this class, as in screening.")
@click.option("--audit-only", is_flag=True, help="Spend the batch on narrowing the estimates.")
@click.option(
    "--review",
    is_flag=True,
    help="Give labelled rows that look wrong a second look; with --find, those that may have a "
    "tag that came after them.",
)
@tag_columns_option
@options.dask_option
def next_command(
    path: Path,
    n: int,
    output: Path,
    force: bool,
    find: str | None,
    audit_only: bool,
    review: bool,
    tag_columns: Any,
) -> None:
    """Write the next rows to label. Rows that still wait for an answer come first.

    The file's ending picks its format: .csv, .tsv, .xlsx with a drop-down of the classes,
    .parquet, .jsonl, or .json for Label Studio's tasks, with their labelling config beside them.

    \b
    Example:
      fewlabels next tickets.fl -n 20 -o batch.csv
    """
    from fewlabels.labels.spelling import as_class
    from fewlabels.project.batches import check_batch_path, column_tags, config_path
    from fewlabels.project.handouts import FILES

    if review and audit_only:
        raise click.UsageError("--review does not go with --audit-only.")
    config, project = config_path(output), options.open_project(path)
    for target in filter(None, (output, config)):
        project.check_output(target)
    check_batch_path(project, output, tag_columns, force=force)
    waiting = set(project.pending.tolist())
    wanted = None if find is None else as_class(find, project.classes)
    if review and wanted is not None:
        rows, tag_columns = project.ask(n, review=True, find=wanted).tolist(), [wanted]
    elif review:
        project.ask(n, review=True)
        rows = project.handouts.take(FILES, n, besides=waiting)
    else:
        rows = project.handouts.ask(FILES, n, find=wanted, audit_only=audit_only)
    if wanted is not None and not review and not project.class_counts()[wanted]:
        click.echo(f"No row is labelled {wanted!r} yet, so this batch is chosen as usual.")
    if not rows:
        _say_why_none(project, audit_only, review, wanted)
        return
    project.write_batch(rows, output, tag_columns=tag_columns, force=force)
    click.echo(f"Wrote {options.plural(len(rows), 'row')} to {output}.")
    if again := len(waiting.intersection(rows)):
        click.echo(f"Asked before and still without an answer: {again:,}.")
    if config:
        click.echo(
            f"In Label Studio, use {config} as the labelling config, import the rows, and "
            "export JSON." + " Each row needs all its tags again." * (review and wanted is not None)
        )
    elif output.suffix.lower() == ".ris":
        click.echo(
            "Screen it in ASReview, or give records the keyword fewlabels:CLASS; then export it "
            "as RIS with its notes."
        )
    elif review and wanted is not None:
        click.echo(f"In the column label:{wanted}, write 1 or 0. The rows' other tags stay.")
    elif column_tags(project, tag_columns):
        click.echo("Mark the tags that apply with 1 or x. If none does, write (none) under label.")
    else:
        click.echo(f"Fill in its label column{_HINTS[project.target]}; ? skips a row.")


def _say_why_none(project: Project, audit_only: bool, review: bool, wanted: Any) -> None:
    from fewlabels.cli.goal import show_goal

    if review and wanted is not None:
        click.echo(f"Every labelled row has been judged for {wanted!r}.")
    elif review:
        click.echo("No label looks wrong.")
    elif held := project.counts.pending:
        click.echo(f"All that is left is open on a labelling page: {options.plural(held, 'row')}.")
    elif audit_only:
        click.echo("No audit rows are left; leave out --audit-only.")
    elif goal := project.goal:
        show_goal(goal, project.path)
    else:
        click.echo("The pool is finished: every row is labelled or skipped.")


@click.command("add")
@options.project_argument
@click.argument("file", type=options.EXISTING)
@options.who_option
@new_class_option
@answer_options
@options.reading_options
def add_command(
    path: Path, file: Path, who: str | None, new_classes: tuple[str, ...], **reading: Any
) -> None:
    """Take the labels of a filled batch or of Label Studio's or doccano's export, all or none.

    A blank label leaves its row waiting, and ? skips it. Adding a file again changes nothing,
    unless you have changed the file.

    \b
    Example:
      fewlabels add tickets.fl batch.csv
    """
    from fewlabels.errors import examples

    project = options.open_project(path)
    added = project.add_batch(file, who=who, new_classes=new_classes, **reading)
    counts = {
        "Corrected": added.corrections,
        "Skipped": added.skips,
        "Already there": added.known,
        "Still waiting for an answer": project.counts.pending,
    }
    lines = [*added.notes, f"Added {options.plural(added.labels, 'label')}."]
    lines += [f"{what}: {count:,}." for what, count in counts.items() if count]
    if added.new_classes:
        kind = "tags" if project.target == "tags" else "classes"
        lines.append(f"New {kind}: {examples(added.new_classes, most=20)}.")
    if added.overruled:
        lines.append(
            f"Changed since this file was first added, and left so: rows "
            f"{examples(project.ids(added.overruled))}. `fewlabels settle` sets a label."
        )
    if added.withdrawn:
        lines.append(
            f"Passed over, since they are withdrawn: rows {examples(project.ids(added.withdrawn))}."
        )
    if added.disputed:
        lines.append(
            f"People disagree on rows {examples(project.ids(added.disputed))}; the latest label "
            "counts. See `fewlabels disagreements`."
        )
    click.echo("\n".join(lines))
