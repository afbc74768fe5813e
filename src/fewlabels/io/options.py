"""The options that overrule how a file is read."""

from typing import TypedDict


class Reading(TypedDict, total=False):
    """What is left out, or `None`, is found from the file. `read_table` describes each."""

    encoding: str | None
    separator: str | None
    sheet: str | None
    skip_lines: int | None
    header_lines: int | None
    keep_last: bool | None
