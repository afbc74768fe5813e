"""A machine's labels in a project: learnt from, never shown, and never taken for people's."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fewlabels import Project
from fewlabels.project import outside

_rng = np.random.default_rng(0)
TRUTH = _rng.choice(["bill", "post"], 120)
ROWS = pd.DataFrame(
    {
        "key": [f"k{n}" for n in _rng.permutation(120)],
        "noise": _rng.normal(size=120).round(3),
        "label": TRUTH,
        "confidence": _rng.uniform(0.7, 1, 120).round(2),
    }
)
GUESSED = ["--id", "key", "--guess", "label", "--guess-confidence", "confidence"]


@pytest.mark.parametrize("source", ["a.csv", "folder"])
@pytest.mark.parametrize("without", [[], ["noise"]])
def test_guesses_label_the_pool_and_new_rows_unseen_by_people(run, source, without, monkeypatch):
    monkeypatch.setattr(outside, "_FEW_ROWS", 20)
    rows = ROWS.drop(columns=without)
    rows.to_csv("a.csv", index=False)
    Path("folder").mkdir()
    rows.to_parquet("folder/a.parquet")
    assert "--right" in run("init", "p.fl", source, *GUESSED)
    run("export", "p.fl", "-o", "out.csv")
    out = pd.read_csv("out.csv")
    assert out["label"].tolist() == out["label_original"].tolist() == TRUTH.tolist()
    assert set(out["source"]) == {"model"}
    run("next", "p.fl", "-o", "b.csv")
    batch = pd.read_csv("b.csv", dtype=str)
    assert not [name for name in batch if name.endswith("_original") or name == "confidence"]
    answers = ROWS.set_index("key")["label"][batch["row_id"]].str.upper().tolist()
    batch.assign(label=answers).to_csv("b.csv", index=False)
    assert "New classes" not in run("add", "p.fl", "b.csv")
    run("predict", "p.fl", source, "-o", "new.csv")
    assert pd.read_csv("new.csv")["label"].tolist() == TRUTH.tolist()


def test_appended_rows_may_have_guesses_or_not_but_no_bad_confidence(run):
    ROWS[:60].to_csv("a.csv", index=False)
    ROWS[60:90].to_csv("b.csv", index=False)
    ROWS[90:].assign(confidence="banana").to_csv("bad.csv", index=False)
    ROWS[90:][["key", "noise"]].to_csv("c.csv", index=False)
    run("init", "p.fl", "a.csv", *GUESSED)
    run("append", "p.fl", "b.csv")
    assert "banana" in run("append", "p.fl", "bad.csv", fails=True)
    assert "Added 30 rows" in run("append", "p.fl", "c.csv")
    with Project("p.fl") as project:
        assert project.machine_labels().labels[:90].tolist() == TRUTH[:90].tolist()


def test_a_column_has_one_use(run):
    ROWS.to_csv("a.csv", index=False)
    assert "one use" in run("init", "p.fl", "a.csv", *GUESSED, "--label", "label", fails=True)
