"""The classes or tags as labellers see them: each with its key and its description."""

from collections import Counter
from itertools import chain
from typing import NamedTuple

from fewlabels._arrays import Label
from fewlabels.errors import InputError
from fewlabels.labels.spelling import is_skip
from fewlabels.project.saved_learner import SavedLearner
from fewlabels.state.history import Entry

_KEYS = "1234567890"


class Choice(NamedTuple):
    """A class, the digit that gives it if it has one, and what labellers are told of it."""

    label: Label
    key: str | None
    description: str


def choices(project: SavedLearner) -> list[Choice]:
    """The classes in the order of their keys. A class that is new gets its key here, for good."""
    history = project.state.history
    if _new_keys(project):
        with history.writing() as entries:
            new = _new_keys(project).items()
            entries += [Entry("describe", label=label, detail={"key": key}) for label, key in new]
    order = "0123456789" if "0" in map(str, history.keys) else _KEYS
    found = [
        Choice(label, history.keys.get(label), history.descriptions.get(label, ""))
        for label in offered(project)
    ]
    return sorted(found, key=lambda choice: order.index(choice.key) if choice.key else len(order))


def offered(project: SavedLearner) -> list[Label]:
    """The classes, the declared first; and the one that a goal is to find, even before it is."""
    pursuit = project.state.history.pursuit
    wanted = [] if pursuit is None or pursuit.wanted is None else [pursuit.wanted]
    return list(dict.fromkeys([*project.declared_classes, *wanted, *project.classes]))


def late_tags(project: SavedLearner) -> Counter[Label]:
    """On how many labelled rows each late tag is unknown."""
    return Counter(chain.from_iterable(project.state.unknown_tags.values()))


def check_name(name: Label) -> None:
    """Refuse a new name that would be read as a skip when it came back in a file."""
    if is_skip(str(name)):
        raise InputError(f"{name!r} cannot be a name. To pass a row over, use Skip.")


def _new_keys(project: SavedLearner) -> dict[Label, str]:
    """A class named by a digit has that key. No other gets a digit that begins a class's name."""
    history, classes = project.state.history, offered(project)
    free = [key for key in _KEYS if key not in history.spent_keys]
    keyless = [label for label in classes if label not in history.keys]
    own = {label: str(label) for label in keyless if str(label) in free}
    initials = {str(label)[0] for label in classes}
    # Key 3 must not give the class -1 or 12.
    worded = [label for label in keyless if any(map(str.isalpha, str(label)))]
    return own | dict(zip(worded, (key for key in free if key not in initials), strict=False))
