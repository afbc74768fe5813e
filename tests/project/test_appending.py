"""What was read stays read: appending, withdrawing and restoring rows, and removing classes."""

import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

from fewlabels import Project
from fewlabels.errors import InputError
from fewlabels.io.reading import read_table


def papers(start, stop, **more):
    numbers = np.arange(start, stop)
    return pd.DataFrame({"pages": np.sin(numbers).round(4), "kind": numbers % 3, **more})


def typed():
    with Project("p.fl") as project:
        return project.pool.rows(slice(None))


def labels():
    with Project("p.fl") as project:
        return project.labels


@pytest.fixture
def started(run):
    papers(0, 30, topic=["bus", "tram"] * 5 + [""] * 20).to_csv("a.csv", index=False)
    run("init", "p.fl", "a.csv", "--label", "topic")


def test_each_file_keeps_its_own_date_order_and_decimal_mark(run):
    days = pd.date_range("2024-01-01", periods=160)[np.random.default_rng(0).permutation(160)]
    frame = pd.DataFrame({"sent": days, "fee": np.arange(160) * 7 % 23 + 0.125})
    frame[:40].to_csv("a.csv", index=False, date_format="%m/%d/%Y")
    frame[40:].to_csv("b.csv", index=False, date_format="%d/%m/%Y", sep=";", decimal=",")
    run("init", "p.fl", "a.csv")
    assert "day first" in run("append", "p.fl", "b.csv")
    for _ in ("cached", "made again"):
        assert typed()["sent"].tolist() == days.tolist()
        assert typed()["fee"].tolist() == frame["fee"].tolist()
        with closing(sqlite3.connect("p.fl")) as connection, connection:
            connection.execute("DELETE FROM caches")


def test_numbers_that_start_again_stay_out_of_the_model(run):
    papers(0, 60, ticket=range(60)).to_csv("a.csv", index=False)
    papers(60, 120, ticket=range(60)).to_csv("b.csv", index=False)
    run("init", "p.fl", "a.csv")
    assert "Added 60 rows" in run("append", "p.fl", "b.csv")
    assert list(typed()) == ["pages", "kind"]


def test_extra_and_missing_columns(run, started):
    papers(30, 35, pmid="007").to_csv("extra.csv", index=False)
    papers(35, 40)[["pages"]].to_csv("fewer.csv", index=False)
    assert "not learned from: 'pmid'" in run("append", "p.fl", "extra.csv")
    assert "blank there: 'kind', 'pmid'" in run("append", "p.fl", "fewer.csv")
    run("export", "p.fl", "-o", "out.csv")
    out = pd.read_csv("out.csv", dtype=str, keep_default_na=False)
    assert out["pmid"].tolist() == [""] * 30 + ["007"] * 5 + [""] * 5
    assert out["kind"].tolist() == [str(n % 3) for n in range(35)] + [""] * 5
    run("predict", "p.fl", "a.csv", "-o", "new.csv")
    run("next", "p.fl", "-n", 30, "-o", "batch.csv")
    pd.read_csv("batch.csv", dtype=str).assign(label="bus").to_csv("batch.csv", index=False)
    assert "Added 30 labels" in run("add", "p.fl", "batch.csv")
    for name in ("a.csv", "extra.csv", "fewer.csv"):
        assert "Added 0 rows" in run("append", "p.fl", name)


def test_a_stored_type_makes_room_for_new_cells(tmp_path):
    old = pd.DataFrame({"n": [3, 1, 3], "on": pd.to_datetime(["2024-01-02"] * 2 + ["2024-03-04"])})
    with Project.create(tmp_path / "p.fl", old) as project:
        project.append(pd.DataFrame({"n": ["2.5"], "on": ["31/01/2024"]}))
        rows = project.pool.rows(slice(None))
    assert rows["n"].tolist() == [3, 1, 3, 2.5]
    assert rows["on"].tolist() == [*old["on"], pd.Timestamp("2024-01-31")]


def test_known_rows_are_passed_over_and_their_labels_undo_no_correction(run, started):
    run("settle", "p.fl", 0, "tram")
    grown = papers(0, 40, topic=["bus", "tram"] * 6 + [""] * 28)
    grown.sample(frac=1, random_state=0).to_csv("b.csv", index=False)
    told = run("append", "p.fl", "b.csv")
    assert "Added 10 rows" in told and "Passed over 30" in told and "Took 2 label" in told
    assert labels() == dict(enumerate(["tram", "tram"] + ["bus", "tram"] * 5))
    assert "Added 30 rows" in run("append", "p.fl", "a.csv", "--keep-copies")


def test_rows_that_are_alike_by_chance_are_added(tmp_path):
    rng = np.random.default_rng(0)
    first, second = (pd.DataFrame(rng.integers(3, size=(n, 2))) for n in (100, 20))
    with Project.create(tmp_path / "p.fl", first) as project:
        assert len(project.append(second)) == 20
        assert len(project.append(second)) == len(project.append(first)) == 0


def test_an_id_is_one_row_for_good(tmp_path):
    frame = papers(0, 30, key=[f"k{n}" for n in range(30)])
    with Project.create(tmp_path / "p.fl", frame[:20], id="key") as project:
        with pytest.raises(InputError, match="already has a row with id 'k0'"):
            project.append(frame.assign(pages=frame["pages"] + 1))
        assert project.ids(project.append(frame[::-1])) == [f"k{n}" for n in range(29, 19, -1)]


def test_appended_labels_are_checked_as_a_batchs_are(run, started):
    papers(30, 32, topic=["Bus", "trma"]).to_csv("b.csv", index=False)
    assert "slip for 'tram'" in run("append", "p.fl", "b.csv", fails=True)
    assert len(typed()) == 30
    assert "New classes: 'trma'" in run("append", "p.fl", "b.csv", "--new-class", "trma")
    assert (labels()[30], labels()[31]) == ("bus", "trma")


def test_an_append_that_another_overtakes_lands_after_it(tmp_path, monkeypatch):
    with Project.create(tmp_path / "p.fl", papers(0, 30)) as project:
        pool, grown = project.pool, project.pool.grown

        def overtaken(frame):
            with Project(project.path) as other:
                other.append(papers(30, 40))
            return grown(frame)

        monkeypatch.setattr(pool, "grown", overtaken)
        assert project.append(papers(35, 45)).tolist() == [40, 41, 42, 43, 44]
        assert project.column("pages").equals(papers(0, 45)["pages"])


def test_withdrawn_rows_are_out_until_they_are_restored(run, started):
    before = labels()
    run("next", "p.fl", "-n", 20, "-o", "batch.csv")
    pd.read_csv("batch.csv", dtype=str).assign(label="bus").to_csv("batch.csv", index=False)
    with Project("p.fl") as project:
        project.withdraw([0, 20, 21])
        assert not {20, 21} & set(project.ask(30)) and 0 not in project.labels
        with pytest.raises(InputError, match="withdrawn"):
            project.tell([20], ["bus"])
        with pytest.raises(InputError, match="no row"):
            project.withdraw(range(30))
    assert "withdrawn: rows '20', '21'" in run("add", "p.fl", "batch.csv")
    assert "Wrote 27 rows" in run("export", "p.fl", "-o", "out.csv")
    out = pd.read_csv("out.csv")
    assert out["row_id"].tolist() == [*range(1, 20), *range(22, 30)]
    assert out["pages"].tolist() == papers(0, 30)["pages"][out["row_id"]].tolist()
    with Project("p.fl") as project:
        project.restore(project.withdrawn)
    assert labels()[0] == before[0] and "Added 2 labels" in run("add", "p.fl", "batch.csv")


def test_only_an_unused_class_is_removed(run, started):
    run("classes", "p.fl", "--add", "ferry")
    assert "5 row(s)" in run("classes", "p.fl", "--remove", "bus", fails=True)
    assert "ferry" not in run("classes", "p.fl", "--remove", "Ferry")


def test_an_export_of_only_peoples_labels(run, started):
    assert "Wrote 10 rows" in run("export", "p.fl", "-o", "out.csv", "--people-only")
    out = pd.read_csv("out.csv")
    assert dict(zip(out["row_id"], out["label"], strict=True)) == labels()


@pytest.mark.parametrize("name", ["llm", "GPT4_label", "predicted class"])
def test_a_label_column_named_like_a_machines_points_to_guess(run, name):
    papers(0, 4, **{name: ["a", "b", "a", ""]}).to_csv("a.csv", index=False)
    assert "--guess" in run("init", "p.fl", "a.csv", "--label", name)


def test_features_can_wait(tmp_path):
    frame = pd.concat([papers(0, 30)] * 2)
    with Project.create(tmp_path / "now.fl", frame) as now:
        expected = now.columns, now.ask(3, audit_only=True).tolist(), now.ask(10).tolist()
    with Project.create(tmp_path / "later.fl", frame, prepare=False) as later:
        first = later.columns, later.ask(3, audit_only=True).tolist()
        assert not later.prepared
        with Project(later.path) as other:
            other.prepare()
        assert later.prepared and (*first, later.ask(10).tolist()) == expected


def test_labels_in_a_column_that_the_project_lacks(run):
    papers(0, 30).to_csv("a.csv", index=False)
    papers(30, 33, answer=["bus", "", "tram"]).to_csv("b.csv", index=False)
    run("init", "p.fl", "a.csv")
    assert "--label answer" in run("append", "p.fl", "b.csv") and not labels()
    assert "another use" in run("append", "p.fl", "b.csv", "--label", "kind", fails=True)
    assert "Added 0 rows" in run("append", "p.fl", "b.csv", "--label", "answer")
    assert labels() == {30: "bus", 32: "tram"}


def test_of_another_projects_export_only_rows_and_peoples_labels_are_taken(run, started):
    papers(30, 40, t=["bus", "tram"] + [""] * 8).to_csv("b.csv", index=False)
    run("init", "q.fl", "b.csv", "--label", "t")
    run("export", "q.fl", "-o", "out.csv")
    assert "Took 2 label" in run("append", "p.fl", "out.csv", "--label", "label")
    with Project("p.fl") as project:
        assert [column.name for column in project.columns] == ["pages", "kind", "topic", "t"]


def test_embeddings_from_json_join_those_from_parquet(run):
    frame = pd.DataFrame({"v": np.random.default_rng(0).normal(size=(30, 4)).round(3).tolist()})
    frame[:20].to_parquet("a.parquet")
    frame[15:].to_json("b.jsonl", orient="records", lines=True)
    run("init", "p.fl", "a.parquet")
    assert "Added 10 rows" in run("append", "p.fl", "b.jsonl")
    with Project("p.fl") as project:
        assert list(map(list, project.column("v"))) == frame["v"].tolist()


def test_lines_that_are_passed_over_in_a_file_are_noted(tmp_path):
    for name, first in ("old.csv", 0), ("new.csv", 10):
        lines = "".join(f"{n},{n % 3}\n" for n in range(first, first + 10))
        (tmp_path / name).write_text(f"Quarterly figures\n\nsize,kind\n{lines}")
    [note] = read_table(tmp_path / "old.csv").notes
    with Project.create(tmp_path / "noted.fl", tmp_path / "old.csv") as project:
        assert note in project.notes
        project.append(tmp_path / "new.csv")
        assert note in project.notes
