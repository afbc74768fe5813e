"""The goal `find`: read by rank until finds are rare, then prove the recall."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from fewlabels._arrays import Bools, Floats, Ints, Label
from fewlabels.estimates import recall
from fewlabels.evaluation.goals.find_report import Search, report
from fewlabels.evaluation.goals.goal import Delivery
from fewlabels.labels.keys import class_key
from fewlabels.state.history import Entry, Purpose
from fewlabels.state.state import State, positions

# The proof starts when the estimate gives the target this chance of being missed still. A frozen
# order learns no more, so a sample that would spare few rows waits until it is below their share.
_START_PROVING = 0.15
_KEYS = 8


def standing(state: State) -> Search:
    """The search's counts, what is proved, and what is likely."""
    search = _Search(state)
    history, wanted = state.history, search.wanted
    in_order = sorted(
        np.flatnonzero(search.labeled).tolist(), key=lambda row: history.answers(row)[0]
    )
    return report(
        wanted,
        search.target,
        finds=search.found[positions(in_order)],
        skipped=int(search.skipped.sum()),
        unread=int(search.unread.sum()),
        withdrawn=list(history.withdrawn.values()),
        left=None if search.order is None else len(search.needed),
        undecided=search.undecided,
        belief=search.belief,
        classes=history.classes,
        late=len(_unjudged(state, wanted)),
        noun=state.target.singular,
    )


def delivery(state: State) -> Delivery:
    """The machine's labels are no part of the search."""
    return Delivery(standing(state).text)


def draw(state: State, n: int) -> list[Entry] | None:
    """The next rows by rank or, during the proof, those that it needs."""
    search = _Search(state)
    if not len(candidates := _unseen(state)):
        return None
    if search.order is None and (search.freezes or search.finds_are_rare):
        return [search.freeze()]
    # Reading more by rank never harms the proof, so it goes on whenever finds have picked up.
    if search.order is None or (search.belief and not search.finds_are_rare):
        rows = _ranked(state, search.wanted, candidates, n)
    else:
        rows = np.concatenate([search.needed, np.setdiff1d(search.order, search.needed, True)])
        rows = rows[np.isin(rows, candidates)][:n]
    return _asking(rows, "goal")


def draw_likeliest(state: State, n: int, wanted: Label) -> list[Entry]:
    """Ask for the rows likeliest to be of a class, with or without a goal."""
    if not len(candidates := _unseen(state)):
        return []
    rows = _ranked(state, wanted, candidates, n)
    return [Entry("round", detail={"_find": True}), *_asking(rows, "pick")]


def _asking(rows: Ints, purpose: Purpose) -> list[Entry]:
    draws = [Entry("draw", row, purpose=purpose) for row in rows.tolist()]
    return draws + [Entry("ask", row) for row in rows.tolist()]


def _unseen(state: State) -> Ints:
    return np.setdiff1d(np.arange(sum(state.history.segments)), state.seen, assume_unique=True)


def _unjudged(state: State, wanted: Label) -> list[int]:
    """The rows that were labelled before the wanted tag came."""
    return [row for row, tags in state.unknown_tags.items() if wanted in tags]


def _ranked(state: State, wanted: Label, candidates: Ints, n: int) -> Ints:
    """Rank with every label but the candidates' own: a search can spare none for an audit."""
    from fewlabels.strategies.screening import Query, ranked

    history = state.history
    labeled = np.setdiff1d(positions([*history.labels]), candidates)
    classes = state.classes if state.target.several else state.classes_of(labeled)
    round = replace(
        state.round(candidates),
        labeled=labeled,
        y=state.encoded(labeled, classes),
        classes=classes,
        train=None,
    )
    round.training_weights = None
    pursuit = history.pursuit
    about = pursuit.detail.get("about", "") if pursuit and pursuit.wanted == wanted else ""
    return ranked(round, Query(wanted, about, _guessed(state, wanted)), min(n, len(candidates)))


def _guessed(state: State, wanted: Label) -> Floats | None:
    """For each row, the mean over the sources of their confidence for the class, or against it."""
    if state.guesses is None:
        return None
    from fewlabels.labels.guess_spelling import ClassFinder
    from fewlabels.labels.tag_guesses import TagFinder

    # A class that only the guesses name may be the wanted one, spelled otherwise.
    others = [label for label in state.classes if class_key(label) != class_key(wanted)]
    classes = list(dict.fromkeys([wanted, *state.history.classes, *others]))
    guesses, renamed = state.guesses, state.history.renamed
    if state.target.several:
        lists = map(TagFinder(classes, renamed).find, guesses.answers)
        signs = [0 if found is None else -1 if found.get(0, 0) < 0.5 else 1 for found in lists]
        votes = np.array([*signs, 0])[guesses.codes]
    else:
        guessed = guesses.positions(ClassFinder(classes, renamed))
        votes = np.select([guessed == 0, guessed > 0], [1, -1])
    return (votes * np.nan_to_num(guesses.confidence, nan=1.0)).mean(axis=1)


@dataclass
class _Search:
    """One moment of the search. Setting the goal again for the same class carries it on."""

    state: State

    def __post_init__(self) -> None:
        history = self.state.history
        assert history.pursuit
        self.wanted, self.target = history.pursuit.wanted, history.pursuit.detail["target"]
        pursuits = [p for p in history.pursuits if p.wanted == self.wanted]
        steps = [step for pursuit in pursuits for step in pursuit.steps]
        self.draws = [(at, entry.row) for at, entry in steps if entry.kind == "draw"]
        self.freezes: list[dict[str, Any]] = [e.detail for _, e in steps if e.detail]
        self.size = sum(history.segments)
        unjudged, named = self._mask(_unjudged(self.state, self.wanted)), history.target.classes_in
        self.labeled = self._mask(history.labels) & ~unjudged
        self.found = self._mask(
            r for r, told in history.labels.items() if self.wanted in named(told)
        )
        self.skipped = self._mask(history.skipped) | unjudged
        self.in_pool = ~self._mask(history.withdrawn)
        self.unread = self.in_pool & ~self.labeled & ~self.skipped
        self.allowed = recall.allowed_misses(int(self.found.sum()), self.target)

    def _mask(self, rows: Any) -> Bools:
        mask = np.zeros(self.size, bool)
        mask[positions([*rows])] = True
        return mask

    @cached_property
    def order(self) -> Ints | None:
        """The rows that had no label when the proof began, by rank. Later rows join them."""
        if not self.freezes or self.freezes[-1]["rows"] < self.size:
            return None
        return self._stored_order

    @property
    def _stored_order(self) -> Ints:
        data = self.state.history.stored(self.freezes[-1]["order"])
        return np.frombuffer(data, "<u4").astype(np.intp)

    @property
    def undecided(self) -> int:
        """Rows without a label that the sample cannot speak for."""
        if self.order is None:
            return int(self.skipped.sum())
        return int(self.skipped.sum() + self.unread.sum() - self.unread[self.order].sum())

    @cached_property
    def needed(self) -> Ints:
        """The unread rows that the proof needs as things stand, by rank."""
        assert self.order is not None
        # Saved projects rely on these keys, and NumPy promises only its raw bits to stay.
        bits = np.random.PCG64([self.state.seed, _KEYS, self.freezes[-1]["sample"]])
        keys = (bits.random_raw(self.size) >> 11) / 2**53
        needed = recall.rows_to_read(
            keys[self.order],
            (self.found | self.skipped)[self.order],
            recall.sample_rate(self.allowed, self.undecided),
        )
        return self.order[needed & self.unread[self.order]]

    @cached_property
    def belief(self) -> recall.Unfound | None:
        """The estimate of the unread wanted rows, from the rows that the search asked for."""
        answered = [at for at, row in self.draws if self.labeled[row]]
        later = self.state.history.entries[answered[-1] :] if answered else []
        if not answered or any(entry.kind == "rows" for entry in later):
            return None  # Nothing has been read yet of the newest rows.
        asked = positions([row for _, row in self.draws])
        rest = np.flatnonzero(self.unread) if self.order is None else self.order
        if self.order is None:
            rest = np.setdiff1d(rest, asked, assume_unique=True)
        rows = np.concatenate([np.setdiff1d(asked, rest, assume_unique=True), rest])
        rows = rows[(self.labeled | self.unread)[rows]]
        return recall.unfound(self.labeled[rows], self.found[rows]) if self.found.any() else None

    @property
    def finds_are_rare(self) -> bool:
        start = min(_START_PROVING, 1 - recall.sample_rate(self.allowed, 0))
        return bool(self.belief and self.belief.chance_over(self.allowed) <= start)

    def freeze(self) -> Entry:
        """Fix the order. After an append it is made anew, still blind to what the sample showed."""
        history = self.state.history
        if self.freezes:
            last = self.freezes[-1]
            rows = np.union1d(self._stored_order, np.arange(last["rows"], self.size))
            sample = last["sample"]
        else:
            rows, sample = np.flatnonzero(~self.labeled), len(history.pursuits)
        order = _ranked(self.state, self.wanted, rows, len(rows))
        digest = history.store(order.astype("<u4").tobytes())
        detail = {"action": "order", "order": digest, "rows": self.size, "sample": sample}
        return Entry("goal", detail=detail)
