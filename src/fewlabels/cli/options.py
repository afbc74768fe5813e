"""Arguments and options that several commands share."""

from __future__ import annotations

import csv
import json
from collections.abc import Callable, Container, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fewlabels.errors import InputError
from fewlabels.io.options import Reading

if TYPE_CHECKING:
    import pandas as pd

    from fewlabels.project import Project

Decorator = Callable[[Any], Any]
FILE = click.Path(dir_okay=False, path_type=Path)
_COUNT = click.IntRange(0)
EXISTING = click.Path(exists=True, path_type=Path)


def together(*decorators: Decorator) -> Decorator:
    def decorate(function: Any) -> Any:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def _start_cluster(context: click.Context, _: click.Parameter, where: str | None) -> None:
    if where is not None:
        from fewlabels._parallel import cluster

        context.with_resource(cluster(where))


def _kinds(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    if unfit := [pair for pair in pairs if "=" not in pair]:
        raise click.BadParameter(f"write COLUMN=KIND, not {unfit[0]!r}.")
    return {name: kind.strip().lower() for name, _, kind in (p.rpartition("=") for p in pairs)}


project_argument = click.argument("path", metavar="PROJECT", type=FILE)
output_options = together(
    click.option("-o", "--output", type=FILE, required=True, help="The file to write."),
    click.option("--force", is_flag=True, help="Overwrite that file if it exists."),
)
reading_options = together(
    click.option("--encoding", help="The file's encoding, if it is misread: utf-8, cp1252, ..."),
    click.option("--separator", help="The character between cells; or tab, space or none."),
    click.option("--sheet", help="The sheet of a workbook, or the list in a JSON object, to read."),
    click.option(
        "--skip-lines", type=_COUNT, metavar="N", help="How many lines precede the header."
    ),
    click.option("--header-lines", type=_COUNT, metavar="N", help="How many lines the header has."),
    click.option(
        "--no-header",
        "header_lines",
        type=int,
        flag_value=0,
        default=None,
        help="The first line is a row.",
    ),
    click.option(
        "--keep-last/--drop-last", default=None, help="Whether the last line is a row or a total."
    ),
)
column_options = together(
    click.option("--ignore", metavar="COL", multiple=True, help="Do not learn from this column."),
    click.option(
        "--kind",
        "kinds",
        metavar="COL=KIND",
        multiple=True,
        callback=_kinds,
        help="Read a column as number, category, date or text.",
    ),
)
embedding_option = click.option(
    "--embedding", help="For prose: a model's name or folder, or 'tfidf' to stay offline."
)
expected_classes_option = click.option(
    "--classes", metavar="A,B", default="", help="Classes to expect. NA is one only if listed."
)
features_option = click.option(
    "--features", type=EXISTING, help="A .npy file of your own numbers, one line for each row."
)
who_option = click.option("--who", help="Who gave these labels; it goes into the history.")
dask_option = click.option(
    "--dask",
    metavar="ADDRESS",
    callback=_start_cluster,
    expose_value=False,
    help="Work on a Dask cluster: a scheduler's address, or 'local' to start one here.",
)


def listed(text: str) -> list[str]:
    """The names between commas. One that holds a comma stands in double quotes.

    >>> listed('spam, "ham, cured",')
    ['spam', 'ham, cured']
    """
    names = next(csv.reader([text], skipinitialspace=True))
    return [name.strip() for name in names if name.strip()]


def listed_columns(texts: Iterable[str], columns: Container[str]) -> list[str]:
    """The names in a repeated option, each of whose values is a column or a list of them."""
    return [name for text in texts for name in ([text] if text in columns else listed(text))]


def pop_reading(given: dict[str, Any]) -> dict[str, Any]:
    """Take the values of `reading_options` out of a command's other ones."""
    return {name: given.pop(name) for name in Reading.__annotations__}


def open_project(path: Path, *, output: Path | None = None) -> Project:
    """Open the project until the command ends, unless writing `output` would spoil it."""
    from fewlabels.project import Project

    project = click.get_current_context().with_resource(Project(path))
    if output:
        project.check_output(output)
    return project


def read_rows(data: Path, **reading: Any) -> pd.DataFrame:
    """Read a user's table, and say how."""
    from fewlabels.io.reading import read_table

    table = read_table(data, **reading)
    how = [f"encoding {table.encoding}"] * bool(table.encoding)
    how += [f"separator {table.separator!r}"] * bool(table.separator)
    click.echo(f"Read {plural(len(table.frame), 'row')} from {', '.join([str(data), *how])}.")
    for note in table.notes:
        click.echo(note)
    return table.frame


def read_features(path: Path | None) -> Any:
    """The array behind `--features`, if it was given."""
    from fewlabels.io.reading import read_array

    return None if path is None else read_array(path)


def check_output(output: Path, *inputs: Path | None) -> None:
    """Refuse to write over a project or an input, even with `--force`."""
    from fewlabels.project.formats import is_project

    if not output.exists():
        return
    if is_project(output):
        raise InputError(f"{output} is a project, and is never overwritten. Choose another name.")
    if any(path and path.exists() and output.samefile(path) for path in inputs):
        raise InputError(f"{output} is an input of this command. Choose another name.")


def as_json(value: Any) -> str:
    """JSON for programs. An unbounded interval's ends are null, as JSON has no infinity.

    >>> as_json(float("inf"))
    'null'
    """
    return json.dumps(json.loads(json.dumps(value), parse_constant=lambda _: None), indent=2)


def plural(count: int, noun: str) -> str:
    """
    >>> plural(1, "row"), plural(1200, "row")
    ('1 row', '1,200 rows')
    """
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
