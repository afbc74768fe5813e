"""The errors that fewlabels raises. The command line prints them without a traceback."""

from collections.abc import Iterable
from itertools import islice


class FewLabelsError(Exception):
    """Parent of every error of ours."""


class InputError(FewLabelsError, ValueError):
    """An argument, a table or a label cannot be used as given."""


class NoLabelsError(FewLabelsError, ValueError):
    """The answer needs a model, and no row has a label yet."""


class ProjectError(FewLabelsError):
    """A project file cannot be made, read or written."""


class EmbeddingError(FewLabelsError):
    """The sentence-embedding model cannot be loaded."""


def examples(values: Iterable[object], most: int = 5) -> str:
    """List the first few values for a message.

    >>> examples("abc", most=2)
    "'a', 'b', ..."
    """
    first = list(islice(values, most + 1))
    shown = [repr(value.item() if hasattr(value, "item") else value) for value in first[:most]]
    return ", ".join(shown + ["..."] * (len(first) > most))


def unknown_name(what: str, name: object, known: Iterable[object]) -> InputError:
    """Build the error for a name that is not among the known ones."""
    listed = examples(known, most=30)
    choice = f"Choose from {listed}." if listed else "There is none yet."
    return InputError(f"Unknown {what} {name!r}. {choice}")
