"""Which columns are kept from the features where rows have tags or a number."""

import numpy as np
import pandas as pd
import pytest

from fewlabels import Project
from fewlabels.io.names import likely_answers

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
    assert likely_answers(pd.DataFrame({"Answer": SENTENCES}), [], target) == []
    assert likely_answers(pd.DataFrame({"Answer": answers}), [], target) == ["Answer"]


def test_a_column_named_after_a_tag_is_left_out_only_if_it_holds_marks():
    frame = pd.DataFrame({"is_late": MARKS["late"], "price": ROWS["size"], "member": MARKS["late"]})
    assert likely_answers(frame, ["late", "price"], "tags") == ["is_late"]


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
