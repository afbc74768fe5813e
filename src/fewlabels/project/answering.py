"""One person answering rows one at a time, among others who do the same."""

from collections.abc import Collection

from fewlabels._arrays import Label
from fewlabels.errors import InputError
from fewlabels.labels.checking import checked_labels
from fewlabels.labels.spelling import is_skip
from fewlabels.project.class_list import offered
from fewlabels.project.handouts import Handouts
from fewlabels.project.saved_learner import SavedLearner
from fewlabels.state.history import Entry, History

# A hidden tab reports about once a minute; one that has been silent for longer is gone.
HOLD_SECONDS = 90.0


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

    def answer(
        self, row: int, label: Label, *, who: str, seen: int | None, new_class: bool = False
    ) -> int | None:
        """Record a label, or with None a skip, and give its position.

        The skip of a row that has been labelled meanwhile is not recorded, and gives None.
        """
        history = self._project.state.history
        with history.writing() as entries:
            self._check_row(history, row)
            if (position := _given_already(history, row, label, who, seen)) is not None:
                return position
            if label is None and row in history.labels and row not in history.in_review:
                return None
            if label is not None and label not in (classes := offered(self._project)):
                if not new_class:
                    raise InputError(f"There is no class {label!r} now.")
                if is_skip(str(label)):
                    raise InputError(f"{label!r} is not a class. To pass a row over, use Skip.")
                [label] = checked_labels([label], classes)
                if history.declared:
                    entries.append(Entry("classes", detail={"classes": [label]}))
            entries.append(Entry("skip" if label is None else "label", row, label, who=who))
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
        elif label not in project.classes:
            raise InputError(f"There is no class {label!r} now.")
        else:
            entries.append(Entry("label", row, label, who=who, detail={"settles": True}))
