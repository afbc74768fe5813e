"""Reading the labels that people typed."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from shlex import quote

from fewlabels._arrays import Label
from fewlabels.errors import InputError, examples
from fewlabels.labels.checking import SKIP, checked_classes
from fewlabels.labels.gaps import GAP, GAPS_OR_CLASSES, SPREADSHEET_ERROR
from fewlabels.labels.keys import class_key, same_date, tidy
from fewlabels.labels.no_classes import check_are_classes, unseen_marks

_SKIPS = (SKIP, "skip")


class ClassFinder:
    """Finds the class that a text names."""

    def __init__(
        self, classes: Iterable[Label], renamed: Mapping[Label, Label] | None = None
    ) -> None:
        self.all: list[Label] = []
        self._exact: dict[str, Label] = {}
        self._alike: dict[str, list[Label]] = {}
        for label in classes:
            self.add(label)
        self._renamed = {class_key(old): new for old, new in (renamed or {}).items()}

    def add(self, label: Label) -> Label:
        self.all.append(label)
        self._exact[str(label)] = label
        self._alike.setdefault(class_key(label), []).append(label)
        return label

    def find(self, text: str) -> Label | None:
        if text.strip() in self._exact:
            return self._exact[text.strip()]
        found = self._alike.get(class_key(text), [])
        if len(found) > 1:
            raise InputError(f"The label {text!r} could be any of the classes {examples(found)}.")
        return found[0] if found else self._renamed.get(class_key(text))

    def new(self, text: str) -> Label:
        """Spell a new class as a value of the others' type, if it can be one."""
        text = " ".join(unicodedata.normalize("NFC", text).split())
        if not self.all or isinstance(self.all[0], str):
            return text
        if (key := class_key(text)) in ("true", "false"):
            return key == "true"
        for number in (int, float):
            with suppress(ValueError):
                return number(key.replace(",", "."))
        return text

    def find_or_add(self, text: str) -> Label:
        found = self.find(text)
        return self.add(self.new(text)) if found is None else found


def is_skip(text: str) -> bool:
    """Whether a typed label passes the row over, unless a class has that name."""
    return tidy(text) in _SKIPS


def as_class(text: str, classes: list[Label]) -> Label:
    """The class that a typed text names, whatever its letter case; or else a new one.

    >>> as_class("Spam ", ["ham", "spam"]), as_class("3", [1, 2])
    ('spam', 3)
    """
    return ClassFinder(classes).find_or_add(text)


def respelled(
    labels: Iterable[Label], classes: list[Label], renamed: Mapping[Label, Label]
) -> list[Label]:
    """Labels in the classes' present spelling, where they differ as typed labels may.

    >>> respelled(["SPAM", "junk", "eggs"], ["spam"], {"junk": "spam"})
    ['spam', 'spam', 'eggs']
    """
    spelled = {class_key(old): new for old, new in renamed.items()}
    spelled |= {class_key(label): label for label in classes}
    return [label if label in classes else spelled.get(class_key(label), label) for label in labels]


def read_labels(
    texts: Iterable[str],
    classes: list[Label],
    *,
    closed: bool,
    renamed: Mapping[Label, Label],
    new: Iterable[str] = (),
    several: bool = False,
) -> dict[str, Label | None]:
    """Say which class each text means; `None` is a skip.

    A text that may be a slip, or that is outside a `closed` list, is refused unless it is in `new`.
    With `several`, the texts are single tags.

    >>> read_labels(["Spam ", "?", "eggs"], ["spam"], closed=False, renamed={})
    {'Spam ': 'spam', '?': None, 'eggs': 'eggs'}
    """
    known = ClassFinder(classes, renamed)
    for name in new:
        known.find_or_add(name)
    accepted = len(known.all)
    counts = Counter(texts)
    meaning: dict[str, Label | None] = {}
    for text, _ in counts.most_common():
        if known.find(text) is None and is_skip(text):
            meaning[text] = None
        else:
            meaning[text] = known.find_or_add(text)
    checked_classes(known.all, [])
    given: Counter[Label] = Counter()
    for text, count in counts.items():
        given[meaning[text]] += count
    del given[None]
    check_are_classes(given, known.all[:accepted], several=several)
    noun, nouns = ("tag", "tags") if several else ("class", "classes")
    questions, marks = {}, unseen_marks(known.all)
    for position, label in enumerate(known.all[accepted:], start=accepted):
        if SPREADSHEET_ERROR.fullmatch(tidy(str(label))):
            questions[label] = f"{label!r} is a spreadsheet's error, not a {noun}."
        elif like := [other for other in known.all[:position] if is_slip(label, other)]:
            questions[label] = f"Is {label!r} a slip for {like[0]!r}?"
        elif GAP.fullmatch(word := tidy(str(label))) or word in GAPS_OR_CLASSES or label in marks:
            questions[label] = f"Is {label!r} a {noun}? For no label, leave the cell blank."
        elif closed:
            questions[label] = f"{label!r} is not among the {nouns}."
    if questions:
        first = list(questions)[:10]
        listed = f" The {nouns} are {examples(classes, most=30)}." if closed else ""
        options = " ".join(f"--new-class {quote(str(label))}" for label in first)
        raise InputError(
            f"{' '.join(questions[label] for label in first)}{listed} "
            f"Correct the file, or confirm what is new with {options}."
        )
    return meaning


def is_slip(typed: Label, other: Label) -> bool:
    """Tell whether two classes differ as a slip of the fingers would make them."""
    if not isinstance(typed, str):
        return False
    if same_date(typed, other) and re.search(r"[a-z]|\d{4}", typed.lower()):
        return len(typed) > len(other)  # A spreadsheet made a date of a class such as 1-2.
    if abs(len(typed) - len(other)) > 3 or re.findall(r"\d+", typed) != re.findall(r"\d+", other):
        return False
    if _letters(typed) == _letters(other):
        return any(map(str.isalpha, typed))
    words, others = class_key(typed).split(), class_key(other).split()
    if len(words) != len(others):
        return False
    pairs = [pair for pair in zip(words, others, strict=True) if pair[0] != pair[1]]
    return len(pairs) == 1 and _is_misspelt(*sorted(pairs[0], key=len))


def _letters(text: str) -> str:
    """Drop accents, blanks and punctuation, but not the signs in A+ or <5."""
    text = unicodedata.normalize("NFKD", text.casefold())
    return re.sub(r"[\u0300-\u036f\s_.,;:!?'\"`´]|(?<=\w)-(?=\w)", "", text)


def _is_misspelt(short: str, long: str) -> bool:
    # Numerals and prefixes make other classes: stage ii and iii, typical and atypical.
    if re.fullmatch("[ivx]+", short + long) or long == f"a{short}" or not (short + long).isalpha():
        return False
    edits = _edits(short, long)
    if len(short) >= 8 and (short[:2], short[-2:]) == (long[:2], long[-2:]):
        return edits <= 2
    if len(long) <= 3:
        # Most short words are one letter from another: cat, car; so only swaps and doubles count.
        return len(long) == 3 and edits == 1 and set(short) == set(long)
    return edits == 1


def _edits(first: str, second: str) -> int:
    """Count the letters to insert, delete, replace or swap with their neighbour."""
    rows = [list(range(len(second) + 1))]
    for i, letter in enumerate(first, start=1):
        row = [i]
        for j, other in enumerate(second, start=1):
            best = min(rows[-1][j] + 1, row[-1] + 1, rows[-1][j - 1] + (letter != other))
            if i > 1 and j > 1 and letter == second[j - 2] and other == first[i - 2]:
                best = min(best, rows[-2][j - 2] + 1)
            row.append(best)
        rows.append(row)
    return rows[-1][-1]
