"""Kill `init`, `next`, `add` and the page at random moments, and look for anything lost.

    python benchmarks/kills.py --kills 200

Most of a command's time goes on imports, where a kill proves nothing. So each victim is forked
from this process with its imports done, and is killed within the span of its real work.
"""

import argparse
import http.client
import json
import multiprocessing
import os
import signal
import socket
import sqlite3
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import closing, redirect_stdout, suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fewlabels import Project
from fewlabels.cli import main

ROWS = 5_000


def command(*words: Any) -> None:
    with Path(os.devnull).open("w") as nowhere, redirect_stdout(nowhere):
        main([str(word) for word in words], standalone_mode=False)


def start(*words: Any) -> Any:
    def in_own_group() -> None:
        os.setsid()
        command(*words)

    victim = multiprocessing.get_context("fork").Process(target=in_own_group)
    victim.start()
    return victim


def kill(victim: Any) -> bool:
    """Kill the victim and its children; say whether it was still running."""
    victim.kill()
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(victim.pid, signal.SIGKILL)
    victim.join()
    assert victim.exitcode in (0, -signal.SIGKILL), "the command failed by itself"
    return bool(victim.exitcode)


class Trial:
    """One project that lives through all the kills, and the labels it has acknowledged."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.rng = folder, np.random.default_rng(0)
        self.data, self.path = folder / "data.csv", folder / "kept.fl"
        pd.DataFrame(self.rng.normal(size=(ROWS, 4)), columns=list("abcd")).to_csv(
            self.data, index=False
        )
        self.acknowledged: dict[int, str] = {}
        self.spans: dict[str, float] = {}
        self.mid_write = 0
        command("init", self.path, self.data, "--classes", "yes,no", "--strategy", "random")
        command("next", self.path, "-o", folder / "first.csv")

    def interrupt(self, *words: Any) -> bool:
        """Run a command, and kill it within the time that its last whole run took."""
        began, victim = time.monotonic(), start(*words)
        span = self.spans.get(words[0])
        victim.join(None if span is None else self.rng.uniform(0, 1.1 * span))
        if not (killed := kill(victim)):
            self.spans[words[0]] = time.monotonic() - began
        return killed

    def init(self) -> bool:
        path = self.folder / "new.fl"
        killed = self.interrupt("init", path, self.data)
        assert killed or path.exists(), "init reported success without a project"
        if path.exists():
            with Project(path) as project:
                assert len(project.pool) == project.pool.features.shape[0] == ROWS, "half a project"
            path.unlink()
        return killed

    def next(self) -> bool:
        batch = self.folder / "batch.csv"
        with Project(self.path) as project:
            before = len(project.pending)
        killed = self.interrupt("next", self.path, "-n", before + 20, "-o", batch)
        with self.reopened() as project:
            assert len(project.pending) in (before, before + 20), "half a batch was drawn"
            if batch.exists():
                written = pd.read_csv(batch)["row_id"].tolist()
                assert written == project.pending.tolist(), "rows were shown but not recorded"
                batch.unlink()
        return killed

    def add(self) -> bool:
        rows = self.rng.choice(ROWS // 5, 500, replace=False).tolist()
        given = dict(zip(rows, self.rng.choice(["yes", "no"], 500).tolist(), strict=True))
        file = self.folder / "answers.csv"
        pd.DataFrame({"row_id": rows, "label": given.values()}).to_csv(file, index=False)
        killed = self.interrupt("add", self.path, file)
        with self.reopened() as project:
            if not killed or project.labels != self.acknowledged:
                self.acknowledged |= given
        return killed

    def page(self) -> bool:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        with Project(self.path) as project:
            project.ask(200)
        victim = start("label", self.path, "--port", port, "--no-browser")
        row, deadline = None, time.monotonic() + 60
        while row is None and time.monotonic() < deadline:
            with suppress(OSError):
                first = post(port, "next")
                row = first["row"]
            time.sleep(0.02)
        assert row is not None, "the page never answered"
        timer = threading.Timer(self.rng.uniform(0, 0.3), victim.kill)
        timer.start()
        with suppress(OSError, http.client.HTTPException):
            while row is not None:
                reply = post(port, "label", project=first["project"], row=row["row"], label="yes")
                self.acknowledged[row["row"]], row = "yes", reply["row"]
        timer.join()
        killed = kill(victim)
        with self.reopened() as project:
            # The answer in flight may have been saved without its acknowledgement arriving.
            if row is not None and row["row"] in project.labels:
                self.acknowledged[row["row"]] = "yes"
            # The dead page's hold on its row would lapse at some moment during a later trial.
            for holder in project.handouts.holds():
                project.handouts.release(holder)
        return killed

    def reopened(self) -> Project:
        self.mid_write += Path(f"{self.path}-journal").exists()
        return Project(self.path)

    def check(self) -> None:
        with Project(self.path) as project:
            assert project.labels == self.acknowledged, "a label is lost, or an import half applied"
        with closing(sqlite3.connect(self.path)) as connection:
            assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def post(port: int, action: str, **body: Any) -> Any:
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        headers = {"Content-Type": "application/json"}
        connection.request("POST", f"/api/{action}", json.dumps({"tab": "t", **body}), headers)
        reply = connection.getresponse()
        assert reply.status == 200, reply.read()
        return json.load(reply)


def run(count: int) -> int:
    kills: Counter[str] = Counter()
    faults = 0
    with tempfile.TemporaryDirectory() as folder:
        trial = Trial(Path(folder))
        steps: list[Callable[[], bool]] = [trial.init, trial.next, trial.add, trial.page]
        while kills.total() < count and not faults:
            step = steps[kills.total() % len(steps)]
            try:
                kills[step.__name__] += step()
                trial.check()
            except AssertionError as fault:
                print(f"{step.__name__}: {fault}")
                faults += 1
    print(f"{kills.total()} kills, {faults} faults: {dict(kills)}")
    print(f"{trial.mid_write} kills fell inside a write; {len(trial.acknowledged)} labels kept")
    return faults


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    sys.exit(run(parser.parse_args().kills))
