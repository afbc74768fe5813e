"""Pools that stay in a folder of Parquet files, alone and on a real Dask cluster."""

import os
import shutil
import signal
import threading

import joblib
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

from fewlabels import Project, cluster
from fewlabels._parallel import spread
from fewlabels.errors import InputError, ProjectError
from fewlabels.project import outside

RNG = np.random.default_rng(0)
ROWS = pd.DataFrame(RNG.normal(size=(1200, 3)), columns=list("abc"))
ROWS["kind"] = RNG.choice(["p", "q"], 1200)
Y = np.where(ROWS["a"] + ROWS["b"] > 0, "up", "down")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(outside, "_FEW_ROWS", 100)  # So that scoring goes by parts, as at scale.
    folder = tmp_path / "rows"
    folder.mkdir()
    for number in range(6):
        ROWS[200 * number : 200 * (number + 1)].to_parquet(
            folder / f"{number}.parquet", index=False
        )
    return folder


def history(path, data, batches=3, **options):
    asked = []
    with Project.create(path, data, **options) as project:
        for _ in range(batches):
            rows = project.ask(10)
            project.tell(rows, Y[rows])
            asked.append(rows.tolist())
        project.export(path.with_suffix(".csv"))
    return asked, path.with_suffix(".csv").read_text()


@pytest.mark.parametrize("strategy", ["auto", "margin"])
def test_a_folder_gives_the_batches_of_a_stored_table(tmp_path, folder, strategy):
    stored, _ = history(tmp_path / "stored.fl", ROWS, strategy=strategy)
    referred, export = history(tmp_path / "outside.fl", folder, strategy=strategy)
    assert referred == stored and export.count("\n") == 1201


def test_a_changed_folder_is_refused_and_a_moved_one_is_not(tmp_path, folder):
    Project.create(tmp_path / "p.fl", folder).close()
    moved = shutil.copytree(tmp_path, tmp_path / "copy", copy_function=shutil.copy)
    Project(moved / "p.fl").close()
    data = bytearray((folder / "2.parquet").read_bytes())
    data[500] ^= 1
    (folder / "2.parquet").write_bytes(data)
    (folder / "5.parquet").rename(folder / "6.parquet")
    with pytest.raises(ProjectError, match=r"missing: '5.*new: '6.*changed: '2"):
        Project(tmp_path / "p.fl")


def test_nothing_is_written_among_the_rows(folder, run):
    ROWS.assign(label=Y)[:200].to_csv("new.csv", index=False)
    run("init", "p.fl", folder)
    for words in ["next"], ["export"], ["history"], ["predict", "new.csv"]:
        said = run(words[0], "p.fl", *words[1:], "-o", folder / "out.parquet", fails=True)
        assert "among the project's own rows" in said
    assert "0 pending" in run("status", "p.fl")


def test_files_with_other_columns_are_refused(tmp_path, folder):
    ROWS.drop(columns="c").to_parquet(folder / "9.parquet")
    with pytest.raises(InputError, match=r"9\.parquet"):
        Project.create(tmp_path / "p.fl", folder)


def test_a_cluster_gives_the_same_batches_even_when_a_worker_is_killed(tmp_path, folder):
    alone = history(tmp_path / "alone.fl", folder)
    settings = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **settings) as local, Client(local) as client:
        workers = set(client.run(os.getpid).values())
        with cluster(local.scheduler_address):
            assert set(spread(lambda _: os.getpid(), range(20))) <= workers
            # A forest asks joblib for threads, and its trees should stay in this process.
            assert joblib.Parallel(prefer="threads")([joblib.delayed(os.getpid)()]) == [os.getpid()]
            assert history(tmp_path / "spread.fl", folder) == alone
            killer = threading.Timer(0.3, os.kill, [min(workers), signal.SIGKILL])
            killer.start()
            assert history(tmp_path / "killed.fl", folder) == alone
            assert killer.finished.is_set()
        assert min(workers) not in client.run(os.getpid).values()
