import json
import os

import numpy as np
import pandas as pd
import pytest

from fewlabels import Project
from fewlabels.io import parts
from fewlabels.io.reading import read_table
from fewlabels.io.writing import write_table

FRAME = pd.DataFrame({"key": np.arange(100, 160), "x": np.sin(np.arange(60)), "y2": [3, 4] * 30})
SAVED = {
    "shuffled": FRAME.sample(frac=1, random_state=0),
    "filtered": FRAME[FRAME["x"] > -0.5],
    "named index": FRAME.sample(frac=1, random_state=0).set_index("key"),
    "named range": FRAME.drop(columns="key").set_axis(pd.RangeIndex(100, 160, name="key")),
    "two levels": FRAME.set_index(["y2", "key"]),
}


@pytest.mark.parametrize("how", SAVED)
def test_an_index_never_moves_an_id(tmp_path, monkeypatch, how):
    monkeypatch.setattr(parts, "_OUTSIDE_ROWS", 16)
    (tmp_path / "rows").mkdir()
    SAVED[how].to_parquet(tmp_path / "rows/a.parquet", row_group_size=16)
    with Project.create(tmp_path / "p.fl", tmp_path / "rows", id="key") as project:
        project.tell([0, 1], ["a", "b"])
        project.export(tmp_path / "out.parquet")
    exported = pd.read_parquet(tmp_path / "out.parquet")
    assert exported["row_id"].tolist() == exported["key"].astype(str).tolist()
    for frame in (exported, read_table(tmp_path / "rows/a.parquet").frame):
        assert frame["x"].tolist() == SAVED[how]["x"].tolist() == list(np.sin(frame["key"] - 100))


def test_partitions_are_columns_and_a_writers_own_files_are_no_rows(tmp_path):
    frame = FRAME.assign(town=["St Ives", "a/b", None] * 20)
    frame.to_parquet(tmp_path, partition_cols=["town", "y2"])
    (tmp_path / "_temporary").mkdir()
    FRAME.to_parquet(tmp_path / "_temporary/a.parquet")
    found = parts.folder_parts(tmp_path)
    read = pd.concat(part.read().to_pandas() for part in found).sort_values("key")
    assert read["town"].fillna("").tolist() == frame["town"].fillna("").tolist()
    assert read["y2"].astype(int).tolist() == frame["y2"].tolist()
    assert len(found[0].read(["y2"])) == found[0].count
    stamps = {parts.relative(p, tmp_path): parts.stamp(p) for p in tmp_path.rglob("*.parquet")}
    parts.check_unchanged(tmp_path, stamps)


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_vectors_stay_vectors_and_are_written_whole(tmp_path, ending):
    vector = np.arange(1_200, dtype=np.float32) / 4
    pd.DataFrame({"n": [1], "v": [vector]}).to_parquet(tmp_path / "a.parquet")
    frame = read_table(tmp_path / "a.parquet").frame
    assert frame["v"][0].tolist() == vector.tolist()
    write_table(frame, tmp_path / f"b.{ending}")
    assert json.loads(read_table(tmp_path / f"b.{ending}").frame["v"][0]) == vector.tolist()


def test_a_folder_on_another_drive_is_named_in_full(tmp_path, monkeypatch):
    def relpath(*_):
        raise ValueError("path is on mount 'D:', start on mount 'C:'")

    with monkeypatch.context() as patch:
        patch.setattr(os.path, "relpath", relpath)
        found = parts.relative(tmp_path / "rows", tmp_path / "projects")
    assert found == (tmp_path / "rows").resolve().as_posix()
