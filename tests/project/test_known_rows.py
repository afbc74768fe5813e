"""Rows are known again however they are saved or listed."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fewlabels import Project

_rng = np.random.default_rng(0)
ROWS = pd.DataFrame(
    {
        "fare": _rng.normal(50, 10, 40).round(2),
        "day": _rng.permutation(pd.date_range("2024-01-01", periods=40)),
        "llm": ["bus", "tram"] * 20,
    }
)


@pytest.mark.parametrize(
    "save",
    [
        lambda path: ROWS.to_parquet(path),
        lambda path: ROWS.to_json(path, orient="records", lines=True, date_format="iso"),
        lambda path: ROWS.to_csv(path, sep=";", decimal=",", date_format="%d.%m.%Y", index=False),
    ],
)
def test_rows_saved_by_another_program_are_not_added_again(tmp_path, save):
    ROWS[:30].to_csv(tmp_path / "a.csv", index=False)
    save(tmp_path / "b")
    with Project.create(tmp_path / "p.fl", tmp_path / "a.csv") as project:
        assert project.append(tmp_path / "b").tolist() == list(range(30, 40))


def test_a_row_with_known_cells_and_other_features_is_new(tmp_path):
    rows, vectors = ROWS.rename(columns={"llm": "by"}), _rng.normal(size=(41, 8))
    with Project.create(tmp_path / "p.fl", rows, label="by", features=vectors[:40]) as project:
        again = vectors[[40, 1]] + 0.001
        assert project.append(rows[:2].assign(by="tram"), features=again).tolist() == [40]
        assert [project.labels[row] for row in (0, 40)] == ["bus", "tram"]


@pytest.mark.parametrize("header", ["", "row_id\n"])
def test_rows_to_withdraw_may_be_a_bare_list(run, header):
    Project.create("p.fl", ROWS).close()
    Path("ids.txt").write_text(f"{header}3\n7\n")
    assert "Withdrew 2 rows" in run("withdraw", "p.fl", "--from", "ids.txt")


def test_a_class_that_only_guesses_name_says_how_to_be_rid_of_it(run):
    Project.create("p.fl", ROWS, guesses="llm").close()
    assert "Only the guesses" in run("classes", "p.fl", "--remove", "bus", fails=True)


def test_a_folders_files_may_be_typed_each_alone(tmp_path):
    (folder := tmp_path / "rows").mkdir()
    rows = ROWS.assign(note=[None] * 20 + ["late", "full"] * 10, fare=[*range(20), *ROWS.fare[20:]])
    rows[:20].assign(note=None).astype({"fare": int}).to_parquet(folder / "a.parquet")
    rows[20:].iloc[:, ::-1].to_parquet(folder / "b.parquet")
    Project.create(tmp_path / "p.fl", folder, label="llm").close()
    with Project(tmp_path / "p.fl") as project:
        project.export(tmp_path / "out.parquet")
    out = pd.read_parquet(tmp_path / "out.parquet")
    assert out["fare"].tolist() == rows["fare"].tolist()
    assert out["note"].fillna("").tolist() == rows["note"].fillna("").tolist()


def test_classes_between_semicolons_are_not_one_class(run):
    ROWS.to_csv("a.csv", index=False)
    assert "commas" in run("init", "p.fl", "a.csv", "--classes", "bus;tram", fails=True)
