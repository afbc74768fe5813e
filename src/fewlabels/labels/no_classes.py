"""Telling classes from what is none: measurements, lists of tags, and marks for "not seen"."""

import ast
import json
import re
from collections import Counter
from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import Any

import numpy as np

from fewlabels._arrays import Label
from fewlabels.errors import InputError, examples
from fewlabels.labels.keys import class_key
from fewlabels.labels.units import split_unit

MOST_CLASSES = 1_000
_DECLARE = "If they are classes after all, declare them: --classes, or `fewlabels classes --add`."
_AMOUNT = re.compile(
    r"[$€£¥]? ?([-+]?\d+(?:[., ]\d{3})*?)(?:[.,](\d+))?(?:e[-+]?\d+)?"
    r" ?(?:[%$€£]|[°µa-zA-Z/²³]{1,4})?"
)
_BETWEEN_TAGS = re.compile(r"\s*[;|,#]\s*|(?<=[^\W\d]{2}) ?[/+] ?(?=[^\W\d]{2})")
_LIST = re.compile(r"[\[{]|\([')]")
_NOT_SEEN = re.compile(
    r"[-–—]+|[\"〃]|\.+|\?\?+|to ?do|tb[cd]|missing|pending|skip(?:ped)?|no label|-9+"
    r"|(?:none|not) yet|(?:un ?|not (?:yet )?|to be )"
    r"(?:label+ed|seen|screened|reviewed|annotated|coded|rated|assigned|checked|tagged)"
)


def check_are_classes(
    labels: Iterable[Label], known: Collection[Label], *, several: bool = False
) -> None:
    """Refuse labels whose new values are measurements or lists of tags. `known` classes stand.

    A `Counter` stands for the labels that it counts. With `several`, they are single tags.
    """
    known, counts = set(known), Counter(labels)
    if not (new := [label for label in counts if label not in known]):
        return
    if _are_measurements(new, known, seldom_repeat=2 * len(new) > counts.total()):
        raise _measurements_refused(new)
    if not several and (tags := _lists_of_tags(new, known)):
        raise InputError(f"{tags_refused(tags)} {_DECLARE}")


def check_column(counts: Counter[Label], rows: int) -> None:
    """Refuse what shows only in a whole column: counts such as ages, and values that all differ."""
    keys = {class_key(label): count for label, count in counts.items()}
    if all(re.fullmatch(r"-?\d{1,15}", key) for key in keys):
        if _are_counts({int(key): keys[key] for key in sorted(keys, key=int)}):
            raise _measurements_refused(counts)
    # In a column that has only been begun, each class may have one example.
    elif len(counts) >= 30 and 3 * len(counts) > 2 * rows:
        raise InputError(
            f"The labels {examples(counts)} nearly all differ, as ids, dates and free texts do. "
            f"Is it the right column? {_DECLARE}"
        )


def _measurements_refused(labels: Collection[Label]) -> InputError:
    return InputError(
        f"The labels {examples(labels)} look like measurements. To predict a number, make a "
        f'project with --target number (in Python, target="number"). {_DECLARE}'
    )


def _are_counts(counts: dict[int, int]) -> bool:
    """Class numbers start from 0, 1 or a round number, and neighbours are not alike in size."""
    if len(counts) < 12:
        return False
    low, high = min(counts), max(counts)
    if len(counts) >= 20 and low >= 10 and low % 100 > 1 and 2 * len(counts) > high - low:
        return True
    sizes = np.sqrt(list(counts.values()))
    sizes -= sizes.mean()
    # Classes may be numbered by size. Otherwise the autocorrelation's standard error is 1/sqrt(n).
    hump = 0 < sizes.argmax() < len(sizes) - 1
    least = max(0.6, 2.5 / len(sizes) ** 0.5)
    return bool(hump and sizes[1:] @ sizes[:-1] > least * (sizes @ sizes))


def tags_refused(lists: Collection[Any]) -> str:
    """Say why such labels cannot be used."""
    return (
        f"Labels such as {examples(lists, most=3)} are lists of tags, and a row has one class. "
        'For several, make a project with --target tags (in Python, target="tags").'
    )


def as_list(cell: Any) -> list[Any] | None:
    """The items of a cell that is a list, or the text of one.

    >>> as_list('["late", "dirty"]'), as_list("[]"), as_list("[0, 10)"), as_list("late")
    (['late', 'dirty'], [], None, None)
    """
    if isinstance(cell, list | tuple | set | np.ndarray):
        return cell.tolist() if isinstance(cell, np.ndarray) else list(cell)
    if isinstance(cell, str) and _LIST.match(cell) and len(cell) < 100_000:
        # NumPy prints an array without commas.
        for parse in (json.loads, lambda text: ast.literal_eval(re.sub(r"'\s+'", "', '", text))):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                items = parse(cell)
                if isinstance(items, dict):  # As Label Studio's CSV has several choices.
                    items = items.get("choices", items.get("text")) if items else []
                return list(items) if isinstance(items, list | set | tuple) else None
    return None


def unseen_marks(labels: Collection[Label]) -> list[Label]:
    """Those of a column's distinct labels that may well stand for "not seen yet".

    >>> unseen_marks([-1, 0, 1]), unseen_marks([-1, 1]), unseen_marks(["ham", "TODO"])
    ([-1], [], ['TODO'])
    """
    keys = {class_key(label) for label in labels}
    numbers = {int(key) for key in keys if re.fullmatch(r"-?\d{1,9}", key)}

    def is_mark(key: str) -> bool:
        if key == "-1":  # It is a class on a scale about zero, and in the pair -1 and 1.
            return keys != {"-1", "1"} and -2 not in numbers
        if re.fullmatch("99+", key):
            return len(keys) > 1 and all(4 * n < int(key) for n in numbers - {int(key)})
        return bool(_NOT_SEEN.fullmatch(key)) and not (key.startswith("-") and "+" in keys)

    return [label for label in labels if is_mark(class_key(label))]


def _amount(label: Label) -> re.Match[str] | None:
    return _AMOUNT.fullmatch(text := str(label)) or _AMOUNT.fullmatch(split_unit(text)[0])


def _are_measurements(new: list[Label], known: set[Label], *, seldom_repeat: bool) -> bool:
    """Half stars are a few fractions, and class numbers are small or come again and again."""
    amounts = [found for label in [*new, *known] if (found := _amount(label))]
    if 2 * len(amounts) <= len(new) + len(known) or not any(map(_amount, new)):
        return False
    fractions = sum(bool((found[2] or "").strip("0")) for found in amounts)
    if fractions >= (10 if seldom_repeat else 30):
        return True
    whole = [float(re.sub(r"[., ]", "", found[1])) for found in amounts]
    return seldom_repeat and len(whole) >= 20 and max(whole) - min(whole) > MOST_CLASSES


def _lists_of_tags(new: list[Label], known: set[Label]) -> list[Label]:
    """The labels that join others. In a hierarchy, such as "card|lost", no part moves about."""
    texts = [label for label in new if isinstance(label, str)]
    if lists := [text for text in texts if as_list(text) is not None]:
        return lists
    split = {text: [*map(class_key, _BETWEEN_TAGS.split(text.strip("[]{}")))] for text in texts}
    joined = {
        text: parts
        for text, parts in split.items()
        if len(parts) > 1 and all(parts) and not re.fullmatch(r"\d+,5", text)
    }
    alone = {class_key(str(label).strip("[]{}")) for label in [*new, *known]}
    # "North east" is a class, unless there is also "east north".
    for text in texts:
        words = class_key(text).split()
        if len(set(words)) > 1 and " ".join(words[::-1]) in alone and alone.issuperset(words):
            joined[text] = words
    moving = {parts[0] for parts in joined.values()} & {parts[-1] for parts in joined.values()}
    return [
        text
        for text, parts in joined.items()
        if alone.issuperset(parts) or (len(moving) > (";" not in text) and moving & {*parts})
    ]
