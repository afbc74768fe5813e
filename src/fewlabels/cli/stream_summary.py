"""What `fewlabels stream` prints."""

from __future__ import annotations

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from fewlabels.cli.options import plural
from fewlabels.errors import InputError, NoLabelsError, examples

if TYPE_CHECKING:
    from fewlabels.stream.files.answers import Taken
    from fewlabels.stream.files.session import Session


def report_taken(taken: Taken, path: Path, as_json: bool) -> None:
    """Say what became of a file's labels."""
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


def summarise(session: Session, as_json: bool) -> None:
    """Print the counts and the running figures."""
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
        is_doubtful = column.lenient or "could also be" in column.reason
        if column.kind == "ignore" or is_doubtful or "chosen" in column.encoding:
            click.echo(f"Column {name!r}: {column.reason}.")
    click.echo(
        f"Saw {plural(rows, 'row')} and wanted {wanted:,} ({wanted / rows:.1%}): "
        f"{labeled:,} labelled, {waiting:,} waiting."
    )
    if accuracy:
        click.echo(f"Accuracy of {accuracy.describes}: {accuracy.phrase}")
    elif labeled:
        click.echo(why_none)
    for name, share in shares.items():
        click.echo(f"Share of {name!r}: {share.phrase}")
    if unknown := max((share.unknown for share in shares.values()), default=0):
        click.echo(f"The intervals allow for any label on {plural(unknown, 'row')} left blank.")
