"""Drawing a batch: audit rows and the strategy's picks, shuffled together."""

import numpy as np

from fewlabels._arrays import Ints, Label
from fewlabels.state.history import Entry
from fewlabels.state.state import State, positions
from fewlabels.strategies.round import Picks


def draw_batch(
    state: State, n: int, *, audit_only: bool = False, find: Label = None
) -> list[Entry]:
    """The entries that draw up to `n` new rows, and then ask for them."""
    batch = _Batch(state)
    rng = state.rng(2)
    # Rounding at random keeps the share in batches of one, with no rhythm to give audit rows away.
    batch.audit(n if audit_only else int(state.split.share * n + rng.random()))
    if not audit_only:
        batch.pick(n - len(batch.rows), find)
        batch.audit(n - len(batch.rows))
    if len(batch.rows) < n and not len(state.split.candidates(batch.seen)):
        audit, others = state.split.copies_left(batch.seen, n - len(batch.rows), rng)
        batch.add_audit(audit)
        if not audit_only:
            batch.rows += others.tolist()
    return batch.draws + [Entry("ask", row) for row in rng.permutation(batch.rows).tolist()]


class _Batch:
    """The rows to show, and the draws behind them."""

    def __init__(self, state: State) -> None:
        self.state = state
        self.rows: list[int] = []
        self.draws: list[Entry] = []
        self._seen_before = state.seen

    @property
    def seen(self) -> Ints:
        return np.concatenate([self._seen_before, positions(self.rows)])

    def audit(self, n: int) -> None:
        split = self.state.split
        if n <= 0:
            return
        if self.state.copies_agree:
            self.add_audit(split.next_audit(self.seen, n))
        else:
            # A copy's label can no longer be told from its twin's, so the audit needs each one.
            self.add_audit(split.audit_order[~np.isin(split.audit_order, self.seen)][:n])

    def add_audit(self, rows: Ints) -> None:
        history = self.state.history
        drawn = sum(row not in history.withdrawn for row in history.drawn_for("audit"))
        drawn += sum(draw.purpose == "audit" for draw in self.draws)
        left = len(self.state.split.audit_order) - drawn
        for number, row in enumerate(rows.tolist()):
            self.draws.append(Entry("draw", row, purpose="audit", chance=1 / (left - number)))
            self.rows.append(row)

    def pick(self, n: int, find: Label) -> None:
        """Run the strategy until it has given `n` new rows; most need one round."""
        wanted = len(self.rows) + n
        if n <= 0 or not len(candidates := self.state.split.candidates(self.seen)):
            return
        round = self.state.round(candidates)
        while True:
            size = min(wanted - len(self.rows), len(round.candidates))
            if find is not None and find in round.classes:
                from fewlabels.strategies import screening

                picks = screening.pick(round, size, round.classes.index(find))
            else:
                picks = round.strategy.pick(round, size)
            new = self._add_picks(picks, round.candidates)
            if len(self.rows) >= wanted or len(new) == len(round.candidates):
                return
            round.candidates = np.setdiff1d(round.candidates, new, assume_unique=True)
            round.pending = np.union1d(round.pending, new)
            round.earlier = [*round.earlier, picks]

    def _add_picks(self, picks: Picks, candidates: Ints) -> Ints:
        chances = [None] * len(picks.rows) if picks.chances is None else picks.chances.tolist()
        self.draws.append(Entry("round", detail=picks.notes))
        self.draws += [
            Entry("draw", row, purpose="pick", chance=chance)
            for row, chance in zip(picks.rows.tolist(), chances, strict=True)
        ]
        rows = np.unique(picks.rows)
        new = rows[candidates.take(np.searchsorted(candidates, rows), mode="clip") == rows]
        self.rows += new.tolist()
        return new
