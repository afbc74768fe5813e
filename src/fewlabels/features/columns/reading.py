"""Read cells once their column's kind is decided: of new rows, and of a pool that has grown."""

from dataclasses import replace
from typing import Any

import numpy as np

from fewlabels._arrays import Floats, Ints
from fewlabels.errors import InputError, examples
from fewlabels.features.columns.cells import categories
from fewlabels.features.columns.column import Column, Values
from fewlabels.features.columns.inputs import Columns
from fewlabels.features.columns.parsing import STYLES, Cells, Parsed
from fewlabels.features.columns.pictures import picture_paths
from fewlabels.features.columns.summary import is_whole, summarize
from fewlabels.features.columns.vectors import read_vectors


def read_values(column: Column, table: Columns, positions: Ints | None = None) -> Values:
    """Read a column of new rows as the pool's was read; or of the pool's rows at `positions`."""
    if column.kind == "vector":
        return read_vectors(table.series(column.name), column.stop - column.start)
    cells = table[column.name]
    if column.kind == "category":
        return categories(Cells(cells).folded)
    if column.kind == "picture":
        return picture_paths(Cells(cells).texts, table.folder)
    if column.kind not in STYLES:
        return Cells(cells).texts
    if positions is None:
        return _read_new(column, cells).values
    return _read_by_file(column, cells, positions)


def read_again(column: Column, table: Columns, start: int) -> tuple[Column, Values | None]:
    """Read a pool whose rows from `start` on are one more file, which may have its own style."""
    column = replace(column)
    if column.kind == "ignore":
        return column, None
    if column.kind in STYLES and start < len(table):
        style = _read_new(column, table[column.name][start:]).style or column.style
        column.files = [*(file for file in column.files if file[0] < start), (start, style)]
    values = read_values(column, table, np.arange(len(table)))
    if column.kind in STYLES:
        assert isinstance(values, np.ndarray)
        column.encoding = summarize(values).scale
    return column, values


def _read_by_file(column: Column, cells: Any, positions: Ints) -> Floats:
    starts, styles = zip((0, column.style), *column.files, strict=True)
    files = np.searchsorted(starts, positions, side="right") - 1
    values = np.empty(len(positions))
    for file in np.unique(files):
        rows = np.flatnonzero(files == file)
        some = Cells(cells.take(rows))
        only = file == 0 and column.style_given
        values[rows] = some.parse(column.kind, styles[file], only=only, settled=True).values
    return values


def _read_new(column: Column, cells: Any) -> Parsed:
    source = Cells(cells)
    parsed = source.parse(column.kind, column.style, settled=column.style_given)
    if column.kind == "number" and not source.are_typed:
        parsed = _like_the_pool(column, source, parsed)
    if parsed.strays and not column.lenient:
        raise InputError(
            f"Column {column.name!r} holds {column.kind}s in the pool, but the new rows have "
            f"{examples(parsed.strays)}. Correct those cells, or leave them blank."
        )
    return parsed


def _like_the_pool(column: Column, source: Cells, parsed: Parsed) -> Parsed:
    """Take 1,234 the other way if only that fits the pool: new rows may be saved differently."""
    if column.whole:
        fits = is_whole(parsed.values)
    else:
        fits = not parsed.ambiguous or _largest(parsed.values) <= 30 * column.largest
    if fits:
        return parsed
    style = "point" if parsed.style == "comma" else "comma"
    other = source.parse("number", style)
    other = replace(other, style=other.style or style)
    in_range = _largest(other.values) <= 30 * column.largest
    return other if in_range and (is_whole(other.values) or not column.whole) else parsed


def _largest(values: Floats) -> float:
    return float(np.abs(values, dtype=np.float64).max(where=np.isfinite(values), initial=0))
