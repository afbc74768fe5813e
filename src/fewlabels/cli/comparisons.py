"""What `simulate` and `reproduce` share: lists of names, result folders and tables."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from fewlabels.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

COUNT = click.IntRange(1)
FOLDER = click.Path(file_okay=False, path_type=Path)

jobs_option = click.option("-j", "--jobs", type=COUNT, help="Runs at once.  [default: every core]")
force_option = click.option("--force", is_flag=True, help="Replace results that are in the folder.")


def split_names(_: click.Context, __: click.Parameter, values: Iterable[str]) -> list[str]:
    """The names in an option that may be repeated, or hold several with commas between."""
    return [name.strip().lower() for value in values for name in value.split(",") if name.strip()]


def refuse_overwrite(folder: Path, names: Iterable[str], force: bool) -> None:
    """Stop before any work if a result would replace a file."""
    for name in names:
        if (folder / name).exists() and not force:
            raise InputError(
                f"{folder / name} exists. --force replaces it, and reuses the finished runs."
            )


def markdown(table: "pd.DataFrame") -> str:
    """A table of texts that lines up in a terminal, and is Markdown too."""
    lines = [[str(cell) for cell in line] for line in [table.columns, *table.to_numpy()]]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
