"""Serving the page."""

import getpass
import logging
import socket
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from waitress import create_server

from fewlabels.errors import InputError
from fewlabels.project.ledger import is_project
from fewlabels.web.app import create_app
from fewlabels.web.guard import Guard
from fewlabels.web.office import Office
from fewlabels.web.starting import Starter
from fewlabels.web.uploads import LARGEST_UPLOAD
from fewlabels.web.worker import end_all

_THREADS = 8


class Serving(NamedTuple):
    """A server that is ready to `run`, the owner's link, and the colleagues' if there is one."""

    run: Any
    own_link: str
    shared_link: str | None


@contextmanager
def serving(
    path: Path | None, *, share: str | None, port: int, images: Path | None, who: str | None
) -> Iterator[Serving]:
    """Listen for the page of a project or, given a data file or nothing, for the start page."""
    address = share or "127.0.0.1"
    with ExitStack() as stack:
        try:
            listener = stack.enter_context(socket.create_server((address, port)))
        except OSError as error:
            raise InputError(
                f"Cannot listen on {address}, port {port}: {error.strerror}."
            ) from error
        host = socket.gethostname() if address == "0.0.0.0" else address
        link = f"http://{host}:{listener.getsockname()[1]}/"
        guard, office = Guard(link if share else None), stack.enter_context(closing(Office(images)))
        stack.callback(end_all)
        if path and (path.suffix == ".fl" or (path.is_file() and is_project(path))):
            office.first, path = office.open(path), None
        elif path and not path.exists():
            raise InputError(f"There is no project, file or folder at {path}.")
        starter = Starter(office, Path.cwd(), path)
        app = create_app(office, starter, guard, who or (None if share else getpass.getuser()))
        # Waitress warns whenever a request waits for a thread, which is no news to the user.
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        server = create_server(
            app, sockets=[listener], threads=_THREADS, max_request_body_size=LARGEST_UPLOAD + 1
        )
        shared = f"{link}?token={office.first.token}" if share and office.first else None
        yield Serving(server.run, f"{link}?token={guard.token}", shared)
