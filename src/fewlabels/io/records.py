"""Read JSON Lines, and JSON files that hold a list of objects."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, TextIO

import pyarrow as pa

from fewlabels.errors import InputError
from fewlabels.io.limits import check_width

_CHUNK_ROWS = 20_000
# In UTF-16 a zero byte stands beside each character.
_START = re.compile(
    rb"(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)?(?:(?://|```).*\n)*[\s\0]*"
    rb'(?:\[[\s\0]*(?:\{|\][\s\0]*$)|\{[\s\0]*")'
)


def is_json(head: bytes) -> bool:
    """Tell whether a file starts as an object or a list of objects does."""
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
    for number, line in enumerate(stream, start=1):
        if line.lstrip().startswith("[") or line.strip() == "{":
            found = _parse(line + stream.read(), line=number)
        elif line.strip() and not line.startswith(("//", "```")):
            found = _parse(line.rstrip(), line=number)
        else:
            continue
        for record in found if isinstance(found, list) else [found]:
            if not isinstance(record, dict):
                raise InputError(f'Line {number:,} should hold objects such as {{"text": "..."}}.')
            yield record


def as_text(value: Any) -> str:
    """Spell a JSON value as a cell would hold it."""
    if value is None:
        return ""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    # JSON can hold half of an emoji, which UTF-8 cannot.
    return text if text.isascii() else text.encode(errors="replace").decode()


def _flatten(record: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat = {}
    for name, value in record.items():
        if isinstance(value, dict):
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


def object_tables(objects: Iterable[dict[str, Any]]) -> Iterator[pa.Table]:
    """Turn objects into tables. An inner object gives columns such as `user.name`."""
    names: dict[str, None] = {}
    objects = iter(objects)
    while chunk := [_flatten(record) for record in islice(objects, _CHUNK_ROWS)]:
        for record in chunk:
            names.update(dict.fromkeys(record))
        check_width(len(names))
        yield pa.table({name: _column([record.get(name) for record in chunk]) for name in names})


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
