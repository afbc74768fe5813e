"""Real processes against real files: kills, rival writers, full disks and damage."""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from fewlabels import Project
from fewlabels.errors import ProjectError

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX limits and permissions")
KILLS = Path(__file__).parents[2] / "benchmarks" / "kills.py"


@pytest.fixture
def path(tmp_path, orders):
    frame, y = orders
    with Project.create(tmp_path / "p.fl", frame, id="order", strategy="random") as project:
        project.tell(range(10), y[:10])
    return project.path


def labels(path):
    with Project(path) as project:
        return project.labels


def refused(setup, *words):
    """Run a command in a process that `setup` has hampered, and give its one-line error."""
    code = f"import sys; from fewlabels.cli import main; {setup}; main(sys.argv[1:])"
    done = subprocess.run([sys.executable, "-c", code, *words], capture_output=True, text=True)
    assert done.returncode == 1 and "Traceback" not in done.stderr, done.stderr
    return done.stderr


def answers(folder, rows):
    file = folder / "answers.csv"
    file.write_text("row_id,label\n" + "".join(f"{row:03},large\n" for row in rows))
    return file


@posix
def test_kills_at_random_moments_lose_nothing():
    done = subprocess.run([sys.executable, KILLS, "--kills", "8"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "8 kills, 0 faults" in done.stdout


def test_four_writers_at_once(path):
    code = """
import sys
from fewlabels import Project
number = int(sys.argv[2])
with Project(sys.argv[1]) as project:
    print(flush=True)
    input()
    for row in range(20 + number, 120, 4):
        project.tell(row, "large", who=f"writer {number}")
        project.ask(len(project.pending) + (row % 5 == 0))
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    writers = [subprocess.Popen([sys.executable, "-c", code, path, n], **pipes) for n in "0123"]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        os.write(writer.stdin.fileno(), b"\n")
    for writer in writers:
        writer.communicate()
        assert writer.returncode == 0
    with Project(path) as project:
        history = project.history()
    told = history[(history["kind"] == "label") & history["who"].notna()]
    assert dict(zip(told["row_id"], told["who"], strict=True)) == {
        f"{row:03}": f"writer {row % 4}" for row in range(20, 120)
    }
    assert history[history["kind"] == "ask"]["row_id"].is_unique


@posix
@pytest.mark.parametrize("room", ["0", "os.path.getsize(sys.argv[2])"])
def test_a_full_disk_changes_nothing(path, room):
    before = labels(path)
    limit = f"import os, resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({room},) * 2)"
    file = answers(path.parent, range(10, 200))
    assert "full" in refused(limit, "add", path, file, "--who", "x" * 200)
    assert labels(path) == before


@posix
def test_a_full_disk_leaves_no_half_made_project(tmp_path, orders):
    orders[0].to_csv(tmp_path / "orders.csv", index=False)
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (50_000,) * 2)"
    refused(limit, "init", tmp_path / "new.fl", tmp_path / "orders.csv")
    assert [file.name for file in tmp_path.iterdir()] == ["orders.csv"]


@posix
def test_a_read_only_folder_can_be_read_but_not_written(path):
    before, file = labels(path), answers(path.parent, [50])
    # Root ignores permissions unless it gives up the capabilities to.
    plain = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    path.parent.chmod(0o555)
    try:
        added, listed = (
            subprocess.run(
                [*plain, sys.executable, "-m", "fewlabels", *words], capture_output=True, text=True
            )
            for words in (["add", path, file], ["classes", path])
        )
    finally:
        path.parent.chmod(0o755)
    assert added.returncode == 1 and "nothing was changed" in added.stderr
    assert listed.returncode == 0 and "large" in listed.stdout
    assert labels(path) == before


@pytest.mark.parametrize("kept", [50, 100, 20_000, -16_384, -1])
def test_a_truncated_file_is_refused(path, kept):
    cut = path.read_bytes()[:kept]
    path.write_bytes(cut)
    with pytest.raises(ProjectError, match=r"cut short|not a fewlabels project"):
        Project(path)
    assert path.read_bytes() == cut


@pytest.mark.parametrize("content", [b"", b"a,b\n1,2\n" * 100])
def test_a_file_that_is_no_project(tmp_path, run, content):
    (tmp_path / "data.csv").write_bytes(content)
    assert "not a fewlabels project" in run("status", "data.csv", fails=True)
    assert (tmp_path / "data.csv").read_bytes() == content


def test_another_programs_database(tmp_path):
    with closing(sqlite3.connect(tmp_path / "other.db")) as connection:
        connection.execute("CREATE TABLE settings (a)")
    with pytest.raises(ProjectError, match="not a fewlabels project"):
        Project(tmp_path / "other.db")


def test_a_newer_format(path):
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA user_version = 99")
    with pytest.raises(ProjectError, match="upgrade fewlabels"):
        Project(path)


def test_a_missing_project_is_not_made(tmp_path, run):
    assert "no project" in run("status", "typo.fl", fails=True)
    assert not list(tmp_path.iterdir())
