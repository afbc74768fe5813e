"""What `predict` and `export` add for a goal, an accuracy or a costly class."""

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def labelled(run, orders):
    """A project with most rows labelled, whose own columns have names that we also write."""
    frame, y = orders
    frame = frame.assign(size=np.where(frame.index < 150, y, ""), decision="mine", proved="mine")
    frame.to_csv("a.csv", index=False)
    run("init", "p.fl", "a.csv", "--label", "size", "--random-sample")


def test_rows_are_marked_to_accept_or_review(run, labelled):
    assert "not a proof" in run("predict", "p.fl", "a.csv", "-o", "new.csv", "--accuracy", 0.9)
    new = pd.read_csv("new.csv")
    assert "accept" in set(new["decision"]) <= {"accept", "review"}
    assert set(new["decision_original"]) == {"mine"}


def test_a_costly_class_is_named_in_any_letter_case(run, labelled):
    for wanted in ("recall", "precision"):
        words = ["-o", f"{wanted}.csv", "--costly", "Large", f"--{wanted}", 0.9]
        run("predict", "p.fl", "a.csv", *words)
    given = [pd.read_csv(f"{name}.csv")["label"] == "large" for name in ("recall", "precision")]
    assert all(0 < each.sum() < 200 for each in given)
    assert "--costly" in run("export", "p.fl", "-o", "out.csv", "--recall", 0.9, fails=True)


def test_only_under_the_goal_right_an_export_says_what_is_proved(run, labelled):
    run("export", "p.fl", "-o", "before.csv")
    assert "fewlabels_proved" not in pd.read_csv("before.csv")
    run("goal", "p.fl", "--right", 0.7)
    run("export", "p.fl", "-o", "out.csv")
    out = pd.read_csv("out.csv")
    assert out["fewlabels_proved"].eq(True).all() and set(out["proved"]) == {"mine"}
    assert "Added 0 labels" in run("add", "p.fl", "out.csv")
    assert "fewlabels export" in run("next", "p.fl", "-o", "batch.csv")
