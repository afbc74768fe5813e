"""A machine's labels for the rows: reading them, and checking them against the classes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fewlabels._arrays import Floats, Ints, Label
from fewlabels.errors import InputError, examples
from fewlabels.labels.gaps import GAP
from fewlabels.labels.guess_spelling import ClassFinder

_TOO_MANY_STRAYS = 10


@dataclass(frozen=True, eq=False)
class Guesses:
    """What each source says about each row.

    Attributes
    ----------
    names
        Of the sources.
    answers
        Every distinct answer, as it was given.
    codes, confidence
        By row and source: a position in `answers` or -1, and a number from 0 to 1 or NaN.
    """

    names: list[str]
    answers: list[Label]
    codes: Ints
    confidence: Floats

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Ints | slice) -> Guesses:
        return replace(self, codes=self.codes[rows], confidence=self.confidence[rows])

    def beside(self, other: Guesses | None) -> Guesses:
        """These sources, and then the other's."""
        if other is None:
            return self
        moved = np.where(other.codes < 0, -1, other.codes + len(self.answers))
        return Guesses(
            self.names + other.names,
            self.answers + other.answers,
            np.hstack([self.codes, moved]),
            np.hstack([self.confidence, other.confidence]),
        )

    def of(self, names: Sequence[str]) -> Guesses:
        """The named sources, in that order. One that is not here has a gap in every row."""
        at = [self.names.index(name) if name in self.names else -1 for name in names]
        gap = ((0, 0), (0, 1))
        codes = np.pad(self.codes, gap, constant_values=-1)
        confidence = np.pad(self.confidence, gap, constant_values=np.nan)
        return Guesses(list(names), self.answers, codes[:, at], confidence[:, at])

    def given_by(self, source: int) -> list[Label]:
        """A source's distinct answers. One that has none is refused."""
        codes = pd.unique(self.codes[:, source]).tolist()
        if not (given := [self.answers[code] for code in codes if code >= 0]):
            raise InputError(f"The guesses in {self.names[source]!r} are all empty.")
        return given

    def numerous(self) -> Guesses:
        """The sources with enough guesses for new rows to be checked.

        A few new rows may all have a refusal for a guess; many have the wrong column.
        """
        counts = zip(self.names, (self.codes >= 0).sum(axis=0), strict=True)
        return self.of([name for name, count in counts if count >= _TOO_MANY_STRAYS])

    def tally(self) -> Counter[Label]:
        """How often each answer was given."""
        counts = np.bincount(self.codes.ravel() + 1, minlength=len(self.answers) + 1)[1:]
        found = Counter[Label]()
        for answer, count in zip(self.answers, counts.tolist(), strict=True):
            found[answer] += count
        return found

    def positions(self, finder: ClassFinder) -> Ints:
        """By row and source: the position of the guessed class, or -1."""
        codes, used = pd.factorize(self.codes.ravel())
        found = [-1 if code < 0 else finder.find(self.answers[code]) for code in used.tolist()]
        return np.array(found, np.intp)[codes].reshape(self.codes.shape)


def read_guesses(guesses: Any, confidence: Any, count: int) -> Guesses | None:
    """Check the guesses of one source, or of several in a frame, a mapping or a 2-D array.

    Confidences go with the sources of the same names, or else in order.

    >>> read = read_guesses(["spam", None, "ham"], ["90%", None, 0.5], 3)
    >>> read.answers, read.codes.ravel().tolist(), read.confidence.ravel()
    (['spam', 'ham'], [0, -1, 1], array([0.9, nan, 0.5], dtype=float32))
    """
    if guesses is None:
        if confidence is not None:
            raise InputError("A confidence goes with guesses; give those too.")
        return None
    sources = _columns("guesses", guesses, count)
    sure = {} if confidence is None else _columns("guess_confidence", confidence, count)
    if not sure.keys() <= sources.keys():
        if len(sure) != len(sources):
            raise InputError(
                f"There are {len(sources)} sources of guesses ({examples(sources)}) and "
                f"{len(sure)} of confidences. Give one for each, or name each after its source."
            )
        sure = dict(zip(sources, sure.values(), strict=True))
    found = None
    for name, column in reversed(sources.items()):
        codes, answers = _answers(name, column)
        numbers = _confidence(name, sure[name]) if name in sure else np.full(count, np.nan)
        numbers = np.where(codes < 0, np.nan, numbers).astype(np.float32)
        found = Guesses([name], answers, codes[:, None], numbers[:, None]).beside(found)
    return found


def _columns(what: str, given: Any, count: int) -> dict[str, pd.Series]:
    if hasattr(given, "to_pandas"):
        given = given.to_pandas()
    if isinstance(given, Mapping | pd.DataFrame):
        columns = {str(name): values for name, values in given.items()}
    elif isinstance(given, pd.Series):
        columns = {given.name if isinstance(given.name, str) else "guess": given}
    elif (array := given if isinstance(given, np.ndarray) else np.array(given, object)).ndim == 2:
        columns = {f"guess {number}": values for number, values in enumerate(array.T, start=1)}
    else:
        columns = {"guess": array}
    for values in columns.values() or [np.empty(0)]:
        shape = np.shape(values) if hasattr(values, "shape") else np.array(values, object).shape
        if shape != (count,):
            got = f"{shape[0]:,}" if len(shape) == 1 else f"the shape {shape}"
            raise InputError(
                f"{what} needs a value for each of the {count:,} rows, with None for a gap; got "
                f"{got}. Several sources are the columns of a frame, or a mapping from their names."
            )
    return {name: pd.Series(values) for name, values in columns.items()}


def _answers(name: str, column: pd.Series) -> tuple[Ints, list[Label]]:
    try:
        codes, distinct = pd.factorize(column)
    except TypeError as error:
        raise InputError(f"Each guess in {name!r} must be one text, boolean or number.") from error
    answers = [value.item() if isinstance(value, np.generic) else value for value in distinct]
    # Gaps make floats of whole numbers.
    answers = [int(a) if isinstance(a, float) and a.is_integer() else a for a in answers]
    return codes.astype(np.int32), [a if isinstance(a, int | float) else str(a) for a in answers]


def _confidence(name: str, column: pd.Series) -> Floats:
    given = column.notna().to_numpy()
    if pd.api.types.is_numeric_dtype(column):
        numbers = column.to_numpy(float, na_value=np.nan)
    else:
        texts = column.astype(str).str.strip().str.lower()
        given = given & ~texts.str.fullmatch(rf"{GAP.pattern}|n/?a|none").to_numpy(bool)
        plain = pd.to_numeric(texts.str.rstrip("% ").str.replace(",", "."), errors="coerce")
        numbers = plain.to_numpy(float, na_value=np.nan) / np.where(texts.str.endswith("%"), 100, 1)
    # A sum of rounded probabilities may come out a hair above 1.
    if (unfit := given & ~((numbers >= 0) & (numbers <= 1 + 1e-6))).any():
        raise InputError(
            f"A confidence is a number from 0 to 1, or a percentage such as 85%; those of {name!r} "
            f"include {examples(column[unfit].unique().tolist())}."
        )
    return numbers.clip(0, 1)


def check_match(
    guesses: Guesses,
    classes: Sequence[Label],
    renamed: Mapping[Label, Label],
    *,
    declared: bool = False,
) -> None:
    """Refuse a source that names none of the classes, or a new one for nearly every row."""
    found = guesses.positions(ClassFinder(classes, renamed))
    for source, (name, matched) in enumerate(zip(guesses.names, found.T, strict=True)):
        if matched.max() < 0:
            given = guesses.given_by(source)
            listed = f"none of the classes ({examples(classes)})" if classes else "no class"
            raise InputError(
                f"The guesses in {name!r} ({examples(given)}) name {listed}. Spell them as the "
                "classes are spelled, or check that it is the right column."
            )
        named = pd.unique(matched[matched >= 0])
        if len(named) >= 30 and 3 * len(named) > 2 * len(matched) and not declared:
            raise InputError(
                f"The guesses in {name!r} ({examples(classes[at] for at in named)}) nearly all "
                "differ, as measurements and free texts do. If they are classes, list the classes."
            )
