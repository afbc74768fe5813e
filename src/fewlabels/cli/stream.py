"""`fewlabels stream`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from fewlabels.cli import options
from fewlabels.cli import stream_options as shared
from fewlabels.cli.options import FILE
from fewlabels.cli.stream_summary import report_taken, summarise
from fewlabels.errors import InputError

_DATA = click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path)


@click.command("stream")
@click.argument("data", type=_DATA, required=False)
@shared.label_option
@click.option("--rate", type=shared.SHARE, help="The share of labels to buy.  [default: 0.1]")
@click.option(
    "--floor", type=shared.SHARE, help="Any row's least chance. More narrows the intervals."
)
@click.option("-o", "--output", type=FILE, help="Write the wanted rows here.")
@click.option("--all-rows", is_flag=True, help="Write every row, with the guess made for it.")
@click.option("--force", is_flag=True, help="Overwrite that file if it exists.")
@click.option("--state", type=FILE, help="Resume from this file if it exists, and save to it.")
@click.option("--answers", type=options.EXISTING, help="An earlier output with labels filled in.")
@click.option(
    "--new-class",
    "new_classes",
    metavar="CLASS",
    multiple=True,
    help="Confirm a class that looks like a slip. Repeatable.",
)
@options.expected_classes_option
@click.option("--time-ordered", is_flag=True, help="Long runs of one class are the real order.")
@options.column_options
@click.option(
    "--model",
    help="refitted needs fewer labels, and linear is far faster. By default, refitted where "
    "people answer: with --state and without --label.",
)
@options.embedding_option
@click.option("--rule", help="margin (default), or any other that does not read the label.")
@click.option("--loss", help="logistic (default), hinge, squared-hinge or smooth-hinge.")
@click.option("--step", help="auto (default), bayes, adagrad, constant or polyak.")
@click.option("--step-size", type=float, help="For steps other than bayes.  [default: 0.5]")
@shared.seed_option
@click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON.")
@options.reading_options
def stream_command(
    data: Path | None,
    label: str | None,
    output: Path | None,
    all_rows: bool,
    force: bool,
    state: Path | None,
    answers: Path | None,
    new_classes: tuple[str, ...],
    classes: str,
    time_ordered: bool,
    embedding: str | None,
    ignore: tuple[str, ...],
    kinds: dict[str, str],
    as_json: bool,
    **settings: Any,
) -> None:
    """Learn from rows that go by once, using the labels of only a share of them.

    DATA is CSV, Parquet or libsvm text, or - for a pipe. Only the wanted rows' labels are read.
    Where one is blank, the row waits in the state until --answers gives it.

    \b
    Example:
      fewlabels stream clicks.csv --label clicked --rate 0.05
      fewlabels stream monday.csv --state clicks.state -o wanted.csv
      fewlabels stream tuesday.csv --state clicks.state --answers wanted.csv -o next.csv
    """
    shared.load_compiled_code()
    from fewlabels.stream.files.session import Session
    from fewlabels.stream.files.source import Source

    if not data and (output or not state or not state.exists()):
        raise click.UsageError("Name the rows to read: a file, or - for a pipe.")
    if all_rows and not output:
        raise click.UsageError("--all-rows needs a file to write: -o FILE.")
    if output:
        if state and output.resolve() == state.resolve():
            raise click.UsageError("The output and the state must be two files.")
        shared.check_outputs([output], force, data, answers)
    if state and (data or answers):
        from fewlabels.stream.locking import locked

        shared.check_outputs([state], True, data, answers)
        click.get_current_context().with_resource(locked(state))
    reading = options.pop_reading(settings)
    source = Source(shared.opened(data), **reading) if data else None
    session = Session(
        state,
        label=label,
        kinds=kinds | dict.fromkeys(ignore, "ignore"),
        classes=shared.class_names(classes),
        new_classes=new_classes,
        time_ordered=time_ordered,
        embedding=embedding,
        people_answer=bool(state and source and not (label or source.is_libsvm)),
        **shared.given(**settings),
    )
    if answers:
        # With two files, the reading options are about the rows.
        taken = session.answer(answers, **({} if data else reading))
        report_taken(taken, answers, as_json)
    if source:
        if not (source.is_libsvm or session.label or output):
            raise InputError("Name the column of labels with --label, or list wanted rows with -o.")
        if output:
            from fewlabels.io.writing import write_table

            session.check_output(output, source)
            write_table(session.frames(source, every_row=all_rows), output, force=force)
        else:
            for _ in session.run(source, keep_cells=False):
                pass
        if state:
            session.save()
    summarise(session, as_json)
