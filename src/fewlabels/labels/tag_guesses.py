"""The tags that machines' answers list, however they are wrapped and explained."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from fewlabels._arrays import Floats, Label
from fewlabels.errors import InputError, examples
from fewlabels.labels.guess_spelling import ClassFinder, bare, is_refusal, unwrapped, with_guessed
from fewlabels.labels.guesses import Guesses
from fewlabels.labels.no_classes import as_list

Item = tuple[str, float]
"""A piece of an answer, and the chance that the answer states for it, or NaN."""

_FIELD = r"(?:\w+[ _])?(?:tag|label|categor(?:y|ie)|class(?:e)?|topic|answer|code|name)s?"
_LEAD_IN = re.compile(rf"\W*(?:\w+ ){{0,5}}{_FIELD}(?: \w+){{0,3}}[*_ ]*(?::| are\b:?)[* ]*", re.I)
_NO_TAG = re.compile(r"\(?none\)?(?: (?:of|appl).*)?|no (?:\w+ )?(?:tag|label|categor).*", re.I)
_BULLET = re.compile(r"\s*(?:[-•*]|\d+[.)]) ")
_STATED = re.compile(r"\s*(?:[(:=]\s*)(?:confidence\W+)?(?:(0?\.\d+|1\.0+)|(\d+) ?%)\)?\W*$", re.I)
_ASIDE = re.compile(r"\s*\(.*?\)")
_COMMAS = re.compile(r"\s*(?:[,，、](?: and\b)?|\s(?=#))\s*")
_AND = re.compile(r" and | & |\s*[/+]\s*")
_VERDICT = re.compile(r"[*_]*\s*[:=]\s*(yes|no|true|false|1|0)\b(?![.,]?\d|\s*%).*", re.I)
_DENIED = -1.0
"""Stands for the chance of a tag that an answer rules out without stating one."""
_VERDICTS = dict.fromkeys(("yes", "true", "1"), np.nan) | dict.fromkeys(
    ("no", "false", "0"), _DENIED
)
_DEEPEST = 3


def listed_guesses(guesses: Any) -> Any:
    """A user's guesses with a text for each list. A frame of 0/1 or of chances is one source.

    >>> listed_guesses([["a", "b"], "a;b", [], None])
    ['["a", "b"]', 'a;b', '[]', None]
    """
    if hasattr(guesses, "to_pandas"):
        guesses = guesses.to_pandas()
    if isinstance(guesses, pd.DataFrame) and _are_marks(guesses):
        names, lines = list(map(str, guesses.columns)), guesses.to_numpy(float, na_value=np.nan)
        return [_marks_as_text(names, line) for line in lines]
    if isinstance(guesses, Mapping | pd.DataFrame):
        return {name: listed_guesses(column) for name, column in guesses.items()}
    if isinstance(guesses, pd.Series):
        return guesses.map(_as_text)
    if isinstance(guesses, np.ndarray) and guesses.ndim > 1 and guesses.dtype.kind in "biuf":
        raise InputError("A matrix of guesses does not name its tags. Give a frame that does.")
    return (
        list(map(_as_text, guesses)) if isinstance(guesses, list | tuple | np.ndarray) else guesses
    )


def _are_marks(frame: pd.DataFrame) -> bool:
    numeric = all(pd.api.types.is_numeric_dtype(dtype) for dtype in frame.dtypes)
    return numeric and frame.astype(float).fillna(0).stack().between(0, 1).all()


def _marks_as_text(names: list[str], line: Floats) -> str | None:
    if np.isnan(line).all():
        return None
    stated = {names[at]: round(line[at], 3) for at in np.flatnonzero(line >= 0.05)}
    return json.dumps(list(stated) if np.isin(line, (0, 1)).all() else stated, ensure_ascii=False)


def _as_text(answer: Any) -> Any:
    if isinstance(answer, list | tuple | set | np.ndarray):
        answer = sorted(answer, key=str) if isinstance(answer, set) else as_list(answer)
    elif not isinstance(answer, dict):
        return answer
    return json.dumps(answer, ensure_ascii=False, default=str)


@lru_cache(maxsize=1 << 16)
def items(answer: str) -> tuple[Item, ...] | None:
    """An answer's list, cut at all but its commas. None if it is blank.

    >>> [name for name, _ in items("Tags:\\n- late\\n- rude (0.7)\\n\\nThe customer waited.")]
    ['late', 'rude']
    >>> items('{"late": 0.9}'), items("No tags apply."), items(" ")
    ((('late', 0.9),), (), None)
    """
    text = unwrapped(answer).strip()
    if (value := _structure(text)) is not None:
        return tuple(_items_in(value))
    lines = text.splitlines()
    if starts := [at for at, line in enumerate(lines) if _LEAD_IN.match(line)]:
        lines = [_LEAD_IN.sub("", lines[starts[0]], count=1), *lines[starts[0] + 1 :]]
    # A list ends at a blank line, where the explanation begins.
    lines = re.split(r"\n\s*\n", "\n".join(lines).strip())[0].splitlines()
    lines = [_BULLET.sub("", line, 1) for line in lines if _BULLET.match(line)] or lines
    if not lines:
        return None
    pieces = (piece.strip() for line in lines for piece in re.split(r"[;|；]", line))
    return tuple(_item(piece) for piece in pieces if piece and not _NO_TAG.fullmatch(bare(piece)))


def _structure(text: str) -> Any:
    """The JSON or the Python list that a text is, or that it holds after a few words."""
    if not (start := re.search(r"(?:^|[\s:])([\[{])", text)):
        return None
    text = text[start.start(1) :]
    as_json = text.replace("'", '"').replace("True", "true").replace("False", "false")
    for reading in text, as_json:
        with suppress(ValueError, RecursionError):
            return json.JSONDecoder().raw_decode(reading)[0]
    return as_list(text)


def _items_in(value: Any, depth: int = 0) -> Iterator[Item]:
    if depth > _DEEPEST or value is None:
        return
    if isinstance(value, list):
        for each in value:
            yield from _items_in(each, depth + 1)
    elif not isinstance(value, dict):
        yield from ((name.strip(), np.nan) for name in str(value).split(";") if _names_any(name))
    elif listing := _listing(value):
        # Beside a whole list, a low confidence does not deny its tags.
        least = 0 if depth and isinstance(listing[0], str) else 0.5
        stated = [v for v in value.values() if isinstance(v, float) and least <= v <= 1]
        for name, chance in _items_in(listing[0], depth + 1):
            yield name, stated[0] if stated and np.isnan(chance) else chance
    else:
        for name, mark in value.items():
            if isinstance(mark, float) and 0 <= mark <= 1:
                yield name, mark
            else:
                verdict = str(mark).lower()
                yield (name, _VERDICTS[verdict]) if verdict in _VERDICTS else ("?", np.nan)


def _listing(value: dict[str, Any]) -> list[Any]:
    """The fields of an object that may hold its tags, the likeliest first."""
    named = [v for key, v in value.items() if re.fullmatch(_FIELD, key, re.I)]
    listing = [v for v in named if v is None or isinstance(v, str | list | dict)]
    return listing + [v for v in value.values() if isinstance(v, list)]


def _names_any(piece: str) -> bool:
    return bool(piece.strip()) and not _NO_TAG.fullmatch(piece.strip())


def _item(piece: str) -> Item:
    if len(_COMMAS.split(piece)) > 1:
        return piece, np.nan
    if not (stated := _STATED.search(piece)):
        verdict = _VERDICT.search(piece)
        return (
            (piece[: verdict.start()], _VERDICTS[verdict[1].lower()])
            if verdict
            else (piece, np.nan)
        )
    return piece[: stated.start()], min(float(stated[1] or int(stated[2]) / 100), 1)


class TagFinder:
    """Finds the tags that a machine's answer lists.

    >>> finder = TagFinder(["food, drink", "late", "rude"], {})
    >>> [sorted(finder.find(text)) for text in ["Late and rude.", "food, drink; late", "[]"]]
    [[1, 2], [0, 1], []]
    """

    def __init__(self, tags: Sequence[Label], renamed: Mapping[Label, Label]) -> None:
        self.tags, self._finder = tags, ClassFinder(tags, renamed)
        self._found: dict[str, dict[int, float] | None] = {}

    def find(self, answer: Label) -> dict[int, float] | None:
        """Each listed tag's position and stated chance; None if it is no list of these tags."""
        if (text := str(answer)) not in self._found:
            pieces = self.pieces(text)
            found = {self._finder.find(name): chance for name, chance in pieces or ()}
            found.pop(-1, None)
            self._found[text] = found if found or pieces == [] else None
        return self._found[text]

    def pieces(self, answer: str) -> list[Item] | None:
        """The answer's list. A tag's name is never cut."""
        if self._is_tag(answer) and len(answer.splitlines()) == 1:
            return [(answer, np.nan)]
        if (found := items(answer)) is None:
            return None
        return [piece for name, chance in found for piece in self._cut(name, chance)]

    def marks(self, guesses: Guesses, source: int) -> tuple[Floats, Floats]:
        """By row and tag: 1 or 0 for the source's guess, and how sure it is. NaN is a gap."""
        rows, used = pd.factorize(guesses.codes[:, source])
        given, stated = np.full((2, len(used), len(self.tags)), np.nan, np.float32)
        for line, code in enumerate(used.tolist()):
            if code >= 0 and (found := self.find(guesses.answers[code])) is not None:
                tags, chances = list(found), np.array(list(found.values()))
                given[line] = 0
                given[line, tags] = ~(chances < 0.5)
                stated[line, tags] = np.where(chances < 0, np.nan, np.maximum(chances, 1 - chances))
        given, stated = given[rows], stated[rows]
        sure = np.where(np.isnan(stated), guesses.confidence[:, source, None], stated)
        return given, np.where(np.isnan(given), np.nan, sure)

    def _cut(self, name: str, chance: float) -> list[Item]:
        if self._is_tag(name):
            return [(name, chance)]
        parts = [_item(part) for part in _COMMAS.split(_ASIDE.sub(_if_stated, name)) if part]
        found: list[Item] = []
        while parts:
            runs = (", ".join(text for text, _ in parts[:n]) for n in range(2, len(parts[:4]) + 1))
            length = next((n for n, run in enumerate(runs, 2) if self._is_tag(run)), 1)
            text, own = ", ".join(text for text, _ in parts[:length]), parts[length - 1][1]
            text, parts = text if self._is_tag(text) else text.lstrip("#"), parts[length:]
            halves = [text] if self._is_tag(text) else _AND.split(text)
            halves = halves if any(map(self._is_tag, halves)) else [text]
            found += [(half, chance if np.isnan(own) else own) for half in halves]
        return found

    def _is_tag(self, text: str) -> bool:
        return "\n" not in text and not _structure(text) and self._finder.named(text) >= 0


def _if_stated(aside: re.Match[str]) -> str:
    """A remark in brackets goes if it has commas, at which the list would be cut."""
    return "" if "," in aside[0] else aside[0]


def with_guessed_tags(
    tags: Sequence[Label], renamed: Mapping[Label, Label], guesses: Guesses
) -> list[Label]:
    """The tags, and those that only guesses name, sorted."""
    finder, counts = TagFinder([*tags, *renamed.values()], renamed), Counter[Label]()
    for answer, count in guesses.tally().items():
        if not is_refusal(str(answer)):
            for name, _ in finder.pieces(str(answer)) or ():
                counts[name] += count
    return with_guessed(tags, renamed, counts)


def check_lists(guesses: Guesses, finder: TagFinder) -> None:
    """Refuse a source that lists none of the tags."""
    for source, name in enumerate(guesses.names):
        given = guesses.given_by(source)
        found = [finder.find(answer) for answer in given]
        if not any(found) and None in found:
            listed = f"none of the tags ({examples(finder.tags)})" if finder.tags else "no tag"
            raise InputError(
                f"The guesses in {name!r} ({examples(given)}) name {listed}. Spell them as the "
                "tags are spelled, or check that it is the right column."
            )
