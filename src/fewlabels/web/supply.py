"""Keeping enough rows drawn ahead of the labellers, and the figures fresh."""

import time
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from dataclasses import dataclass
from typing import Any

from fewlabels.project import Project, browsing
from fewlabels.web import jobs
from fewlabels.web.worker import Worker, in_words

# The fewest and the most rows in a draw, by the kind of goal. Rows drawn early are chosen by an
# older model, and may outlast a goal; a search gains most from each single find.
_DRAW_SIZES = {None: (10, 200), "right": (10, 20), "width": (10, 20), "find": (3, 20)}
_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 3.0, 30.0


@dataclass
class _Line:
    """Jobs of one kind, one after another."""

    worker: Worker
    job: Future[Any] | None = None
    started: float = 0.0
    not_before: float = 0.0
    pause: float = _PAUSE_SECONDS
    trouble: str | None = None

    def is_free(self) -> bool:
        return self.job is None and time.monotonic() >= self.not_before

    def start(self, job: Callable[..., Any], *arguments: Any) -> None:
        self.job, self.started = self.worker.submit(job, *arguments), time.monotonic()

    def collect(self) -> dict[str, Any] | None:
        """The result of a job that has just ended. One that failed is tried again after a pause."""
        if self.job is None or not self.job.done():
            return None
        job, self.job = self.job, None
        if error := CancelledError() if job.cancelled() else job.exception():
            self.trouble, self.not_before = in_words(error), time.monotonic() + self.pause
            self.pause = min(2 * self.pause, _LONGEST_PAUSE_SECONDS)
            return None
        self.trouble, self.pause = None, _PAUSE_SECONDS
        return job.result()


class Supply:
    """Call `tend` often, and from one thread at a time.

    Attributes
    ----------
    goal, figures, suspects
        The latest that are known, a few seconds old. `suspects` is None until they can be judged.
    """

    def __init__(self, project: Project, handle: str, drawing: Worker, scoring: Worker) -> None:
        self._project, self._address = project, (project.path, handle)
        self._draws, self._scores = _Line(drawing), _Line(scoring)
        self._pace = self._labeled_then = 0
        self._dry_at: int | None = None
        self._drawn_at = self._scored_at = self._goal_at = -1
        self.prepared = project.prepared
        self.goal: dict[str, Any] | None = None
        self.figures: dict[str, Any] | None = None
        self.suspects: list[Any] | None = None

    @property
    def dry(self) -> bool:
        """Whether no more rows can be drawn as things stand."""
        return self._dry_at == browsing.moment(self._project)

    @property
    def fresh(self) -> bool:
        """Whether the figures take in every answer."""
        return self._scored_at == browsing.moment(self._project)

    @property
    def met(self) -> bool:
        """Whether the goal was met when last judged, which an answer may have changed since."""
        return bool(self.goal and self.goal["met"])

    @property
    def goal_is_fresh(self) -> bool:
        return self._goal_at == browsing.moment(self._project)

    @property
    def progress(self) -> dict[str, Any] | None:
        """How far the features are, while they are being made."""
        if self.prepared or self._draws.job is None:
            return None
        return self._draws.worker.progress or {"doing": "Reading the rows", "share": None}

    @property
    def trouble(self) -> str | None:
        """Why the last job failed, until one has succeeded."""
        if self._draws.trouble:
            what = "New rows could not be chosen" if self.prepared else "The model could not start"
            return f"{what}. {self._draws.trouble}"
        return self._scores.trouble and f"The figures are out of date. {self._scores.trouble}"

    def forget_goal(self) -> None:
        """Drop what is known of a goal that has been changed."""
        self.goal, self._goal_at = None, browsing.moment(self._project)
        self._scores.not_before = 0.0

    def tend(self) -> None:
        """Collect the jobs that have ended, and start those that are needed."""
        project, moment = self._project, browsing.moment(self._project)
        self._collect()
        if not self.prepared:
            if self._draws.is_free():
                self._draws.start(jobs.prepare, *self._address)
            slow = time.monotonic() > self._draws.started + _PAUSE_SECONDS or self._draws.trouble
            if slow and not project.handouts.free():
                project.handouts.draw_at_random(1)
            return
        ahead = self._ahead()
        low = len(project.handouts.free()) < ahead
        if low and self._draws.is_free() and not self.dry and not self.met:
            self._drawn_at, self._labeled_then = moment, project.counts.labeled
            self._draws.start(jobs.draw, *self._address, ahead)
        # The first rows come before the first figures.
        starting = self._draws.job is not None and not project.counts.pending
        if self._scores.is_free() and not self.fresh and not starting:
            self._scores.start(jobs.figures, *self._address)

    def _ahead(self) -> int:
        """The lead that the labellers' pace needs, and no more."""
        aim = browsing.aim(self._project)
        least, most = _DRAW_SIZES[aim.kind if aim else None]
        return min(most, max(least, self._pace))

    def _collect(self) -> None:
        if (drawn := self._draws.collect()) is not None and not self.prepared:
            self.prepared = True
        elif drawn is not None:
            self._note_goal(drawn)
            self._dry_at = self._drawn_at if drawn["dry"] else None
            meanwhile = self._project.counts.labeled - self._labeled_then
            self._pace = max(3 * meanwhile, self._ahead() * 3 // 4)
        if scored := self._scores.collect():
            self._note_goal(scored)
            self._scored_at = scored["moment"]
            self.figures, self.suspects = scored["figures"], scored["suspects"]
            self._scores.not_before = self._scores.started + _PAUSE_SECONDS * (not self.met)

    def _note_goal(self, result: dict[str, Any]) -> None:
        if result["moment"] >= self._goal_at:
            self.goal, self._goal_at = result["goal"], result["moment"]
