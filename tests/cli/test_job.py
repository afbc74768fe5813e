"""The main job through the commands."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from fewlabels import Project, load_model
from fewlabels.cli import main


def read(name):
    return pd.read_csv(name, dtype=str, keep_default_na=False)


def label_batches(run, truth, count=3, size=15):
    for _ in range(count):
        run("next", "p.fl", "-n", size, "-o", "batch.csv", "--force")
        batch = read("batch.csv")
        batch.assign(label=batch["row_id"].map(truth)).to_csv("batch.csv", index=False)
        run("add", "p.fl", "batch.csv")


def status(run):
    return json.loads(run("status", "p.fl", "--json"))


@pytest.fixture
def truth(run, orders):
    frame, y = orders
    frame.to_csv("orders.csv", index=False)
    return dict(zip(frame["order"], np.where(y == "large", "large", "None").tolist(), strict=True))


def test_from_a_table_to_an_export_and_predictions(run, truth):
    told = run("init", "p.fl", "orders.csv", "--id", "order")
    assert "amount  number" in told and "region  category" in told and "--kind" in told
    assert status(run)["accuracy"]["low"] == 0
    label_batches(run, truth)
    assert list(read("batch.csv")) == ["row_id", "label", *read("orders.csv"), "fewlabels_batch"]
    figures = status(run)
    assert (figures["rows"], figures["labeled"], figures["pending"]) == (200, 45, 0)
    assert 0.3 < figures["accuracy"]["low"] < figures["accuracy"]["high"]
    assert set(figures["prevalence"]) == {"large", "None"}

    run("export", "p.fl", "-o", "out.csv")
    out, given = read("out.csv"), read("orders.csv")
    assert list(out) == [*given, "row_id", "label", "source", "confidence"]
    assert out[list(given)].equals(given) and out["row_id"].equals(given["order"])
    right = out["label"] == out["row_id"].map(truth)
    assert right[out["source"] == "person"].sum() == 45 and right.mean() > 0.9

    given[["region", "amount", "days"]].rename(columns=str.upper).to_csv("new.csv", index=False)
    run("predict", "p.fl", "new.csv", "-o", "predicted.csv")
    by_model = out["source"] == "model"
    assert read("predicted.csv")["label"][by_model].equals(out["label"][by_model])
    given.drop(columns="amount").to_csv("short.csv", index=False)
    assert "amount" in run("predict", "p.fl", "short.csv", "-o", "no.csv", fails=True)

    run("export-model", "p.fl", "-o", "m.skops")
    assert load_model("m.skops").predict(given).tolist() == read("predicted.csv")["label"].tolist()


def test_the_commands_and_the_library_give_one_history(run, truth):
    run("init", "p.fl", "orders.csv", "--id", "order")
    label_batches(run, truth)
    with Project.create("q.fl", "orders.csv", id="order") as library, Project("p.fl") as commands:
        for _ in range(3):
            rows = library.ask(15)
            library.tell(rows, [truth[id] for id in library.ids(rows)])
        assert library.labels == commands.labels


def test_adding_twice_changes_nothing(run, truth):
    run("init", "p.fl", "orders.csv", "--id", "order")
    label_batches(run, truth, 1)
    before = status(run)
    run("add", "p.fl", "batch.csv")
    assert status(run) == before


def test_a_finished_pool_says_so(run, truth):
    run("init", "p.fl", "orders.csv", "--id", "order")
    label_batches(run, truth, 1, size=500)
    assert "finished" in run("next", "p.fl", "-o", "last.csv")
    assert "finished" in run("status", "p.fl")


def test_columns_with_our_names_are_kept_and_not_taken_for_answers(run, orders):
    frame, y = orders
    frame = frame.assign(label=y, source="web", confidence=frame["days"], row_id=frame["order"])
    frame.to_csv("orders.csv", index=False)
    assert "'label' looks like the answers" in run("init", "p.fl", "orders.csv")
    with Project("p.fl") as project:
        assert project.labels == {} and "label" not in project.pool.used_columns
    label_batches(run, dict.fromkeys(map(str, range(200)), "x"), 1)
    run("export", "p.fl", "-o", "out.csv")
    out, given = read("out.csv"), read("orders.csv")
    for name in ("label", "source", "confidence", "row_id"):
        assert out[f"{name}_original"].equals(given[name])
    assert set(out["label"]) == {"x"}


def test_a_column_that_holds_the_classes_is_pointed_out(run, orders):
    orders[0].assign(size=orders[1]).to_csv("orders.csv", index=False)
    assert "'size' looks like" in run("init", "p.fl", "orders.csv", "--classes", "Large, Small")


@pytest.mark.parametrize("declared", [[], ["--random-sample"]])
def test_starting_from_labels(run, orders, declared):
    frame, y = orders
    frame.assign(Size=np.where(frame.index < 60, y, "")).to_csv("orders.csv", index=False)
    run("init", "p.fl", "orders.csv", "--label", "size", *declared)
    figures = status(run)
    assert figures["labeled"] == 60 and (figures["accuracy"]["low"] > 0) == bool(declared)
    run("next", "p.fl", "-o", "batch.csv")
    assert "Size" not in read("batch.csv") and read("batch.csv")["row_id"].astype(int).min() >= 60


def test_features_from_an_array(run, orders):
    frame, y = orders
    frame[["order"]].to_csv("ids.csv", index=False)
    np.save("vectors.npy", frame[["amount", "days"]].to_numpy())
    run("init", "p.fl", "ids.csv", "--id", "order", "--features", "vectors.npy")
    label_batches(run, dict(zip(frame["order"], y, strict=True)))
    assert ".npy" in run("predict", "p.fl", "ids.csv", "-o", "out.csv", fails=True)
    run("predict", "p.fl", "ids.csv", "--features", "vectors.npy", "-o", "out.csv")
    assert list(read("out.csv")) == ["order", "label", "confidence"]
    assert (read("out.csv")["label"] == y).mean() > 0.9


def test_a_projects_life(run, truth):
    run("init", "p.fl", "orders.csv", "--id", "order", "--classes", "large,None")
    for who, label in [("first", "large"), ("second", "None")]:
        pd.DataFrame({"row_id": ["007"], "label": [label]}).to_csv("a.csv", index=False)
        run("add", "p.fl", "a.csv", "--who", who)
    assert "007: first says large; second says None" in run("disagreements", "p.fl")
    run("settle", "p.fl", "007", "LARGE")
    assert "0 disagreements" in run("disagreements", "p.fl")
    listed = run("classes", "p.fl", "--add", "tiny", "--rename", "large", "Large")
    assert listed.split() == ["1", "Large", "0", "None", "0", "tiny"]
    read("orders.csv")[:5].assign(order=list("vwxyz")).to_csv("more.csv", index=False, sep=";")
    assert "205" in run("append", "p.fl", "more.csv")
    run("history", "p.fl", "-o", "history.csv")
    labels = read("history.csv").query("kind == 'label'")
    assert labels["who"].tolist() == ["first", "second", ""] and set(labels["row_id"]) == {"007"}


@pytest.mark.parametrize("command", ["next", "export", "history", "export-model", "report"])
def test_nothing_is_overwritten_unasked_and_a_project_never(run, truth, tmp_path, command):
    run("init", "p.fl", "orders.csv", "--id", "order")
    label_batches(run, truth, 1)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    assert "--force" in run(command, "p.fl", "-o", "batch.csv", fails=True)
    run(command, "p.fl", "-o", "p.fl", "--force", fails=True)
    run("predict", "p.fl", "orders.csv", "-o", "orders.csv", "--force", fails=True)
    run("init", "orders.csv", "batch.csv", fails=True)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--id", "region"], "repeats"),
        (["--id", "nothing"], "'amount'"),
        (["--kind", "amount=colour"], "category"),
        (["--strategy", "best"], "margin"),
        (["--label", "region", "--classes", "north,south"], "west"),
        (["--random-sample"], "labels"),
        (["--ignore", "order,amount,days,region"], "column"),
    ],
)
def test_a_bad_init_says_why_and_leaves_nothing(run, truth, tmp_path, words, message):
    assert message in run("init", "p.fl", "orders.csv", *words, fails=True)
    assert [file.name for file in tmp_path.iterdir()] == ["orders.csv"]


def test_the_demo_shows_its_four_figures(run):
    shown = run("demo", "--labels", 40)
    for words in ("Our estimate", "Cross-validation", "True accuracy", "Random labelling"):
        assert words in shown


@pytest.mark.parametrize("command", main.list_commands(None))
def test_every_command_has_an_example(run, command):
    assert f"fewlabels {command}" in run(command, "--help").partition("Example")[2]


def test_help_loads_nothing_heavy():
    code = (
        "import sys; from fewlabels.cli import main; main(['--help'], standalone_mode=False);"
        "assert not {'numpy', 'pandas', 'sklearn', 'rich'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)
