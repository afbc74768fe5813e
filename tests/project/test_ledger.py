"""The ledger checks itself: upgrades, files changed underneath it, and gaps."""

import gzip
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fewlabels import Project
from fewlabels.errors import ProjectError
from fewlabels.project.database import Database
from fewlabels.project.formats import FORMAT

X = np.random.default_rng(0).normal(size=(60, 2))
Y = np.where(X[:, 0] > 0, "a", "b")


def sql(path, statement, *values):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(statement, values).fetchall()


def contents(path):
    return [sql(path, f"SELECT * FROM {name}") for name in ("entries", "parts", "ids", "settings")]


@pytest.fixture
def old(tmp_path):
    saved = Path(__file__).with_name("saved") / "format-1.fl.gz"
    (tmp_path / "old.fl").write_bytes(gzip.decompress(saved.read_bytes()))
    return tmp_path / "old.fl"


@pytest.fixture
def path(tmp_path):
    with Project.create(tmp_path / "p.fl", X, strategy="random") as project:
        project.tell(range(10), Y[:10])
    return project.path


@pytest.fixture
def read_only(monkeypatch):
    """Open files as SQLite opens those that it may not write, which root always may."""
    connect = sqlite3.connect

    def reading(path, **options):
        return connect(f"{path.as_uri()}?mode=ro", uri=True, **options)

    return lambda: monkeypatch.setattr(sqlite3, "connect", reading)


def test_format_1_is_upgraded_with_all_that_it_holds(old):
    before = contents(old)
    featurizer = sql(old, "SELECT data FROM caches WHERE name = 'featurizer'")
    Project(old).close()
    assert contents(old) == before and sql(old, "PRAGMA user_version") == [(FORMAT,)]
    assert sql(old, "SELECT data FROM stored WHERE name = 'featurizer'") == featurizer


def test_a_failed_upgrade_leaves_the_file_as_it_was(old):
    sql(old, "UPDATE parts SET count = count + 1")
    before = old.read_bytes()
    with pytest.raises(ProjectError, match="damaged"):
        Project(old)
    assert old.read_bytes() == before


def test_a_read_only_format_1_opens_for_reading(old, read_only, tmp_path):
    before = old.read_bytes()
    with Project(shutil.copy(old, tmp_path / "copy.fl")) as copy:
        labels, accuracy = copy.labels, copy.accuracy()
    read_only()
    with Project(old) as project:
        assert (project.labels, project.accuracy()) == (labels, accuracy)
        with pytest.raises(ProjectError, match="read-only"):
            project.skip([0])
    assert old.read_bytes() == before


def test_stored_bytes_outlive_the_caches_and_are_checked(path):
    with Project(path) as project:
        digest = project.state.history.store(b"model")
        project.append(X + 1)
    sql(path, "DELETE FROM caches")
    with Project(path) as project:
        assert project.state.history.stored(digest) == b"model"
        sql(path, "UPDATE stored SET data = x'00' WHERE name = ?", digest)
        with pytest.raises(ProjectError, match="damaged"):
            project.state.history.stored(digest)


@pytest.mark.parametrize("labelled_since", [0, 5, 20])
def test_a_copy_put_over_an_open_project_is_not_written_to(path, labelled_since):
    backup = shutil.copy(path, path.with_name("backup.fl"))
    if labelled_since:
        with Project(backup) as other:
            other.tell(range(30, 30 + labelled_since), Y[30 : 30 + labelled_since])
    with Project(path) as project:
        project.tell(range(10, 15), Y[10:15])
        shutil.copyfile(backup, path)
        with pytest.raises(ProjectError, match="put in its place"):
            project.tell([20], Y[20:21])
    assert path.read_bytes() == backup.read_bytes()


@pytest.mark.skipif(os.name != "posix", reason="Windows cannot move an open file")
def test_a_project_moved_while_open_says_so(path):
    with Project(path) as project:
        path.rename(path.with_name("moved.fl"))
        with pytest.raises(ProjectError, match="moved, replaced or deleted"):
            project.tell([20], ["a"])


@pytest.mark.parametrize("writable", [True, False])
def test_a_ledger_with_a_gap_is_mended(path, read_only, writable):
    late = [
        (40, "2100-01-01", "label", 20, '"a"', None),
        (41, "2100-01-01", "draw", 21, None, "certify"),
        (42, "2100-01-01", "label", 21, '"a"', None),
        (43, "2100-01-01", "label", 99, '"a"', None),
        (19, "2100-01-02", "label", 20, '"b"', None),
    ]
    for record in late:
        sql(path, "INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, NULL, NULL, NULL)", *record)
    if not writable:
        read_only()
    with Project(path) as project:
        assert project.labels == dict(enumerate(Y[:10])) | {20: "b", 21: "a"}
        assert len(project.history()) == 14
        if writable:
            assert len(project.ask(5)) == 5
            assert b", 99, " in project.ledger.stored("set aside")


def test_an_export_is_of_one_moment_though_rows_arrive(path, tmp_path, monkeypatch):
    with Project(path) as project:
        project.export(tmp_path / "before.csv")
    machine_labels = Project.machine_labels

    def interrupted(project, **options):
        with Project(path) as other:
            other.tell(other.append(X * 9)[:5], ["c"] * 5)
        return machine_labels(project, **options)

    monkeypatch.setattr(Project, "machine_labels", interrupted)
    with Project(path) as project:
        project.export(tmp_path / "during.csv")
        assert project.counts.rows == 120
    assert pd.read_csv(tmp_path / "during.csv").equals(pd.read_csv(tmp_path / "before.csv"))


def test_writes_reach_the_disk_itself(path):
    with Project(path) as project:
        assert [project.ledger.value(f"PRAGMA {n}") for n in ("fullfsync", "synchronous")] == [1, 3]


def test_sqlite_gets_a_plain_name_since_a_uri_cannot_name_a_server(tmp_path, monkeypatch):
    given = []
    monkeypatch.setattr(sqlite3, "connect", lambda name, **options: given.append((name, options)))
    Database(tmp_path / "50% #1?.fl")
    assert given[0][0] == tmp_path / "50% #1?.fl" and not given[0][1].get("uri")
