"""Read JSON Lines, and JSON files that hold a table."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, TextIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fewlabels.errors import InputError, examples, unknown_name
from fewlabels.io.first_line import is_prose
from fewlabels.io.limits import check_width
from fewlabels.labels.context import POINT_OR_GROUP

_CHUNK_ROWS = 20_000
_MANY = 10
_ROW_LISTS = ("data", "results", "records", "rows", "items", "hits.hits", "value")
_PAGING = re.compile(
    r"(?i)^_?(?:meta|links|pag|next|prev|cursor|offset|limit|has_?more|per_?page|@odata|took$"
    r"|count$|total(?:$|_?(?:count|pages|results|items))|object$|ok$|success$)"
)
_START = re.compile(r'(?:(?://|```).*\n)*\s*(?:\[\s*(?:[{"]|\[\s*["\d-]|\]\s*$)|\{\s*")')


def is_json(head: str) -> bool:
    """Tell whether a text starts as an object or a list does."""
    return _START.match(head) is not None


def _parse(text: str, *, line: int = 1) -> Any:
    """Parse JSON that starts on the given line of its file."""
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        where = line + error.lineno - 1
        raise InputError(f"Line {where:,} is not valid JSON: {error.msg}.") from error
    except (RecursionError, ValueError) as error:
        raise InputError(f"Line {line:,} is not valid JSON: {error}.") from error


def read_objects(stream: TextIO) -> Iterator[dict[str, Any]]:
    """Yield the objects of a stream: one a line, or all in one list."""
    first = True
    for number, line in enumerate(stream, start=1):
        spread = first and line.lstrip().startswith("{") and not line.rstrip().endswith("}")
        if spread or line.lstrip().startswith("["):
            found = _parse(line + stream.read(), line=number)
        elif line.strip() and not line.startswith(("//", "```")):
            found = _parse(line.rstrip(), line=number)
        else:
            continue
        first = False
        for record in found if isinstance(found, list) else [found]:
            if isinstance(record, str):
                record = {"text": record}
            if not isinstance(record, dict):
                raise InputError(f'Line {number:,} should hold objects such as {{"text": "..."}}.')
            yield record


def _lists_within(record: dict[str, Any]) -> dict[str, list[Any]]:
    return {
        name: value
        for name, value in _flatten(record).items()
        if isinstance(value, list) and value and all(isinstance(item, dict) for item in value)
    }


def paged_list(record: dict[str, Any]) -> str | None:
    """The name of an object's list of rows, if all else in it only says which page it is.

    >>> paged_list({"next": 2, "tickets": [{"a": 1}]}), paged_list({"to": "Al", "items": [{}]})
    ('tickets', None)
    """
    if len(lists := _lists_within(record)) != 1:
        return None
    [name] = lists
    others = _flatten(record).keys() - lists.keys()
    fits = all(map(_PAGING.search, others)) if others else name in _ROW_LISTS
    return name if fits else None


def page_rows(pages: Iterable[dict[str, Any]], name: str) -> Iterator[dict[str, Any]]:
    """The objects in each page's list of that name."""
    for number, page in enumerate(pages, start=1):
        rows = _flatten(page).get(name)
        if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
            raise InputError(f"Its object {number:,} has no list of objects called {name!r}.")
        yield from rows


def _are_texts(values: list[Any]) -> bool:
    texts = all(isinstance(value, str) for value in values)
    return texts and 2 * sum(map(is_prose, values)) > len(values)


def unwrapped(record: dict[str, Any], name: str | None, notes: list[str]) -> list[dict[str, Any]]:
    """Find the rows in a file's only object: a list inside it, or one of pandas' layouts.

    >>> unwrapped({"count": 1, "rows": [{"a": 1}]}, None, []), unwrapped({"a": [1, 2]}, None, [])
    ([{'a': 1}], [{'a': 1}, {'a': 2}])
    """
    lists, values = _lists_within(record), list(record.values())
    if name is not None and name not in lists:
        raise unknown_name("list", name, lists)
    if "schema.fields" in lists and "data" in lists:
        name = name or "data"
    if name is None and len(lists) > 1:
        raise InputError(f"It holds several lists: {examples(lists)}. Name one with --sheet.")
    if lists:
        name = name or next(iter(lists))
        notes.append(f"Read the list {name!r}.")
        return lists[name]
    try:
        if isinstance(record.get("columns"), list) and "data" in record:
            return [dict(zip(map(str, record["columns"]), r, strict=True)) for r in record["data"]]
        if all(isinstance(value, list) for value in values):
            return [dict(zip(record, row, strict=True)) for row in zip(*values, strict=True)]
    except (TypeError, ValueError) as error:
        raise InputError("Its lists differ in length, so they are no table.") from error
    # One row may hold a short list, such as its keywords, but not many sentences or lines.
    for name, value in _flatten(record).items():
        if isinstance(value, list) and len(value) >= _MANY:
            if _are_texts(value):
                notes.append(f"Read the list {name!r}.")
                return [{"text": text} for text in value]
            if all(isinstance(item, list) for item in value):
                raise InputError(
                    f'Its list {name!r} should hold objects such as {{"text": "..."}}.'
                )
    if len(values) >= _MANY and _are_texts(values):
        return [{"key": key, "text": text} for key, text in record.items()]
    if not all(isinstance(value, dict) for value in values):
        return [record]
    if all(key.isdigit() for key in values[0]):
        return [{column: cells.get(key) for column, cells in record.items()} for key in values[0]]
    return [{"key": key} | value for key, value in record.items()]


def as_text(value: Any) -> str:
    """Spell a JSON value as a cell would hold it."""
    if value is None:
        return ""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    # JSON can hold half of an emoji, which UTF-8 cannot.
    return text if text.isascii() else text.encode(errors="replace").decode()


def cell_texts(values: pd.Series) -> list[str]:
    """Give the cells of any column as text, with a gap as ""."""
    if values.dtype == object:
        values = values.map(lambda c: as_text(c.tolist()) if isinstance(c, np.ndarray) else c)
    texts = values if isinstance(values.dtype, pd.StringDtype) else values.astype("str")
    return texts.to_numpy(dtype=object, na_value="").tolist()


def _flatten(record: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat = {}
    for name, value in record.items():
        # Label Studio's JSON-MIN export has several choices as an object.
        if isinstance(value, dict) and list(value) == ["choices"] and "annotation_id" in record:
            flat[as_text(name)] = value["choices"]
        elif isinstance(value, dict):
            flat.update(_flatten(value, f"{prefix}{name}."))
        else:
            flat[as_text(prefix + name)] = value
    return flat


def _column(values: list[Any]) -> pa.Array:
    types = set(map(type, values)) - {type(None)}
    if types <= {int, float} or types == {bool}:
        try:
            return pa.array(values)
        except (OverflowError, pa.ArrowInvalid):
            pass  # Whole numbers too long for 64 bits keep their digits as text.
    return pa.array([as_text(value) for value in values], pa.string())


def object_tables(
    objects: Iterable[dict[str, Any]], exact: list[str] | None = None
) -> Iterator[pa.Table]:
    """Turn objects into tables. An inner object gives columns such as `user.name`.

    `exact` is filled with the columns in which no value such as 1.234 is a string.
    """
    names: dict[str, bool] = {}
    objects = iter(objects)
    while chunk := [_flatten(record) for record in islice(objects, _CHUNK_ROWS)]:
        names = dict.fromkeys(chain(names, *chunk), True) | names
        check_width(names)
        columns = {name: _column([record.get(name) for record in chunk]) for name in names}
        if exact is not None:
            for name, cells in columns.items():
                names[name] &= not any(isinstance(chunk[at][name], str) for at in _ambiguous(cells))
            exact[:] = filter(names.get, names)
        yield pa.table(columns)


def _ambiguous(cells: pa.Array) -> list[int]:
    """The positions of the texts whose point may be a decimal mark, or group thousands."""
    if cells.type != pa.string():
        return []
    found = pc.match_substring_regex(cells, f"^{POINT_OR_GROUP.pattern}$")
    return pc.indices_nonzero(found).to_pylist()


def join_tables(tables: list[pa.Table]) -> pa.Table:
    """Stack tables whose columns may differ. A column of mixed types becomes text."""
    types: dict[str, set[pa.DataType]] = {}
    for table in tables:
        for column in table.schema:
            types.setdefault(column.name, set()).update({column.type} - {pa.null()})
    numbers = {pa.int64(), pa.float64()}
    mixed = {name for name, found in types.items() if len(found) > 1 and found != numbers}
    alike = [
        pa.table(
            {
                name: table[name].cast(pa.string()) if name in mixed else table[name]
                for name in table.column_names
            }
        )
        for table in tables
    ]
    return pa.concat_tables(alike, promote_options="permissive")
