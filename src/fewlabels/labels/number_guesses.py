"""Reading a machine's answers as numbers. What cannot be read is a gap."""

import re
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from fewlabels._arrays import Floats, Ints
from fewlabels.errors import InputError, examples
from fewlabels.labels.guesses import Guesses
from fewlabels.labels.numerals import by_decimal_mark
from fewlabels.labels.units import split_unit

Notation = list[str]
"""A source's decimal mark, "point" or "comma", and its unit. Both are empty if it has no texts."""

_LARGEST = 1e30
# Such as `**Price:** about 12 kg.`, `{"price": 12}` and `<answer>12</answer>`.
_WRAPPED = re.compile(
    r"(?:[^\d:=<>]{0,40}[:=]|<\w+>)?[\s*\"'`]*(?:about|around|approx\w*\.?|ca\.|[~≈])?\s*"
    r"(.*?)[\s*\"'`.}]*(?:</\w+>)?",
    re.IGNORECASE | re.DOTALL,
)
_LONGEST = 100


def as_numbers(
    guesses: Guesses, known: list[Notation] | None = None
) -> tuple[Floats, list[Notation]]:
    """The guesses by row and source, with NaN for a gap, and each source's notation.

    A source's unit is its commonest, and an answer in another is a gap. `known` notations hold.

    >>> from fewlabels.labels.guesses import read_guesses
    >>> said = ["1,5 kg", "Weight: about 2,250 kg.", 3, "800 g", "no idea"]
    >>> values, notations = as_numbers(read_guesses(said, None, 5))
    >>> values.ravel().tolist(), notations
    ([1.5, 2.25, 3.0, nan, nan], [['comma', 'kg']])
    """
    values, notations = np.full(guesses.codes.shape, np.nan), []
    for source, codes in enumerate(guesses.codes.T):
        at, used = pd.factorize(codes)
        answers = [None if code < 0 else guesses.answers[code] for code in used.tolist()]
        read, notation = _read(answers, np.bincount(at), known[source] if known else ["", ""])
        values[:, source] = read[at]
        notations.append(notation)
    return np.where(np.abs(values) < _LARGEST, values, np.nan), notations


def check_confidence(guesses: Guesses) -> None:
    """Refuse any confidence."""
    if not np.isnan(guesses.confidence).all():
        raise InputError(
            "A guess of a number has no confidence: the labels show how far off a source is. "
            "Leave the confidences out."
        )


def check_numbers(guesses: Guesses) -> None:
    """Refuse a source that gives no number."""
    check_confidence(guesses)
    values = as_numbers(guesses)[0]
    for source, (name, read) in enumerate(zip(guesses.names, values.T, strict=True)):
        if np.isnan(read).all():
            given = guesses.given_by(source)
            raise InputError(
                f"The guesses in {name!r} ({examples(given)}) hold no number. Check that it is "
                "the right column."
            )


def _read(answers: list[Any], counts: Ints, notation: Notation) -> tuple[Floats, Notation]:
    plain = [type(answer) in (int, float) and abs(answer) < _LARGEST for answer in answers]
    values = np.array([a if ok else np.nan for a, ok in zip(answers, plain, strict=True)], float)
    if not (texts := [at for at, answer in enumerate(answers) if isinstance(answer, str)]):
        return values, notation
    numerals, units = zip(*(split_unit(_bare(answers[at])) for at in texts), strict=True)
    read = by_decimal_mark(pa.array(numerals, pa.string()))
    mark = notation[0] or max(read, key=lambda mark: counts[texts] @ ~np.isnan(read[mark]))
    other = read["comma" if mark == "point" else "point"]
    numbers, tally = np.where(np.isnan(read[mark]), other, read[mark]), Counter[str]()
    for unit, count, number in zip(units, counts[texts].tolist(), numbers, strict=True):
        tally[unit] += count * bool(unit and not np.isnan(number))
    unit = notation[1] or max(tally, key=tally.__getitem__)
    values[texts] = np.where(np.isin(units, ["", unit]), numbers, np.nan)
    return values, [mark, unit]


def _bare(text: str) -> str:
    found = _WRAPPED.fullmatch(text) if len(text) <= _LONGEST else None
    return found[1] if found else ""
