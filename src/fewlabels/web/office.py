"""The projects that one server has open, and the workers behind them."""

import threading
import time
from pathlib import Path

from fewlabels.project import Project
from fewlabels.project.answering import HOLD_SECONDS
from fewlabels.web.desk import Desk, handle_of
from fewlabels.web.errands import Errands
from fewlabels.web.uploads import Uploads
from fewlabels.web.worker import Worker

# Rows to label matter more than figures.
_DRAWING_NICENESS, _SCORING_NICENESS = 2, 8


class Office:
    """Each project draws rows in a process of its own. All share one for the other slow work.

    Attributes
    ----------
    desks
        The open projects, by handle.
    first
        The project that the server was started on, if any.
    """

    def __init__(self, images: Path | None = None) -> None:
        self.images = images
        self._scoring = Worker(_SCORING_NICENESS)
        self._lock = threading.Lock()
        self.errands = Errands(self._scoring)
        self.uploads = Uploads()
        self.desks: dict[str, Desk] = {}
        self.first: Desk | None = None

    def open(self, path: Path) -> Desk:
        """The desk of the project at `path`. Projects that nobody labels let their memory go."""
        project = Project(path.absolute())
        with self._lock:
            if desk := self.desks.get(handle_of(project)):
                project.close()
                return desk
            for other in self.desks.values():
                if time.monotonic() > other.used + HOLD_SECONDS:
                    other.drawing.close()
            desk = Desk(project, Worker(_DRAWING_NICENESS), self._scoring, self.images)
            self.desks = self.desks | {desk.handle: desk}
        return desk

    def close(self) -> None:
        # A pool that is still winding down at the exit may print a traceback.
        self._scoring.close(wait=True)
        self.errands.close()
        self.uploads.close()
        for desk in self.desks.values():
            desk.drawing.close(wait=True)
            with desk.lock:
                desk.project.close()
