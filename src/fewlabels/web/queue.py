"""Handing pending rows to browser tabs, and keeping enough of them drawn ahead."""

import time
from concurrent.futures import Future
from typing import Any

from fewlabels.state.history import History
from fewlabels.web.background import Background

# A hidden tab reports about once a minute; one that has been silent for longer is gone.
LEASE_SECONDS = 90.0
_BATCH = 10
_ESTIMATE_PAUSE_SECONDS = 5.0


class Queue:
    """No two tabs hold the same row. Call it from one thread at a time."""

    def __init__(self, history: History, background: Background) -> None:
        self._history = history
        self._background = background
        self._leases: dict[str, tuple[int, float]] = {}
        self._job: Future[Any] | None = None
        self._answered_at_start = 0
        self._ahead = _BATCH
        self._dry_at: int | None = None
        self._estimated = (-1, 0.0)
        self.estimates: dict[str, Any] | None = None
        self.trouble: str | None = None

    def row_for(self, tab: str) -> int | None:
        """The row that the tab holds, or else the oldest that nobody holds."""
        held = self._leases.pop(tab, (None, 0.0))[0]
        free = self._free()
        row = held if held in free else next(iter(free), None)
        if row is not None:
            self.hold(tab, row)
        return row

    def hold(self, tab: str, row: int) -> None:
        self._leases[tab] = row, time.monotonic()

    def renew(self, tab: str) -> None:
        if tab in self._leases:
            self.hold(tab, self._leases[tab][0])

    def release(self, tab: str) -> None:
        self._leases.pop(tab, None)

    @property
    def dry(self) -> bool:
        """Whether the pool has nothing more to draw."""
        return self._dry_at == len(self._history.segments)

    def tend(self) -> None:
        """Collect the background's last job, and give it the next: rows first, then estimates."""
        if self._job is not None:
            if not self._job.done():
                return
            self._collect(self._job)
        self._answered_at_start = len(self._history.answered)
        version, when = self._estimated
        if self.trouble:
            return
        if len(self._free()) < self._ahead and not self.dry:
            self._job = self._background.draw(self._ahead)
        elif version != self._history.version and time.monotonic() > when:
            self._estimated = self._history.version, time.monotonic() + _ESTIMATE_PAUSE_SECONDS
            self._job = self._background.estimate()

    def _collect(self, job: Future[Any]) -> None:
        self._job = None
        if error := job.exception():
            self.trouble = f"New rows cannot be chosen: {error} Start the page again."
            return
        if isinstance(result := job.result(), dict):
            self.estimates = result
        elif not result:
            self._dry_at = len(self._history.segments)
        # Rows drawn early are chosen by an older model, so the lead is only what the pace needs.
        answered = len(self._history.answered) - self._answered_at_start
        self._ahead = max(_BATCH, min(3 * answered, 20 * _BATCH), self._ahead * 3 // 4)

    def _free(self) -> list[int]:
        oldest = time.monotonic() - LEASE_SECONDS
        self._leases = {tab: lease for tab, lease in self._leases.items() if lease[1] > oldest}
        held = {row for row, _ in self._leases.values()}
        return [row for row in self._history.pending if row not in held]
