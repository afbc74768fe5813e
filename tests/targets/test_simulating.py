"""Simulations and advice where each row has tags or a number."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

from fewlabels.experiments.metrics import measure_tags

from .tagged import LISTS, MARKS, TAGS, X, labelled

QUICK = "--trials", 2, "--budget", 30, "--batch-size", 15, "--jobs", 1
ROWS = pd.DataFrame(X[:200], columns=list("vwxyz"))


def test_the_scores_of_tags_are_scikit_learns():
    decided = MARKS ^ (np.random.default_rng(0).random(MARKS.shape) < 0.1)
    found = measure_tags(decided, MARKS)
    for kind in "micro", "macro":
        assert found[f"{kind}_f1"] == pytest.approx(f1_score(MARKS, decided, average=kind))


def test_tags_in_one_column_or_in_several_give_one_result(run):
    cells = [";".join(tags) or "(none)" for tags in LISTS[:200]]
    ROWS.assign(tags=cells).to_csv("one.csv", index=False)
    ROWS.join(pd.DataFrame(MARKS * 1, columns=TAGS)).to_csv("each.csv", index=False)
    for name, label in ("one", "tags"), ("each", ",".join(TAGS)):
        options = "--target", "tags", "--label", label, "--model", "logistic", "-o", name
        assert "micro-F1" in run("simulate", f"{name}.csv", *options, *QUICK)
    one, each = (pd.read_csv(f"{name}/summary.csv") for name in ("one", "each"))
    pd.testing.assert_frame_equal(one, each)
    assert one["strategy"].tolist() == ["random", "auto"] and (one["final_micro_f1"] > 0.6).all()


def test_numbers_are_read_with_their_unit_and_decimal_comma(run):
    cells = [f"{20 + 3 * value:.2f} kg".replace(".", ",") for value in X[:199, 0]]
    ROWS.assign(weight=[*cells, None]).to_csv("rows.csv", index=False)
    options = "--target", "number", "--label", "weight", "-o", "found"
    said = run("simulate", "rows.csv", *options, *QUICK)
    assert "Left out 1 row" in said and "for the same error" in said
    assert (pd.read_csv("found/summary.csv")["final_error"] < 0.5).all()


def test_advice_on_tags_speaks_of_the_micro_f1():
    advice = labelled(110, 55).advice()
    assert advice.stage == "improving" and advice.audit_labels > 0
    assert "of micro-F1" in advice.text and "Knowing the micro-F1 to 10 points" in advice.text


def test_numbers_that_init_would_question_are_not_simulated(run, tmp_path):
    (tmp_path / "rows.csv").write_text("a;y\n" + "".join(f"{n};1.{100 + n}\n" for n in range(30)))
    said = run("simulate", "rows.csv", "--label", "y", "--target", "number", fails=True)
    assert "could be 1100 or 1.1" in said


def test_the_models_labels_in_an_export_are_no_truth_to_simulate_on(run, orders):
    frame, truth = orders
    sources = ["person"] * 50 + ["model"] * 150
    export = frame.assign(row_id=frame.index, label=truth, source=sources, confidence=1.0)
    export.to_csv("export.csv", index=False)
    small = ["--strategy", "random", "--trials", "1", "--budget", "10", "--jobs", "1"]
    assert "Left out 150 rows" in run("simulate", "export.csv", "--label", "label", *small)
