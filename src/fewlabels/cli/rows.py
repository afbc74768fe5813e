"""The DATA of `init`, `append` and `predict`: a table, or a folder."""

from pathlib import Path
from typing import Any

import click

from fewlabels.cli import options

answer_options = options.together(
    click.option(
        "--decimal",
        type=click.Choice(["point", "comma"]),
        help="For a number: the labels' decimal mark, where 1,234 could be read either way.",
    ),
    click.option(
        "--empty",
        type=click.Choice(["no-tag", "unanswered"]),
        help="For tags: what a row without any means, where the file leaves that open.",
    ),
)
tag_columns_option = click.option(
    "--tag-columns/--no-tag-columns",
    default=None,
    help="Give each tag a column of its own.  [default: if the first labels came so]",
)
data_options = options.together(
    options.features_option,
    click.option(
        "--images",
        type=click.Path(exists=True, file_okay=False, path_type=Path),
        help="The folder of the pictures that a column names, if they are not beside the table.",
    ),
    options.reading_options,
)


def read_data(data: Path, given: dict[str, Any]) -> Any:
    """Read a file, and say how; a folder is left to the project.

    In a command's `given` options, this uses up those for reading, and loads the features.
    """
    reading = options.pop_reading(given)
    given["features"] = options.read_features(given["features"])
    if data.is_dir():
        return data
    frame = options.read_rows(data, **reading)
    frame.attrs["folder"] = str(data.parent)
    return frame
