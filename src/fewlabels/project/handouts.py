"""Who holds which waiting rows, so that no row is with two people at once.

Holds are kept in the project file, where every process sees them, but not among its entries:
they come and go with open tabs, and the history must not depend on the front end.
"""

from __future__ import annotations

import json
import time
from collections.abc import Collection, Iterable
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from fewlabels.state.history import Entry

if TYPE_CHECKING:
    from fewlabels.project.saved_learner import SavedLearner

FILES = "files"
_NAME = "handouts"
# Each renewal is a write to the disk, so one that would add less than this is left out.
_RENEWAL_SECONDS = 10


class Hold(NamedTuple):
    """Rows with one holder, until a Unix time or, with None, until they are answered."""

    rows: list[int]
    until: float | None


class Handouts:
    """Hands out the rows that wait: those sent back for review, then the pending in order."""

    def __init__(self, project: SavedLearner) -> None:
        self._project = project

    def ask(self, holder: str, n: int, **how: Any) -> list[int]:
        """Like `take`, but draws what is missing, with the options of `Project.ask`."""
        project, plain = self._project, all(v is None or v is False for v in how.values())
        # Rows that a page drew ahead are no longer needed once the goal is met.
        if len(project.pending) and plain and (goal := project.goal) and goal.met:
            return self.take(holder, n, besides=set(project.pending.tolist()))
        while len(rows := self.take(holder, n)) < n:
            pending = len(project.pending)
            if len(project.ask(pending + n - len(rows), **how)) <= pending:
                return self.take(holder, n)
        return rows

    def take(
        self, holder: str, n: int, *, seconds: float | None = None, besides: Collection[int] = ()
    ) -> list[int]:
        """Up to `n` waiting rows that nobody else holds, the holder's own first.

        A hold without `seconds` adds to the holder's earlier one, since those rows are still out.
        """
        with self._project.ledger.transaction():
            holds = self.holds()
            own = holds.get(holder, Hold([], None)).rows
            offered = (row for row in [*own, *self._free(holds)] if row not in besides)
            rows = list(islice(offered, n))
            if seconds is None:
                self._save(holds, holder, Hold(list(dict.fromkeys([*own, *rows])), None))
            else:
                self._save(holds, holder, Hold(rows, time.time() + seconds))
        return rows

    def keep(self, holder: str, row: int, seconds: float) -> bool:
        """Hold this very row, unless it no longer waits or someone else has it."""
        with self._project.ledger.transaction():
            holds = self.holds()
            if row not in self._free({name: holds[name] for name in holds if name != holder}):
                return False
            self._save(holds, holder, Hold([row], time.time() + seconds))
        return True

    def release(self, holder: str) -> None:
        """Let others have the holder's rows."""
        with self._project.ledger.transaction():
            self._save(self.holds(), holder, Hold([], None))

    def draw_at_random(self, n: int) -> None:
        """Ask for `n` more rows, which needs no features. They count as rows that a user chose."""
        state = self._project.state
        with state.history.writing() as entries:
            unseen = np.setdiff1d(np.arange(sum(state.history.segments)), state.seen)
            rows = state.rng(2).choice(unseen, min(n, len(unseen)), replace=False)
            entries += [Entry("ask", row) for row in rows.tolist()]

    def free(self) -> list[int]:
        """The waiting rows that nobody holds."""
        return self._free(self.holds())

    def holds(self) -> dict[str, Hold]:
        """The holds in force, without the rows that have been answered."""
        saved = json.loads(self._project.ledger.cache(_NAME) or "{}")
        waiting, now = set(self._waiting()), time.time()
        return {
            holder: Hold(left, until)
            for holder, (rows, until) in saved.items()
            if (until is None or until > now) and (left := [row for row in rows if row in waiting])
        }

    def _waiting(self) -> Iterable[int]:
        history = self._project.state.history
        return history.in_review | history.pending

    def _free(self, holds: dict[str, Hold]) -> list[int]:
        held = {row for hold in holds.values() for row in hold.rows}
        return [row for row in self._waiting() if row not in held]

    def _save(self, holds: dict[str, Hold], holder: str, hold: Hold) -> None:
        old = holds.get(holder, Hold([], hold.until))
        if hold.rows != old.rows or (hold.until or 0) > (old.until or 0) + _RENEWAL_SECONDS:
            self._project.ledger.save_cache(_NAME, json.dumps(holds | {holder: hold}).encode())
