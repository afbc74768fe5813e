"""Results as data frames, and as tables in a notebook."""

import pytest

from fewlabels import Learner

MARKUP = "<b>small</b>"


@pytest.fixture
def learner(orders):
    learner = Learner(orders[0], strategy="random", audit=0.5)
    rows = learner.ask(62)
    learner.tell(
        rows[:60], [MARKUP if y == "small" else y for y in orders[1][rows[:60]]], who="ana"
    )
    learner.skip(rows[60:61])
    return learner


def test_frames_hold_the_figures(learner):
    accuracy, shares = learner.accuracy(), learner.prevalence()
    assert accuracy.to_frame().loc[0, ["value", "low", "n"]].tolist() == [
        accuracy.value,
        accuracy.low,
        accuracy.n,
    ]
    assert shares.to_frame()["high"].to_dict() == {c: share.high for c, share in shares.items()}
    assessed = learner.assess()
    frame = assessed.to_frame().set_index(["figure", "class"])
    assert frame.loc[("recall", MARKUP), "low"] == assessed.recall[MARKUP].low
    assert list(learner.learning_curve().to_frame().index) == list(learner.learning_curve())
    rows = learner.to_frame()
    assert rows["status"].value_counts().to_dict() == {"labelled": 60, "skipped": 1, "pending": 1}
    assert rows["label"].dropna().to_dict() == learner.labels
    assert learner.set_goal(right=0.9).to_frame().loc[0, ["target", "met"]].tolist() == [0.9, False]


def test_tables_keep_text_as_text(learner):
    with_classes = [learner, learner.prevalence(), learner.assess(), learner.set_goal(find=MARKUP)]
    for result in with_classes:
        assert "&lt;b&gt;small" in result._repr_html_() and MARKUP not in result._repr_html_()
    for result in (learner.accuracy(), learner.advice(), Learner([[0.5], [1.5]])):
        assert "<table" in result._repr_html_()
