"""Not even --force destroys labels that were never added."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fewlabels import Project
from fewlabels.io.reading import read_table
from fewlabels.io.writing import write_table
from fewlabels.project import overwriting
from fewlabels.state.history import Entry


@pytest.fixture
def started(run):
    rows = {"pages": np.sin(np.arange(30)), "topic": ["bus", "tram"] * 5 + [""] * 20}
    pd.DataFrame(rows).to_csv("a.csv", index=False)
    run("init", "p.fl", "a.csv", "--label", "topic")


WRITERS = [["next"], ["export"], ["history"], ["export-model"], ["predict", "a.csv"]]


@pytest.mark.parametrize("words", WRITERS)
@pytest.mark.parametrize("label", ["Bus", "tarm"])
def test_force_spares_labels_that_were_never_added(run, started, words, label):
    run("next", "p.fl", "-n", 3, "-o", "b.csv")
    run("next", "p.fl", "-n", 3, "-o", "b.csv", "--force")
    pd.read_csv("b.csv", dtype=str).assign(label=[label, "", "?"]).to_csv("b.csv", index=False)
    filled, command = Path("b.csv").read_bytes(), [words[0], "p.fl", *words[1:], "-o", "b.csv"]
    assert "1 label(s) that were never added" in run(*command, "--force", fails=True)
    assert Path("b.csv").read_bytes() == filled
    run("add", "p.fl", "b.csv", "--new-class", label)
    run("classes", "p.fl", "--rename", label, "coach")
    run(*command, "--force")
    run(*command, "--force")


@pytest.mark.parametrize("large", [0, 2**22])
def test_force_spares_an_export_that_someone_has_corrected(run, started, monkeypatch, large):
    monkeypatch.setattr(overwriting, "_LARGE_BYTES", large)
    run("export", "p.fl", "-o", "out.csv")
    out = pd.read_csv("out.csv", dtype=str)
    out.loc[0, "label"] = "tram"
    out.to_csv("out.csv", index=False)
    assert "never added" in run("export", "p.fl", "-o", "out.csv", "--force", fails=True)


@pytest.mark.parametrize("ending", ["xlsx", "parquet", "jsonl"])
def test_a_batch_of_any_format_or_project_is_spared(run, started, ending):
    run("init", "q.fl", "a.csv")
    run("next", "q.fl", "-n", 3, "-o", name := f"b.{ending}")
    write_table(read_table(name).frame.assign(label="bus"), name, force=True)
    for project in ("p.fl", "q.fl"):
        assert "never added" in run("next", project, "-o", name, "--force", fails=True)


def test_a_second_look_counts_even_if_it_agrees(run, started):
    with Project("p.fl") as project, project.state.history.writing() as entries:
        entries.append(Entry("review", 0))
    assert "Wrote 1 row" in run("next", "p.fl", "--review", "-n", 1, "-o", "b.csv")
    pd.read_csv("b.csv", dtype=str).assign(label="bus").to_csv("b.csv", index=False)
    assert "never added" in run("next", "p.fl", "-o", "b.csv", "--force", fails=True)
    assert "Added 1 label" in run("add", "p.fl", "b.csv")
    with Project("p.fl") as project:
        assert project.state.history.confirmed == {0}


@pytest.mark.parametrize(
    "filled",
    [
        lambda batch: batch.assign(label="bus").rename(columns={"label": "Label (Ana)"}).to_csv(),
        lambda batch: batch.assign(mine="bus").to_csv(),
        lambda batch: batch.assign(label="bus").to_csv() + "1,2,3,4,5,6,7,8\n",
    ],
)
def test_force_spares_a_batch_whose_labels_add_cannot_take(run, started, filled):
    run("next", "p.fl", "-n", 3, "-o", "b.csv")
    batch = pd.read_csv("b.csv", dtype=str)
    batch.to_csv("b.csv")
    run("next", "p.fl", "-n", 3, "-o", "b.csv", "--force")
    Path("b.csv").write_text(filled(batch))
    assert "not overwritten" in run("next", "p.fl", "-o", "b.csv", "--force", fails=True)


def test_force_spares_corrections_that_still_have_the_models_source(run, started):
    run("export", "p.fl", "-o", "out.csv")
    out = pd.read_csv("out.csv", dtype=str)
    out[::-1].to_csv("out.csv", index=False)
    run("export", "p.fl", "-o", "out.csv", "--force")
    out.loc[29, "label"] = {"bus": "tram", "tram": "bus"}[out.loc[29, "label"]]
    out.to_csv("out.csv", index=False)
    assert "were changed" in run("export", "p.fl", "-o", "out.csv", "--force", fails=True)
    out.loc[29, "source"] = "person"
    out.to_csv("out.csv", index=False)
    assert "Added 1 label" in run("add", "p.fl", "out.csv")
    run("export", "p.fl", "-o", "out.csv", "--force")
