"""A whole job with tags, and with a number, from the command line."""

import json

import numpy as np
import pandas as pd
import pytest

from fewlabels import Project, load_model

ROWS = pd.DataFrame(np.random.default_rng(0).normal(size=(90, 2)).round(2), columns=["a", "b"])
TRUTH = {
    "tags": [["late"] * (a > 0) + ["rude"] * (b > 0) for a, b in ROWS.to_numpy().tolist()],
    "number": (10 + 3 * ROWS["a"] + ROWS["b"]).round(2).tolist(),
}


def cell(label):
    return (";".join(label) or "(none)") if isinstance(label, list) else f"{label} kg"


def start(run, target):
    cells = pd.Series(map(cell, TRUTH[target][:40]))
    ROWS.assign(said=cells).to_csv("rows.csv", index=False)
    run("init", "p.fl", "rows.csv", "--target", target, "--label", "said")


@pytest.mark.parametrize("target, figure", [("tags", "micro_f1"), ("number", "error")])
def test_a_job_from_init_to_the_exported_model(run, target, figure):
    start(run, target)
    run("next", "p.fl", "-o", "batch.csv")
    batch = pd.read_csv("batch.csv")
    batch["label"] = [cell(TRUTH[target][row]) for row in batch["row_id"]]
    batch.to_csv("batch.csv", index=False)
    assert "Added 20 labels" in run("add", "p.fl", "batch.csv")
    assert "60 labelled" in run("status", "p.fl")
    status = json.loads(run("status", "p.fl", "--json"), parse_constant=pytest.fail)
    assert status["target"] == target and status[figure]["n"] > 0

    run("export", "p.fl", "-o", "all.parquet")
    run("predict", "p.fl", "rows.csv", "-o", "new.parquet")
    run("export-model", "p.fl", "-o", "p.model")
    exported, predicted = pd.read_parquet("all.parquet"), pd.read_parquet("new.parquet")
    given = load_model("p.model").predict(ROWS)
    expected = np.where(exported["source"] == "person", pd.Series(TRUTH[target]), given)
    if target == "tags":
        assert list(map(list, exported["label"])) == list(expected)
        assert list(map(list, predicted["label"])) == list(given)
    else:
        assert np.allclose(exported["label"], expected, atol=0.01)
        assert np.allclose(predicted["label"], given, atol=0.01)
        for frame in (exported, predicted):
            assert frame["label"].between(frame["label_low"], frame["label_high"]).all()

    run("export", "p.fl", "-o", "all.csv")
    edited = pd.read_csv("all.csv")
    edited.loc[edited.index[edited["source"] == "model"][0], "label"] = (
        "rude;late;new" if target == "tags" else 99.5
    )
    edited.to_csv("all.csv", index=False)
    assert "were changed" in run("export", "p.fl", "-o", "all.csv", "--force", fails=True)


def test_a_late_tag_is_reviewed_with_one_column(run):
    start(run, "tags")
    assert "--review --find big" in run("classes", "p.fl", "--add", "big")
    run("next", "p.fl", "--review", "--find", "BIG", "-n", 3, "-o", "review.xlsx")
    review = pd.read_excel("review.xlsx", engine="openpyxl")
    assert "label" not in review
    review.assign(**{"label:big": [1, 0, None]}).to_csv("review.csv", index=False)
    run("add", "p.fl", "review.csv", "--who", "ben")
    yes, no, blank = review["row_id"]
    with Project("p.fl") as project:
        assert project.labels[yes] == ["big", *TRUTH["tags"][yes]]
        assert project.labels[no] == TRUTH["tags"][no]
        assert {yes, no, blank} & project.unknown_tags.keys() == {blank}
    assert "0 disagreements" in run("disagreements", "p.fl")
    assert "is big;late" in run("settle", "p.fl", 0, "Late; big")
    run("classes", "p.fl", "--rename", "big", "late")
    assert "big" not in run("classes", "p.fl")


def test_what_has_no_meaning_for_a_number_is_refused_by_name(run):
    start(run, "number")
    for words, name in [
        ("classes p.fl", "list of classes"),
        ("certify p.fl", "certification"),
        ("goal p.fl --right 0.9", "goal `right`"),
        ("next p.fl -o b.csv --find 3", "search for a class"),
        ("next p.fl -o b.csv --tag-columns", "column for each tag"),
        ("export p.fl -o b.csv --certified", "certification"),
        ("export p.fl -o b.ris", "RIS"),
        ("predict p.fl rows.csv -o b.csv --accuracy 0.9", "triage"),
    ]:
        assert name in run(*words.split(), fails=True)
    assert "is -3.5" in run("settle", "p.fl", 0, "-3,5")


@pytest.mark.parametrize("target", TRUTH)
def test_a_folder_with_guesses_is_exported_on_a_cluster(run, tmp_path, loopback, target):
    truth = pd.Series(TRUTH[target])
    rows = ROWS.assign(said=truth[:40], guess=truth)
    (tmp_path / "rows").mkdir()
    for name, part in [("a", rows[:50]), ("b", rows[50:])]:
        part.to_parquet(f"rows/{name}.parquet", index=False)
    run("init", "p.fl", "rows", "--target", target, "--label", "said", "--guess", "guess")
    for name, more in [("here", []), ("there", ["--dask", loopback.scheduler_address])]:
        run("export", "p.fl", "-o", f"{name}.csv", *more)
        run("predict", "p.fl", "rows", "-o", f"{name}-new.csv", *more)
    for ending in (".csv", "-new.csv"):
        pd.testing.assert_frame_equal(pd.read_csv(f"here{ending}"), pd.read_csv(f"there{ending}"))


def test_guesses_may_have_a_column_for_each_tag(run):
    ROWS.assign(late=1 * (ROWS["a"] > 0), rude=1 * (ROWS["b"] > 0)).to_csv("rows.csv", index=False)
    run("init", "p.fl", "rows.csv", "--target", "tags", "--guess", "late", "--guess", "rude")
    run("predict", "p.fl", "rows.csv", "-o", "new.csv")
    assert pd.read_csv("new.csv")["label"].tolist() == list(map(cell, TRUTH["tags"]))
