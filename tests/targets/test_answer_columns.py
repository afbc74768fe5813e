"""Which columns are kept from the features where rows have tags or a number."""

import numpy as np
import pandas as pd
import pytest

from fewlabels import Learner, Project
from fewlabels.errors import InputError
from fewlabels.io.names import likely_answers
from fewlabels.labels.target import target_named

TAGS = ["late;price", "", "price", "late", "late", "price"] * 10
SENTENCES = [f"We waited for {n % 7} hours, and nobody came to help us." for n in range(60)]
ROWS = pd.DataFrame({"size": np.arange(60) * 7 % 60 + 0.5})
MARKS = {tag: [int(tag in cell) for cell in TAGS] for tag in ("late", "price")}


def notes_of(tmp_path, frame, **how):
    with Project.create(tmp_path / "p.fl", frame, target="tags", prepare=False, **how) as project:
        return " ".join(project.notes)


@pytest.mark.parametrize(
    ("target", "answers"), [("tags", TAGS), ("number", [f"{n},5 kg" for n in range(60)])]
)
def test_a_surveys_texts_may_be_called_answer(target, answers):
    assert likely_answers(pd.DataFrame({"Answer": SENTENCES}), [], target_named(target)) == []
    assert likely_answers(pd.DataFrame({"Answer": answers}), [], target_named(target)) == ["Answer"]


def test_a_column_named_after_a_tag_is_left_out_only_if_it_holds_marks():
    frame = pd.DataFrame({"is_late": MARKS["late"], "price": ROWS["size"], "member": MARKS["late"]})
    assert likely_answers(frame, ["late", "price"], target_named("tags")) == ["is_late"]


@pytest.mark.parametrize(
    ("label", "copies"), [("codes", ["late", "price"]), (["late", "price"], ["codes"])]
)
def test_the_same_tags_in_another_shape_are_not_learned_from(tmp_path, label, copies):
    frame = ROWS.assign(codes=[cell or "none" for cell in TAGS], **MARKS)
    notes = notes_of(tmp_path, frame, label=label)
    assert [name for name in frame if f"{name!r} looks like the answers" in notes] == copies


def test_blanks_among_tagged_rows_are_pointed_out(tmp_path):
    notes = notes_of(tmp_path, ROWS.assign(codes=TAGS[:18] + [""] * 42), label="codes")
    assert "3 blank row(s) among the tagged ones count as unanswered" in notes


@pytest.mark.parametrize("empty", ["set()", "character(0)"])
def test_an_empty_collection_is_no_tag(tmp_path, empty):
    frame = ROWS.assign(codes=[cell or empty for cell in TAGS])
    with Project.create(tmp_path / "p.fl", frame, target="tags", label="codes", prepare=False) as p:
        assert p.classes == ["late", "price"]


@pytest.fixture
def add_with(tmp_path):
    """Add a batch to which someone has added a column."""
    with Project.create(tmp_path / "p.fl", ROWS, target="tags", prepare=False) as project:
        project.write_batch([0, 1], tmp_path / "b.csv")
        batch = pd.read_csv(tmp_path / "b.csv").assign(label="late")

        def add_with(header, cell):
            batch.assign(**{header: [cell, ""]}).to_csv(tmp_path / "b.csv", index=False)
            return project.add_batch(tmp_path / "b.csv")

        yield add_with


@pytest.mark.parametrize("header", ["label2", "Label 2", "tag_3", "second tag", ""])
def test_further_tags_in_a_column_of_their_own_are_not_lost(add_with, header):
    with pytest.raises(InputError, match="further tags"):
        add_with(header, "price")
    assert add_with("notes", "price").labels == 2


def test_ticks_in_an_unknown_column_are_pointed_out_and_can_be_added(add_with):
    assert "call it 'label:noise'" in " ".join(add_with("noise", "x").notes)
    assert add_with("label:noise", "x").new_classes == ["noise"]


@pytest.mark.parametrize("batches", [[["12%", "30%"], [0.2]], [["12%", "30%", 0.2]]])
def test_a_fraction_beside_percentages_is_refused_as_a_number_too(batches):
    learner = Learner(ROWS, target="number")
    for answers in batches[:-1]:
        learner.tell([10, 11], answers)
    with pytest.raises(InputError, match="may mean 12%"):
        learner.tell(range(len(batches[-1])), batches[-1])
    learner.tell([0, 1], ["12%", 20])
