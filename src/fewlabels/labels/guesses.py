"""A machine's labels for the rows: reading them as they are spelled, and finding their classes."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from fewlabels._arrays import Floats, Ints, Label
from fewlabels.errors import InputError, examples
from fewlabels.labels.checking import MOST_CLASSES
from fewlabels.labels.gaps import GAP
from fewlabels.labels.keys import class_key, tidy

_JSON_FIELD = re.compile(r"""\{\s*["']\w+["']\s*:\s*(?:"([^"]*)"|'([^']*)'|([^,}]*))""")
_TAGS = re.compile(r"<think>.*?</think>|</?[a-z_]+>|```[a-z]*\n|\\boxed(?=\{)", re.DOTALL)
_LEAD_IN = re.compile(
    r"(?:the |my |final |predicted |correct )*"
    r"(?:label|answer|class|category|classification|prediction|output|result|sentiment|topic)"
    r"[*_\"']*(?:\s*[:=]| is\b:?)|(?:[-•>]|#+|\d\.) ",
    re.IGNORECASE,
)
_WRAPPING = " \t*_`\"'“”„‘’«»「」[]{}"
_STOPS = ".,;:!。"
_EXPLANATION = re.compile(r"[.,;:!] | [-–—] | \(| because ")
_NEGATION = re.compile(r"\b(?:not|non|no|neither|nor|never|cannot)\b|n['’]t\b")
_REFUSAL = re.compile(
    r"n/?a|unknown|unsure|unclear|undetermined|not sure"
    r"|(?:i|i['’]m|sorry|as an ai|cannot|can['’]t|unable to)\b\W+\w.*"
)
_MOST_WORDS = 8
_STRAY_SHARE, _MOST_STRAY_ROWS = 0.01, 2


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
    for values in columns.values() or [[]]:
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


@lru_cache(maxsize=1 << 16)
def bare(answer: str) -> str:
    """An answer without what machines put around it.

    >>> [bare(text) for text in ['**Label:** "Spam".', '{"label": "ham"}', "C++\\n\\nSince..."]]
    ['Spam', 'ham', 'C++']
    """
    text = _TAGS.sub("", answer)
    if field := _JSON_FIELD.search(text):
        text = next(group for group in field.groups() if group is not None)
    text = text.lstrip(_WRAPPING + "\r\n")
    while lead_in := _LEAD_IN.match(text):
        text = text[lead_in.end() :].lstrip(_WRAPPING + "\r\n")
    text = " ".join(text.partition("\n")[0].split()).rstrip(_WRAPPING + _STOPS)
    return text[1:-1] if re.fullmatch(r"\([^()]*\)", text) else text


class ClassFinder:
    """Finds the class that a machine's answer names.

    >>> finder = ClassFinder(["ham", "spam"], {"junk": "spam"})
    >>> [finder.find(text) for text in ["HAM.", "Junk", "It looks like spam", "not spam", "eggs"]]
    [0, 1, 1, -1, -1]
    """

    def __init__(self, classes: Sequence[Label], renamed: Mapping[Label, Label]) -> None:
        at = {label: position for position, label in enumerate(classes)}
        names = [*((old, at[new]) for old, new in renamed.items() if new in at), *at.items()]
        self._exact = {str(name): position for name, position in names}
        self._alike = {class_key(bare(str(name))): position for name, position in names}
        self._alike |= {class_key(name): position for name, position in names}
        self._alike.pop("", None)
        self._found: dict[str, int] = {}

    def find(self, answer: Label) -> int:
        """The class's position, or -1."""
        if (text := str(answer)) not in self._found:
            named = self.named(text)
            self._found[text] = named if named >= 0 else self._mentioned(class_key(bare(text)))
        return self._found[text]

    def named(self, text: str) -> int:
        """Like `find`, for an answer that is a name, perhaps with an explanation after it."""
        if text in self._exact:
            return self._exact[text]
        forms = text, bare(text), bare(_EXPLANATION.split(bare(text), maxsplit=1)[0])
        return next((self._alike[key] for key in map(class_key, forms) if key in self._alike), -1)

    def _mentioned(self, sentence: str) -> int:
        """The only class in a sentence. Two or three words are more likely another class's name."""
        words = re.findall(r"\w+", sentence)
        if len(words) < 4 or _NEGATION.search(sentence) or _REFUSAL.fullmatch(sentence):
            return -1
        runs = {" ".join(words[i : i + n]) for n in range(1, 5) for i in range(len(words))}
        found = {self._alike[run] for run in runs if len(run) > 2 and run in self._alike}
        return found.pop() if len(found) == 1 else -1


def tally(guesses: Guesses) -> Counter[str]:
    """How often each answer was given, as text without its wrapping."""
    counts = np.bincount(guesses.codes.ravel() + 1, minlength=len(guesses.answers) + 1)[1:]
    found = Counter[str]()
    for answer, count in zip(guesses.answers, counts.tolist(), strict=True):
        found[bare(str(answer))] += count
    return found


def with_guessed(
    classes: Sequence[Label], renamed: Mapping[Label, Label], guesses: Guesses
) -> list[Label]:
    """`classes` and those that only the guesses name, sorted. Refusals and strays name none.

    >>> with_guessed(["Spam"], {}, read_guesses(["spam.", "ham", "Ham", "ham", "N/A"], None, 5))
    ['Spam', 'ham']
    """
    known = [*classes, *(new for new in renamed.values() if new not in classes)]
    finder, counts = ClassFinder(known, renamed), tally(guesses)
    new = _names({text: count for text, count in counts.items() if finder.find(text) < 0}, counts)
    used = [known[at] for at in {finder.find(text) for text in counts} if at >= len(classes)]
    texts = any(isinstance(label, str) for label in known or guesses.answers)
    found = sorted({*classes, *used, *(new if texts else _numbers(new))})
    if len(found) > MOST_CLASSES:
        raise InputError(
            f"The guesses name {len(found):,} classes, such as {examples(new)}, and the limit is "
            f"{MOST_CLASSES:,}. Are they ids, free text or measurements? If not, list the classes."
        )
    return found


def _names(unknown: Mapping[str, int], counts: Counter[str]) -> list[str]:
    """The answers that are names of classes, each in its commonest spelling."""
    spelling, rows = dict[str, str](), Counter[str]()
    for text in sorted(unknown, key=lambda text: (-unknown[text], text)):
        if not (GAP.fullmatch(tidy(text)) or _REFUSAL.fullmatch(tidy(text))):
            rows[class_key(text)] += unknown[text]
            spelling.setdefault(class_key(text), text)
    sizes = np.array(list(counts.values()))
    stray = min(_MOST_STRAY_ROWS, _STRAY_SHARE * (sizes @ sizes) / max(sizes.sum(), 1))
    short = [key for key in spelling if len(key.split()) <= _MOST_WORDS and rows[key] > stray]
    # An answer that explains or mentions a shorter one is that class.
    names: list[str] = []
    for length in sorted({len(key.split()) for key in short}):
        finder = ClassFinder(names, {})
        alike = (spelling[key] for key in short if len(key.split()) == length)
        names += [text for text in alike if not _restates(text, finder, names, rows)]
    return names


def _restates(text: str, finder: ClassFinder, names: list[str], rows: Counter[str]) -> bool:
    found = finder.find(text)
    return found >= 0 and 4 * rows[class_key(text)] < rows[class_key(names[found])]


def _numbers(texts: Iterable[str]) -> Iterable[Label]:
    """The texts that can stand beside classes that are numbers or booleans."""
    for key in map(class_key, texts):
        with suppress(ValueError):
            number = key == "true" if key in ("true", "false") else float(key)
            yield int(number) if isinstance(number, float) and number.is_integer() else number


def check_match(guesses: Guesses, classes: Sequence[Label], renamed: Mapping[Label, Label]) -> None:
    """Refuse a source that names none of the classes."""
    found = guesses.positions(ClassFinder(classes, renamed))
    for name, codes, matched in zip(guesses.names, guesses.codes.T, found.T, strict=True):
        if matched.max() < 0:
            given = [guesses.answers[code] for code in pd.unique(codes).tolist() if code >= 0]
            if not given:
                raise InputError(f"The guesses in {name!r} are all empty.")
            listed = f"none of the classes ({examples(classes)})" if classes else "no class"
            raise InputError(
                f"The guesses in {name!r} ({examples(given)}) name {listed}. Spell them as the "
                "classes are spelled, or check that it is the right column."
            )
