"""One person answering rows one at a time, among others who do the same."""

from collections.abc import Collection
from typing import Any, NamedTuple

from fewlabels._arrays import Label
from fewlabels.errors import InputError
from fewlabels.project.class_list import check_name, offered
from fewlabels.project.handouts import Handouts
from fewlabels.project.saved_learner import SavedLearner
from fewlabels.state.answers import context_of, left_open, preamble
from fewlabels.state.history import Entry, History
from fewlabels.state.late_tags import introductions

# A hidden tab reports about once a minute; one that has been silent for longer is gone.
HOLD_SECONDS = 90.0
_FEWEST_NUMBERS, _ENOUGH_NUMBERS = 5, 20


class UnusualNumberError(InputError):
    """A number that is more likely a slip than a measurement, until the person confirms it."""


class Answer(NamedTuple):
    """A label as a person gave it.

    Of the classes or tags that the project lacks, it may name only the `new`. A number of which
    the person is not yet `sure` is questioned if it is unusual.
    """

    label: Any
    new: Collection[Label] = ()
    sure: bool = True


class Seat:
    """A place that holds one row at a time, such as a browser's tab.

    Each answer may be sent again when its reply is lost, and is recorded once. For that it names
    `seen`: the position of the row's latest answer when the row was shown, or None.
    """

    def __init__(self, project: SavedLearner, name: str) -> None:
        self._project, self._name = project, name
        self._handouts = Handouts(project)

    def next(self, *, besides: Collection[int] = ()) -> int | None:
        """The row that this seat holds, or else the first that is free."""
        rows = self._handouts.take(self._name, 1, seconds=HOLD_SECONDS, besides=besides)
        return rows[0] if rows else None

    def keep(self, row: int) -> bool:
        """Hold this row, unless it has been answered or has gone to someone else."""
        return self._handouts.keep(self._name, row, HOLD_SECONDS)

    def leave(self) -> None:
        """Let others have the row."""
        self._handouts.release(self._name)

    def answer(self, row: int, answer: Answer | None, *, who: str, seen: int | None) -> int | None:
        """Record an answer, or with None a skip, and give its position.

        The skip of a row that has been labelled meanwhile is not recorded, and gives None.
        """
        history = self._project.state.history
        with history.writing() as entries:
            self._check_row(history, row)
            label, before = (None, []) if answer is None else _read(self._project, answer)
            if (position := _given_already(history, row, label, who, seen)) is not None:
                return position
            if label is None and row in history.labels and row not in history.in_review:
                return None
            if answer is not None and not answer.sure:
                _check_usual(history, label)
            entries += [*before, Entry("skip" if label is None else "label", row, label, who=who)]
            position = len(history.entries) + len(entries) - 1
            # Taking the next row here lets one write to the disk serve both.
            self.next(besides=[row])
        return position

    def undo(self, position: int, *, who: str) -> int:
        """Put a row back as it was before this person's answer at `position`. Gives the row."""
        history = self._project.state.history
        with history.writing() as entries:
            entry = history.entries[position] if 0 <= position < len(history.entries) else None
            if entry is None or entry.kind not in ("label", "skip") or entry.who != who:
                raise InputError("Only an answer of your own can be undone.")
            assert entry.row is not None
            if position in history.answers(entry.row):
                entries.append(Entry("revert", entry.row, who=who, detail={"position": position}))
        return entry.row

    def _check_row(self, history: History, row: int) -> None:
        [id] = self._project.ids([row])
        if row in history.withdrawn:
            raise InputError(f"Row {id} has been taken out of the project.")


def _read(project: SavedLearner, answer: Answer) -> tuple[Label, list[Entry]]:
    """The answer's label as it is stored, and the entries for its new classes, tags or unit."""
    history, known = project.state.history, offered(project)
    target, context = history.target, context_of(history, known)
    [label] = target.checked([answer.label], known, context)
    if label is None:
        raise InputError("That is no label. To pass a row over, use Skip.")
    added = [name for name in target.classes_in(label) if name not in known]
    for name in added:
        if name not in answer.new:
            raise InputError(f"There is no {target.singular} {name!r} now.")
        check_name(name)
    # As with `add_classes`, a new tag is unknown on the earlier rows. But an open list stays open.
    entries = introductions(history, added, declared=True)
    if added and history.declared:
        entries.append(Entry("classes", detail={"classes": added}))
    return label, entries + preamble(history, [], context)


def _check_usual(history: History, value: Label) -> None:
    """Question a number far outside those so far, where a lost digit or mark would put it."""
    if len(values := sorted(history.labels.values())) < _FEWEST_NUMBERS:
        return
    # The range of a few says little, and one earlier slip must not make room for others.
    few = len(values) < _ENOUGH_NUMBERS
    low, high = (values[0], values[-1]) if few else (values[1], values[-2])
    margin = (high - low) * (2 if few else 1)
    # Where all have one sign, a tenth of the smallest is far out, however wide their range.
    tiny = value < low / 10 if low > 0 else high < 0 and value > high / 10
    if tiny or not low - margin <= value <= high + margin:
        text = history.target.text
        usual = f"{text(low)} to {text(high)}"
        raise UnusualNumberError(f"{text(value)} is far from the usual answers: {usual}.")


def _given_already(
    history: History, row: int, label: Label, who: str, seen: int | None
) -> int | None:
    """The position of the person's latest answer since they saw the row, if it is this answer."""
    for position in reversed(history.answers(row)):
        old = history.entries[position]
        if old.who == who and old.kind in ("label", "skip"):
            same = old.label == label and (seen is None or position > seen)
            return position if same else None
    return None


def decide(project: SavedLearner, row: int, label: Label, *, who: str, seen: int | None) -> None:
    """Settle a row's label or, with None, send the row back for review; but only as it was seen."""
    history = project.state.history
    with history.writing() as entries:
        [id] = project.ids([row])
        if row not in history.labels or history.answers(row)[-1] != seen:
            raise InputError(f"Row {id} has changed since you saw it. Look at it again.")
        if label is None:
            entries.append(Entry("review", row, who=who))
        else:
            label, _ = _read(project, Answer(label))
            # Choosing among labels says nothing of a tag that came after them.
            detail = {"settles": True} | (left_open(project.state.unknown_tags.get(row)) or {})
            entries.append(Entry("label", row, label, who=who, detail=detail))
