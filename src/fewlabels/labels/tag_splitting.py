"""Cutting a cell into its tags, by what the other cells and the known tags show."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from functools import cache, lru_cache
from typing import Any

from fewlabels._arrays import Label
from fewlabels.errors import InputError
from fewlabels.labels.keys import class_key
from fewlabels.labels.no_classes import as_list

_SEMICOLON = r"[;；\n]"
# doccano joins tags with #, which also starts a hashtag and ends C#.
_OTHER = r"[|\n]|(?<=\S)#(?=\w)| (?=#\w)"
_COMMA = r"[,，、]"
_PERHAPS = r"[/+&.:]| and "


def split_tags(cells: Iterable[Any], known: Collection[Label]) -> dict[Any, list[Any]]:
    """The tags in each cell, which is a text, a tuple or one value. A `known` tag is never cut.

    Where any cell has a semicolon, a comma or a bar may well be part of a tag.

    >>> list(split_tags(["a; b", "b, a", "food, drink", "['c;d']"], []).values())
    [['a', 'b'], ['b', 'a'], ['food, drink'], ['c;d']]
    >>> list(split_tags(["a|b", "b,c", "x;y"], ["x;y"]).values())
    [['a', 'b'], ['b', 'c'], ['x;y']]
    """
    cutter = _Cutter(known)
    found = {cell: _items(cell, cutter) for cell in cells}
    texts = [cell for cell, items in found.items() if items is None]
    strict = any(cutter.cut(text, "[;；]") != [text.strip()] for text in texts)
    pieces = {text: cutter.cut(text, _SEMICOLON if strict else _OTHER) for text in texts}
    distinct = dict.fromkeys(piece for parts in pieces.values() for piece in parts)
    parts = {piece: cutter.cut(piece, f"{_COMMA}|{_OTHER}") for piece in distinct}
    alone = {_key(item) for items in found.values() for item in items or ()}
    alone |= cutter.keys | {_key(piece) for piece, cut in parts.items() if len(cut) == 1}
    uses = Counter(key for cut in {_keys(cut) for cut in parts.values()} for key in cut)
    # One tag that recurs in other company shows what the commas are for.
    by_commas = not strict and any(
        len(cut) > 1 and any(key in alone or uses[key] > 1 for key in _keys(cut))
        for cut in parts.values()
    )
    for piece, cut in parts.items():
        if len(cut) > 1 and not by_commas and not alone >= _keys(cut):
            if not strict or alone & _keys(cut):
                raise _unsure(piece)
            parts[piece] = [piece]
    for tag in {tag for cut in parts.values() for tag in cut}:
        cut = cutter.cut(tag, _PERHAPS if strict else f"{_PERHAPS}| ")
        if len(cut) > 1 and alone >= _keys(cut):
            raise _unsure(tag)
    return {
        cell: [tag for piece in pieces[cell] for tag in parts[piece]] if items is None else items
        for cell, items in found.items()
    }


def can_be_joined(tags: Collection[Label]) -> bool:
    """Whether `split_tags` gives these tags back from semicolons, in any project."""
    cut_at = f"{_SEMICOLON}|{_COMMA}|{_OTHER}|^[\\[{{]"
    return not any(re.search(cut_at, str(tag)) for tag in tags)


class _Cutter:
    """Cuts at a separator, except within a known tag."""

    def __init__(self, known: Collection[Label]) -> None:
        self.keys = set(map(_key, known))
        self._most = cache(
            lambda separator: max((len(re.findall(separator, str(t))) for t in known), default=0)
        )

    def cut(self, text: str, separator: str) -> list[str]:
        spans = [match.span() for match in re.finditer(separator, text)]
        starts, ends = [0, *(end for _, end in spans)], [*(start for start, _ in spans), len(text)]
        pieces, first = [], 0
        while first < len(starts):
            last = min(first + self._most(separator), len(spans))
            while last > first and _key(text[starts[first] : ends[last]]) not in self.keys:
                last -= 1
            pieces.append(text[starts[first] : ends[last]].strip())
            first = last + 1
        return [piece for piece in pieces if piece]


@lru_cache(maxsize=1 << 12, typed=True)
def _key(tag: Label) -> str:
    return class_key(tag)


def _keys(tags: Iterable[str]) -> frozenset[str]:
    return frozenset(map(_key, tags))


def _items(cell: Any, cutter: _Cutter) -> list[Any] | None:
    """The tags of a cell that needs no cutting."""
    if isinstance(cell, str) and _key(cell) in cutter.keys:
        return [cell.strip()]
    if (items := as_list(cell.strip() if isinstance(cell, str) else cell)) is not None:
        if any(isinstance(item, list | tuple | dict) for item in items):
            raise InputError(f"A tag is a text or a number; got {cell!r:.80}. Are these spans?")
        return [item.strip() if isinstance(item, str) else item for item in items if item != ""]
    if not isinstance(cell, str):
        return [cell]
    # Databases and people write a list without quotes.
    if inner := re.fullmatch(r"\[([^\[\]]*)\]|\{([^{}]*)\}", cell.strip()):
        return [tag.strip("'\"‘’“”") for tag in cutter.cut(inner[1] or inner[2] or "", r"[,;]")]
    return None


def _unsure(text: str) -> InputError:
    return InputError(
        f"Is {text!r} one tag or several? Put ; between tags. If it is one, write it as the list "
        f"{[text]!r}, or declare it: --classes, --new-class or `fewlabels classes --add`."
    )
