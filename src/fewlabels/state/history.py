"""What has happened so far: a list of entries that only grows, and the state it adds up to."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from fewlabels._arrays import Label
from fewlabels.labels.target import Target, target_named
from fewlabels.state.entries import (
    Entry,
    Freeze,
    Introduction,
    Kind,
    PastRound,
    Purpose,
    Pursuit,
    as_stored,
)

__all__ = ["Entry", "Freeze", "History", "Kind", "PastRound", "Purpose", "Pursuit"]

_NOT_TRAINING = {"describe", "notation", "round", "draw", "ask", "review", "freeze", "goal"}


class History:
    """The entries, and the present state of every row.

    Attributes
    ----------
    segments
        How many rows came at the start, and with each later append.
    introduced
        The tags that came after the first answers.
    notation
        The `unit` and the `decimal` mark in which numbers have been typed.
    foreseen
        The classes that were declared before any answer, so that no label can have prompted them.
    asked, answered
        For each row, the position of the entry that last showed it, or that last answered it.
    pending
        Rows that wait for an answer, oldest first (the keys of a dictionary keep their order).
    purposes
        Why each row was first drawn.
    sampled_from
        For each row of a declared random sample, how many rows the pool had then.
    votes
        For each row, each person's latest label since the row was last settled.
    in_review, confirmed
        Labelled rows that wait for a second look; and those whose label was given at one, or
        was settled.
    keys, descriptions
        The key that gives a class on the labelling page, and what labellers are told of it.
        `spent_keys` also has those of classes that are gone, which no other class may take.
    withdrawn
        Rows that are out of the pool, each with its entry's detail. Such a row has no label and
        no answer here, and gets them back when it is restored.
    pursuits
        Each goal that was set or cleared, in order.
    version
        Grows whenever the training data may have changed, so it can key a cache.
    """

    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self.target: Target = target_named("class")
        self.segments: list[int] = []
        self.introduced: dict[Label, Introduction] = {}
        self.notation: dict[str, str] = {}
        self.declared: list[Label] = []
        self.foreseen: list[Label] = []
        self.renamed: dict[Label, Label] = {}
        self.labels: dict[int, Label] = {}
        self.skipped: set[int] = set()
        self.pending: dict[int, None] = {}
        self.asked: dict[int, int] = {}
        self.answered: dict[int, int] = {}
        self.purposes: dict[int, Purpose] = {}
        self.rounds: list[PastRound] = []
        self.freezes: list[Freeze] = []
        self.sampled_from: dict[int, int] = {}
        self.votes: dict[int, dict[str | None, Label]] = {}
        self.in_review: dict[int, None] = {}
        self.confirmed: set[int] = set()
        self.keys: dict[Label, str] = {}
        self.spent_keys: set[str] = set()
        self.descriptions: dict[Label, str] = {}
        self.withdrawn: dict[int, dict[str, Any]] = {}
        self.pursuits: list[Pursuit] = []
        self._blobs: dict[str, bytes] = {}
        self._answers: dict[int, tuple[int, ...]] = {}
        self._renamings: list[tuple[int, Label, Label]] = []
        self.asks = 0
        self.version = 0
        self.is_held = False

    @property
    def classes(self) -> list[Label]:
        """Every class or tag that is declared or in use, sorted."""
        return sorted({*self.declared, *self.target.classes_among(self.labels.values())})

    @property
    def size(self) -> int:
        """How many rows are in the pool now. Positions run to `sum(segments)`."""
        return sum(self.segments) - len(self.withdrawn)

    @property
    def pursuit(self) -> Pursuit | None:
        """The goal in force."""
        return self.pursuits[-1] if self.pursuits and self.pursuits[-1].detail["kind"] else None

    @property
    def draw_mark(self) -> tuple[int, ...]:
        """Changes whenever a batch that was being drawn has to be drawn again."""
        checks = [len(freeze.draws) + freeze.stopped for freeze in self.freezes]
        steps = [len(pursuit.steps) for pursuit in self.pursuits]
        return self.asks, len(self.segments), len(self.withdrawn), *checks, *steps

    @property
    def hidden_columns(self) -> list[str]:
        """Columns whose predictions are being checked, which must not sway whoever labels."""
        checking = self.freezes and not self.freezes[-1].stopped
        return self.freezes[-1].detail.get("columns", []) if checking else []

    def drawn_for(self, *purposes: Purpose) -> list[int]:
        """The rows first drawn for one of `purposes`, in order."""
        return [row for row, purpose in self.purposes.items() if purpose in purposes]

    def answers(self, row: int) -> tuple[int, ...]:
        """The positions of a row's labels, skips, clears and reviews, without the reverted."""
        return self._answers.get(row, ())

    def vote_position(self, row: int, who: str | None) -> int:
        """The position of a person's latest label for a row."""
        labels = (at for at in reversed(self.answers(row)) if self.entries[at].kind == "label")
        return next(at for at in labels if self.entries[at].who == who)

    def label_now(self, position: int) -> Label:
        """An entry's label after later renamings, or None if its class has been removed."""
        return self._renamed_since(position, self.entries[position].label)

    def left_open(self, position: int) -> tuple[Label, ...]:
        """The tags that an answer said nothing about, after later renamings."""
        tags = (self.entries[position].detail or {}).get("unknown")
        return self._renamed_since(position, tuple(tags)) if tags else ()

    def _renamed_since(self, position: int, label: Label) -> Label:
        for at, old, new in self._renamings:
            if at > position:
                label = self.target.renamed(label, old, new)
        return label

    def store(self, data: bytes) -> str:
        """Keep bytes that are too many for an entry, which names them by the digest given back."""
        digest = hashlib.sha256(data).hexdigest()
        self._blobs[digest] = data
        return digest

    def stored(self, digest: str) -> bytes:
        """What `store` was given."""
        return self._blobs[digest]

    def refresh(self) -> None:
        """Take in what others have written. In memory there are no others."""

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keep a learner from refreshing, so that several figures describe one moment."""
        was, self.is_held = self.is_held, True
        try:
            yield
        finally:
            self.is_held = was

    @contextmanager
    def writing(self) -> Iterator[list[Entry]]:
        """Give a list to fill with entries, which are recorded all together or not at all."""
        entries: list[Entry] = []
        yield entries
        self.apply(entries)

    def apply(self, entries: list[Entry]) -> None:
        """Bring the state up to date with recorded entries."""
        for entry in entries:
            if entry.row is None:
                self._apply_to_pool(entry, entry.detail or {})
            else:
                self._apply_to_row(entry, entry.row)
            self.version += entry.kind not in _NOT_TRAINING or "description" in (entry.detail or ())
            self.entries.append(entry)

    def _apply_to_pool(self, entry: Entry, detail: dict[str, Any]) -> None:
        match entry.kind:
            case "target":
                self.target = target_named(detail["name"])
            case "introduce":
                self.introduced[entry.label] = Introduction(len(self.entries), detail["declared"])
            case "notation":
                self.notation = detail
            case "rows":
                self.segments.append(detail["count"])
            case "classes":
                self.declared = list(dict.fromkeys([*self.declared, *detail["classes"]]))
                if not self.votes:
                    self.foreseen = self.declared
            case "round":
                self.rounds.append(PastRound(detail))
            case "rename":
                self._rename(detail["old"], entry.label)
            case "remove":
                self._remove(entry.label)
            case "describe":
                if "key" in detail:
                    self.keys[entry.label] = detail["key"]
                    self.spent_keys.add(detail["key"])
                if "description" in detail:
                    self.descriptions[entry.label] = detail["description"]
            case "goal" if detail["action"] == "set":
                self.pursuits.append(Pursuit(len(self.entries), detail, entry.label))
            case "goal":
                self.pursuits[-1].steps.append((len(self.entries), entry))
            case "freeze" if detail["action"] == "start":
                position = len(self.entries)
                labels = list(map(as_stored, detail["classes"]))
                self.freezes.append(Freeze(position, detail, labels, detail["target"]))
            case "freeze":
                self.freezes[-1].target = detail["target"]
                self.freezes[-1].stopped = detail["action"] == "stop"

    def _apply_to_row(self, entry: Entry, row: int) -> None:
        if entry.kind == "draw":
            assert entry.purpose is not None
            self.purposes.setdefault(row, entry.purpose)
            if entry.purpose == "pick":
                self.rounds[-1].draws.append(entry)
            elif entry.purpose == "certify":
                self.freezes[-1].draws.append(entry)
            elif entry.purpose == "sample":
                self.sampled_from[row] = sum(self.segments)
            elif entry.purpose == "goal":
                self.pursuits[-1].steps.append((len(self.entries), entry))
            return
        if entry.kind == "withdraw":
            self.withdrawn[row] = entry.detail or {}
            self._forget(row)
            return
        if entry.kind == "restore":
            self.withdrawn.pop(row, None)
            if votes := self.votes.get(row):
                self.labels[row], self.answered[row] = [*votes.values()][-1], len(self.entries)
            elif row in self.asked:
                self.pending[row] = None
            return
        if entry.kind == "ask":
            self.skipped.discard(row)
            self.asks += 1
            self.asked[row] = len(self.entries)
            self.pending[row] = None
        elif entry.kind == "revert":
            assert entry.detail is not None
            self._revert(row, entry.detail["position"])
        else:
            self._answers[row] = (*self.answers(row), len(self.entries))
            self._answer(entry, row, len(self.entries))

    def _answer(self, entry: Entry, row: int, position: int) -> None:
        if entry.kind == "review":
            self.in_review[row] = None
            self.confirmed.discard(row)
            return
        settles = bool(entry.detail and entry.detail.get("settles"))
        if row in self.in_review:
            del self.in_review[row]
            if entry.kind == "skip":
                return  # Passing over a second look takes no label back.
            if entry.kind == "label":
                self.confirmed.add(row)
        elif settles:
            self.confirmed.add(row)
        elif entry.label != self.labels.get(row):
            self.confirmed.discard(row)
        self.skipped.discard(row)
        self.pending.pop(row, None)
        self.answered[row] = position
        votes = self.votes.setdefault(row, {})
        votes.pop(entry.who, None)
        if entry.kind == "label":
            if settles:
                votes.clear()
            votes[entry.who] = entry.label
        # One person's skip or undo takes back their own label, never a colleague's.
        if votes:
            self.labels[row] = next(reversed(votes.values()))
            return
        self.labels.pop(row, None)
        if entry.kind == "skip":
            self.skipped.add(row)
        else:
            del self.answered[row]
            if row in self.asked:
                self.pending = {row: None, **self.pending}

    def _revert(self, row: int, position: int) -> None:
        """Add the row's answers up again, as if the one at `position` had never been given."""
        self._answers[row] = tuple(at for at in self.answers(row) if at != position)
        self._forget(row)
        self.votes[row] = {}
        if row in self.asked:
            self.pending = {row: None, **self.pending}
        for at in self._answers[row]:
            entry = self.entries[at]._replace(label=self.label_now(at))
            if entry.kind == "label" and entry.label is None:
                entry = entry._replace(kind="clear")
            self._answer(entry, row, at)
        if row in self.withdrawn:
            self._forget(row)

    def _forget(self, row: int) -> None:
        self.skipped.discard(row)
        self.confirmed.discard(row)
        for state in (self.labels, self.pending, self.answered, self.in_review):
            state.pop(row, None)

    def _remove(self, old: Label) -> None:
        """Drop a class that no row has. An overruled vote for it goes too."""
        self._renamings.append((len(self.entries), old, None))
        self.declared = [label for label in self.declared if label != old]
        self.foreseen = [label for label in self.foreseen if label != old]
        self.renamed = {was: label for was, label in self.renamed.items() if label != old}
        for row, votes in self.votes.items():
            left = {who: self.target.renamed(label, old, None) for who, label in votes.items()}
            self.votes[row] = {who: label for who, label in left.items() if label is not None}
        for notes in (self.keys, self.descriptions, self.introduced):
            notes.pop(old, None)

    def _rename(self, old: Label, new: Label) -> None:
        def now(label: Label) -> Label:
            return new if label == old else label

        def label_now(label: Label) -> Label:
            return self.target.renamed(label, old, new)

        self._renamings.append((len(self.entries), old, new))
        # A merged tag has been known for as long as the older of the two.
        named = {*self.declared, *self.target.classes_among(self.labels.values())}
        both = [self.introduced.pop(tag, None) for tag in {old, new} & named]
        if both and None not in both:
            self.introduced[new] = min(filter(None, both))
        for notes in (self.keys, self.descriptions):
            if old in notes:
                notes.setdefault(new, notes.pop(old))
        self.declared = list(dict.fromkeys(map(now, self.declared)))
        self.foreseen = list(dict.fromkeys(map(now, self.foreseen)))
        self.labels = {row: label_now(label) for row, label in self.labels.items()}
        self.renamed = {was: now(label) for was, label in self.renamed.items()} | {old: new}
        self.renamed.pop(new, None)
        for freeze in self.freezes:
            freeze.classes = list(map(label_now, freeze.classes))
        for pursuit in self.pursuits:
            pursuit.wanted = now(pursuit.wanted)
        for votes in self.votes.values():
            votes.update({who: label_now(label) for who, label in votes.items()})
