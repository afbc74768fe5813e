"""Drawing a batch: audit rows and the strategy's picks, shuffled together."""

from functools import cached_property
from typing import Any

import numpy as np

from fewlabels._arrays import Ints
from fewlabels.state.audit_share import audit_share, progress_notes
from fewlabels.state.audit_split import AuditSplit
from fewlabels.state.history import Entry
from fewlabels.state.state import State, positions
from fewlabels.strategies.round import Picks, Round

_RECENT_ROUNDS = 3


def draw_batch(state: State, n: int, *, audit_only: bool = False) -> list[Entry]:
    """The entries that draw up to `n` new rows, and then ask for them."""
    batch, rng = _Batch(state, state.split), state.rng(2)
    if audit_only:
        batch.audit(n)
    else:
        # Random rounding keeps the share in batches of one, with no rhythm to give audit rows away.
        batch.audit(int(batch.share(n) * n + rng.random()))
        batch.pick(n - len(batch.rows))
        batch.audit(n - len(batch.rows))
    batch.add_copies(n, rng, audit_only=audit_only)
    return batch.entries(rng)


def draw_audit(state: State, n: int) -> list[Entry]:
    """The entries that ask for the audit's next `n` rows, past the end of its slice if need be."""
    for past_the_end in (False, True):
        batch, rng = _Batch(state, state.split.whole if past_the_end else state.split), state.rng(2)
        batch.audit(n)
        batch.add_copies(n, rng, audit_only=True)
        if len(batch.rows) == n:
            break
    return batch.entries(rng)


def is_screening(state: State) -> bool:
    """Whether one of the latest rounds looked for rows of a class."""
    return any("_find" in past.notes for past in state.history.rounds[-_RECENT_ROUNDS:])


class _Batch:
    """The rows to show, and the draws behind them."""

    def __init__(self, state: State, split: AuditSplit) -> None:
        self.state, self.split = state, split
        self.rows: list[int] = []
        self.draws: list[Entry] = []
        self._seen_before = state.seen
        self._notes: dict[str, Any] = {}

    @property
    def seen(self) -> Ints:
        return np.concatenate([self._seen_before, positions(self.rows)])

    @cached_property
    def round(self) -> Round:
        return self.state.round(self.split.candidates(self.seen))

    def entries(self, rng: np.random.Generator) -> list[Entry]:
        return self.draws + [Entry("ask", row) for row in rng.permutation(self.rows).tolist()]

    def share(self, n: int) -> float:
        """The audit's share of `n` rows. A goal decides for itself what to measure."""
        state = self.state
        grows = state.audit == "auto" and state.target.exclusive
        if not grows or state.history.pursuit or not len(self.round.candidates):
            return self.split.share
        self._notes = progress_notes(state, self.round)
        return audit_share(state, n, self._notes)

    def audit(self, n: int) -> None:
        split = self.split
        if n <= 0:
            return
        if self.state.copies_agree:
            self.add_audit(split.next_audit(self.seen, n))
        else:
            # A copy's label can no longer be told from its twin's, so the audit needs each one.
            self.add_audit(split.audit_order[~np.isin(split.audit_order, self.seen)][:n])

    def add_copies(self, n: int, rng: np.random.Generator, *, audit_only: bool) -> None:
        """Fill the batch up to `n` rows, once nothing but copies of seen rows is left."""
        if len(self.rows) < n and not len(self.split.candidates(self.seen)):
            audit, others = self.split.copies_left(self.seen, n - len(self.rows), rng)
            self.add_audit(audit)
            if not audit_only:
                self.rows += others.tolist()

    def add_audit(self, rows: Ints) -> None:
        own = [draw.row for draw in self.draws if draw.purpose == "audit"]
        drawn = positions([*self.state.history.drawn_for("audit"), *own])
        left = int(np.isin(self.split.audit_order, drawn, invert=True).sum())
        for number, row in enumerate(rows.tolist()):
            self.draws.append(Entry("draw", row, purpose="audit", chance=1 / (left - number)))
            self.rows.append(row)

    def pick(self, n: int) -> None:
        """Run the strategy until it has given `n` new rows; most need one round."""
        wanted = len(self.rows) + n
        if n <= 0 or not len(candidates := self.split.candidates(self.seen)):
            return
        round = self.round
        round.candidates = candidates
        while True:
            size = min(wanted - len(self.rows), len(round.candidates))
            picks = round.strategy.pick(round, size)
            new = self._add_picks(picks, round.candidates)
            if len(self.rows) >= wanted or len(new) == len(round.candidates):
                return
            round.candidates = np.setdiff1d(round.candidates, new, assume_unique=True)
            round.pending = np.union1d(round.pending, new)
            round.earlier = [*round.earlier, picks]

    def _add_picks(self, picks: Picks, candidates: Ints) -> Ints:
        chances = [None] * len(picks.rows) if picks.chances is None else picks.chances.tolist()
        self.draws.append(Entry("round", detail=picks.notes | self._notes))
        self._notes = {}
        self.draws += [
            Entry("draw", row, purpose="pick", chance=chance)
            for row, chance in zip(picks.rows.tolist(), chances, strict=True)
        ]
        rows = np.unique(picks.rows)
        new = rows[candidates.take(np.searchsorted(candidates, rows), mode="clip") == rows]
        self.rows += new.tolist()
        return new
