"""Read ARFF, the format of Weka and OpenML, every cell as text."""

import re
from collections.abc import Iterator
from typing import TextIO

from fewlabels.errors import InputError

_START = re.compile(r"(?:\s*%.*\n)*+\s*@relation\s", re.I)
_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.I)
_CELL = re.compile(rf"(?:^|[,\t])\s*((?:\d+ +)?(?:{_QUOTED})|[^,\t%]*)")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


def is_arff(head: str) -> bool:
    """Tell whether a text starts with a relation's declaration."""
    return _START.match(head) is not None


def _unquoted(cell: str) -> str:
    cell = cell.strip()
    if not re.fullmatch(_QUOTED, cell):
        return "" if cell == "?" else cell
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), cell[1:-1])


def read_arff(text: TextIO) -> Iterator[dict[str, str]]:
    """Yield the rows, whether they are written in full or sparsely."""
    lines = ((n, s) for n, line in enumerate(text, 1) if (s := line.strip()) and s[0] != "%")
    # What a sparse row leaves out is zero, or the first of an attribute's listed values.
    zeros = {}
    for _, line in lines:
        if line.lower().startswith("@data"):
            break
        if found := _ATTRIBUTE.match(line):
            listed = found[2].startswith("{")
            first = _CELL.findall(found[2].strip("{} "))[0] if listed else "0"
            zeros[_unquoted(found[1])] = _unquoted(first)
    names = list(zeros)
    for number, line in lines:
        try:
            if line.startswith("{"):
                pairs = (c.split(None, 1) for c in _CELL.findall(line.strip("{}")) if c.strip())
                yield zeros | {names[int(at)]: _unquoted(cell) for at, cell in pairs}
            else:
                yield dict(zip(names, map(_unquoted, _CELL.findall(line.rstrip(","))), strict=True))
        except (ValueError, IndexError) as error:
            raise InputError(
                f"Line {number:,} does not fit the {len(names)} attributes that it declares."
            ) from error
