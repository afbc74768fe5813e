"""Labels and columns that arrive in users' own tables, or in our exports."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fewlabels import Project, load_model
from fewlabels.io.reading import read_table
from fewlabels.io.writing import write_table


def labels():
    with Project("p.fl") as project:
        return project.labels


def test_appended_labels_land_on_the_appended_rows(run):
    Path("a.csv").write_text("x,size\n1.5,low\n2,low\n3,high\n4,\n")
    Path("b.csv").write_text("x,size\n11,high\n12,\n4,Low\n")
    run("init", "p.fl", "a.csv", "--label", "size")
    run("classes", "p.fl", "--rename", "high", "tall")
    assert "Passed over 1" in run("append", "p.fl", "b.csv")
    assert labels() == {0: "low", 1: "low", 2: "tall", 3: "low", 4: "tall"}


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        ("a,NaN,#N/A,None", [], {0: "a", 3: "None"}),
        ("0,NA,1,NA", [], {0: "0", 2: "1"}),
        ("EU,NA,AS,", ["--classes", "EU,AS"], {0: "EU", 2: "AS"}),
        ("EU,NA,AS,", ["--classes", "EU,AS,NA"], {0: "EU", 1: "NA", 2: "AS"}),
        ("EU,NA,AS,", [], None),
    ],
)
def test_gaps_in_a_label_column(run, cells, options, expected):
    pd.DataFrame({"x": [0.5, 1, 2, 3], "z": cells.split(",")}).to_csv("a.csv", index=False)
    told = run("init", "p.fl", "a.csv", "--label", "z", *options, fails=expected is None)
    assert "may be a class or a missing label" in told if expected is None else labels() == expected


@pytest.fixture
def exported(run, orders):
    frame, y = orders
    frame = frame.rename(columns={"amount": "confidence", "region": "source"})
    frame.assign(size=np.where(frame.index < 40, y, "")).to_csv("orders.csv", index=False)
    run("init", "p.fl", "orders.csv", "--label", "size")
    run("export", "p.fl", "-o", "out.csv")
    return y


def test_predicting_an_export_reads_the_users_columns(run, exported):
    run("predict", "p.fl", "out.csv", "-o", "again.csv")
    assert (pd.read_csv("again.csv")["label"] == exported).mean() > 0.9


def test_an_old_export_undoes_no_correction(run, exported):
    other = "small" if exported[2] == "large" else "large"
    run("settle", "p.fl", 2, other)
    out = pd.read_csv("out.csv", dtype=str)
    out.loc[100, "source"] = "person"
    out.to_csv("out.csv", index=False)
    assert "left so: rows '2'" in run("add", "p.fl", "out.csv")
    assert labels()[2] == other and len(labels()) == 41


def test_a_project_from_an_export_takes_only_peoples_labels(run, exported):
    run("init", "q.fl", "out.csv", "--label", "label")
    with Project("q.fl") as project:
        assert project.labels == labels()
        assert not {"source", "confidence", "row_id"} & set(project.pool.used_columns)


@pytest.mark.parametrize("ending", ["csv", "xlsx", "jsonl"])
def test_long_numbers_and_durations_come_through(run, ending):
    keys = pd.array([2**60 + 7, None, 2**60 + 9, 0], dtype="Int64")
    spans = pd.to_timedelta([9098, 5, 77, 100_000], unit="s")
    pd.DataFrame({"key": keys, "span": spans}).to_parquet("a.parquet")
    run("init", "p.fl", "a.parquet")
    run("next", "p.fl", "-o", f"b.{ending}")
    write_table(read_table(f"b.{ending}").frame.assign(label="a"), f"c.{ending}")
    run("add", "p.fl", f"c.{ending}")
    run("export", "p.fl", "-o", "out.jsonl")
    rows = [json.loads(line) for line in Path("out.jsonl").read_text().splitlines()]
    assert [row["key"] for row in rows] == [2**60 + 7, None, 2**60 + 9, 0]


def test_python_goes_on_from_classes_that_a_file_gave(run):
    Path("a.csv").write_text("0,1,2,target\n0.5,1,3,0\n1.5,2,1,1\n2.5,4,2,\n")
    run("init", "p.fl", "a.csv", "--label", "target")
    with Project("p.fl") as project:
        project.tell([2], np.array([1]))
    assert labels() == {0: "0", 1: "1", 2: "1"}


def test_number_classes_can_be_given_names(run):
    pd.DataFrame({"x": [0.5, 1, 2], "y": [0, 1, 2]}).to_parquet("a.parquet")
    run("init", "p.fl", "a.parquet", "--label", "y")
    run("classes", "p.fl", "--rename", "1", "cat")
    assert labels() == {0: "0", 1: "cat", 2: "2"}


def test_a_model_of_words_loads_and_wrong_features_are_refused(run):
    texts = ["my parcel never came", "charged twice this month", "where is my parcel now"]
    pd.DataFrame({"text": texts, "y": ["post", "bill", "post"]}).to_csv("a.csv", index=False)
    run("init", "p.fl", "a.csv", "--label", "y", "--embedding", "tfidf")
    run("export-model", "p.fl", "-o", "m.skops")
    assert load_model("m.skops").predict(pd.read_csv("a.csv")).tolist() == ["post", "bill", "post"]
    np.save("f.npy", np.eye(3))
    assert "have 3" in run(
        "predict", "p.fl", "a.csv", "--features", "f.npy", "-o", "o.csv", fails=True
    )


def test_a_column_under_certification_is_not_shown(run, orders):
    frame, y = orders
    frame.assign(guess=y).to_csv("orders.csv", index=False)
    run("init", "p.fl", "orders.csv", "--ignore", "guess")
    run("certify", "p.fl", "--predictions", "guess")
    run("next", "p.fl", "-o", "b.csv")
    batch = pd.read_csv("b.csv", dtype=str)
    assert "guess" not in batch
    batch.assign(label="large").to_csv("b.csv", index=False)
    assert "Added 20" in run("add", "p.fl", "b.csv")
