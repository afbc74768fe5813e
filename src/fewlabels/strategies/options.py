"""Options of a strategy, given as a dictionary that can be stored as JSON."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from fewlabels.errors import InputError, examples, unknown_name


class Option(NamedTuple):
    """A default, a test for other values, and the words for what passes it."""

    default: Any
    accepts: Callable[[Any], bool]
    expected: str


def count(default: int | None) -> Option:
    """A whole number above 0."""
    return Option(default, lambda value: type(value) is int and value > 0, "a whole number above 0")


def positive(default: float | None) -> Option:
    """A number above 0."""
    return Option(default, lambda value: _is_number(value) and value > 0, "a number above 0")


def share(default: float) -> Option:
    """A number from 0 to 1."""
    return Option(default, lambda value: _is_number(value) and 0 <= value <= 1, "from 0 to 1")


def one_of(*names: str) -> Option:
    """One of some names, of which the first is the default."""
    return Option(names[0], lambda value: value in names, f"one of {examples(names)}")


def checked(owner: str, given: Mapping[str, Any], known: Mapping[str, Option]) -> dict[str, Any]:
    """The defaults, with the `given` values in their place.

    >>> checked("committee", {"members": 5}, {"members": count(10), "of": one_of("trees")})
    {'members': 5, 'of': 'trees'}
    """
    for name, value in given.items():
        if not known:
            raise InputError(f"{owner} takes no options; got {name!r}.")
        if name not in known:
            raise unknown_name(f"option of {owner}", name, known)
        option = known[name]
        if not (option.accepts(value) or (value is None and option.default is None)):
            raise InputError(f"{name} of {owner} must be {option.expected}; got {value!r}.")
    return {name: option.default for name, option in known.items()} | dict(given)


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value)
