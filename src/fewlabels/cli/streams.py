"""`fewlabels stream` and `fewlabels prune`."""

from __future__ import annotations

import gc
import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from fewlabels.cli import options
from fewlabels.cli.options import FILE, plural
from fewlabels.errors import InputError, NoLabelsError, examples

if TYPE_CHECKING:
    from fewlabels.stream.files.answers import Taken
    from fewlabels.stream.files.session import Session

_DATA = click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path)
_SHARE = click.FloatRange(0, 1, min_open=True)
_label = click.option("--label", metavar="COL", help="A table's column of labels.")
_seed = click.option("--seed", type=click.IntRange(0), help="Fixes the draws.  [default: 0]")


def _names(classes: str) -> list[str]:
    from fewlabels.labels.gaps import spelled

    return [name for name in map(spelled, options.listed(classes)) if name]


def _opened(data: Path) -> BinaryIO:
    return click.get_current_context().with_resource(click.open_file(data, "rb"))  # type: ignore[return-value]


def _check_outputs(outputs: list[Path], force: bool, *inputs: Path | None) -> None:
    from fewlabels.io.writing import check_target

    for output in outputs:
        options.check_output(output, *inputs)
        check_target(output, force=force)


def _load_compiled_code() -> None:
    """Numba makes so many lasting objects that collecting garbage among them slows the start."""
    gc.disable()
    try:
        import numpy as np

        from fewlabels.stream.engine import Engine
        from fewlabels.stream.settings import Settings

        Engine(Settings(), 1).run(np.zeros((1, 1)))
    finally:
        gc.freeze()
        gc.enable()


def _given(**settings: Any) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if value is not None}


@click.command("stream")
@click.argument("data", type=_DATA, required=False)
@_label
@click.option("--rate", type=_SHARE, help="The share of labels to buy.  [default: 0.1]")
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
@_seed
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
    _load_compiled_code()
    from fewlabels.stream.files.session import Session
    from fewlabels.stream.files.source import Source
    from fewlabels.stream.locking import locked

    if not data and (output or not state or not state.exists()):
        raise click.UsageError("Name the rows to read: a file, or - for a pipe.")
    if all_rows and not output:
        raise click.UsageError("--all-rows needs a file to write: -o FILE.")
    if output:
        if state and output.resolve() == state.resolve():
            raise click.UsageError("The output and the state must be two files.")
        _check_outputs([output], force, data, answers)
    if state and (data or answers):
        _check_outputs([state], True, data, answers)
        click.get_current_context().with_resource(locked(state))
    reading = options.pop_reading(settings)
    source = Source(_opened(data), **reading) if data else None
    session = Session(
        state,
        label=label,
        kinds=kinds | dict.fromkeys(ignore, "ignore"),
        classes=_names(classes),
        new_classes=new_classes,
        time_ordered=time_ordered,
        embedding=embedding,
        people_answer=bool(state and source and not (label or source.is_libsvm)),
        **_given(**settings),
    )
    if answers:
        # With two files, the reading options are about the rows.
        taken = session.answer(answers, **({} if data else reading))
        _report(taken, answers, as_json)
    if source:
        if not (source.is_libsvm or label or state or output):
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
    _summarise(session, as_json)


def _report(taken: Taken, path: Path, as_json: bool) -> None:
    lines = [*taken.notes, f"Took {plural(taken.learned, 'label')} from {path}."]
    if taken.new_classes:
        lines.append(f"New classes: {examples(taken.new_classes, most=20)}.")
    if taken.repeated:
        lines.append(f"Passed over {plural(taken.repeated, 'label')} taken before.")
    if taken.skipped:
        lines.append(
            f"Left {plural(taken.skipped, 'row')} marked 'skip' or '?' unlabelled. "
            "If that is a class, list it with --classes."
        )
    click.echo("\n".join(lines), err=as_json)
    if taken.changed:
        row, old, new = taken.changed[0]
        click.echo(
            f"Warning: {plural(len(taken.changed), 'correction')} not applied, as a stream cannot "
            f"unlearn a label. Row {row}, for one, stays {old!r} and does not become {new!r}.",
            err=True,
        )
    if taken.unawaited:
        click.echo(
            f"Warning: {plural(len(taken.unawaited), 'label')} not learned (row_id "
            f"{examples(taken.unawaited)}). Those rows were not wanted, have waited too long, or "
            "came with a label, which a stream cannot unlearn.",
            err=True,
        )


def _summarise(session: Session, as_json: bool) -> None:
    from fewlabels.stream import running

    assert session.live is not None
    engine, waiting = session.live.engine, len(session.live.waiting)
    rows, wanted, labeled = (engine.count(name) for name in ("seen", "asked", "answered"))
    accuracy, why_none = None, ""
    try:
        accuracy = session.accuracy()
    except (NoLabelsError, InputError) as error:
        why_none = str(error)
    shares = dict(sorted(running.prevalence(session.live).items())) if labeled else {}
    columns = session.features.columns if session.features else {}
    if as_json:
        summary = {"rows": rows, "wanted": wanted, "labeled": labeled, "pending": waiting}
        kinds = {name: column.kind for name, column in columns.items()}
        figures = {
            "model": engine.settings.model,
            "accuracy": accuracy,
            "prevalence": shares,
            "columns": kinds,
        }
        click.echo(json.dumps(summary | figures, default=asdict, indent=2))
        return
    for name, column in columns.items():
        if column.kind == "ignore" or "could also be" in column.reason:
            click.echo(f"Column {name!r}: {column.reason}.")
    click.echo(
        f"Saw {plural(rows, 'row')} and wanted {wanted:,} ({wanted / rows:.1%}): "
        f"{labeled:,} labelled, {waiting:,} waiting."
    )
    if accuracy:
        click.echo(f"Accuracy of {accuracy.describes}: {accuracy}")
    elif labeled:
        click.echo(why_none)
    for name, share in shares.items():
        click.echo(f"Share of {name!r}: {share}")
    if unknown := max((share.unknown for share in shares.values()), default=0):
        click.echo(f"The intervals allow for any label on {plural(unknown, 'row')} left blank.")


@click.command("prune")
@click.argument("data", type=click.Path(exists=True, allow_dash=True, path_type=Path))
@_label
@click.option("--share", type=_SHARE, default=0.1, show_default=True, help="The share to keep.")
@options.output_options
@options.expected_classes_option
@options.column_options
@click.option("--rule", help="Any sampling rule.  [default: variance]")
@_seed
@options.reading_options
@options.dask_option
def prune_command(
    data: Path,
    label: str | None,
    share: float,
    output: Path,
    force: bool,
    classes: str,
    ignore: tuple[str, ...],
    kinds: dict[str, str],
    rule: str | None,
    seed: int | None,
    **reading: str | None,
) -> None:
    """Keep the share of labelled rows that teaches most, with their weights.

    DATA is CSV, Parquet or libsvm text, - for a pipe, or a folder of Parquet files, which --dask
    can spread. A table gains the columns row_id, chance and sample_weight. For libsvm text, the
    weights go to a second file that ends in .weight.

    \b
    Example:
      fewlabels prune orders.parquet --label returned --share 0.05 -o small.parquet
    """
    _load_compiled_code()
    from fewlabels.labels.column import LabelColumn
    from fewlabels.stream.files.answers import check_no_answers
    from fewlabels.stream.files.pruning import Pruner
    from fewlabels.stream.files.source import Source
    from fewlabels.stream.settings import Settings

    labels = LabelColumn(label, _names(classes), closed=bool(classes))
    kinds |= dict.fromkeys(ignore, "ignore")
    pruner = Pruner(labels, kinds, **_given(share=share, rule=rule, seed=seed))
    source = None if data.is_dir() else Source(_opened(data), **reading)
    where: object = "the column sample_weight"
    _check_outputs([output], force, data)
    check_no_answers(output)
    if source and source.is_libsvm:
        where = weights = output.with_name(f"{output.name}.weight")
        _check_outputs([weights], force, data)
        pruner.write_libsvm(source, output, weights, force)
    elif label is None:
        raise InputError("Name the column of labels with --label.")
    elif source:
        pruner.write_table(source, output, force)
    elif output.resolve().is_relative_to(data.resolve()):
        raise InputError(f"{output} is inside the folder being read. Choose another place.")
    else:
        pruner.write_folder(data, output, force)
    click.echo(f"Kept {pruner.kept:,} of {plural(pruner.seen, 'row')} in {output}.")
    if pruner.unlabeled:
        click.echo(f"Left out {plural(pruner.unlabeled, 'row')} with no label.")
    use = "for any estimate"
    if rule and Settings(rule=rule, simulate=True).reads_label:
        use = "in training too"
    click.echo(f"They are harder than the rest, so use the weights in {where} {use}.")
