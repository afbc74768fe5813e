"""Tags in users' tables, in batches and in exports."""

import json

import numpy as np
import pandas as pd
import pytest

from fewlabels import Learner
from fewlabels.errors import InputError
from fewlabels.io.reading import read_table
from fewlabels.io.writing import write_table
from fewlabels.labels.tags import TARGET

TAGS = ["dirty", "late", "rude"]
GIVEN = [["dirty", "late"], [], ["late"], ["dirty"], ["late", "rude"], ["rude"]]
LABELS = dict(enumerate(GIVEN))
ROWS = pd.DataFrame({"size": np.arange(12) * 7 % 12 + 0.5, "kind": list("uvw") * 4})
ENDINGS = [".csv", ".tsv", ".xlsx", ".parquet", ".jsonl"]


@pytest.fixture
def make(new_project):
    return lambda data=ROWS, **how: new_project(data, target="tags", **how)


def padded(cells):
    return [*cells, *[None] * (len(ROWS) - len(cells))]


def fill(path, **columns):
    frame = read_table(path).frame
    write_table(frame.assign(**columns), path, force=True)


@pytest.mark.parametrize(
    "cells",
    [
        ["late;dirty", "(none)", "late", "dirty", "rude;late", "rude"],
        [" Late ; DIRTY;", "None", "late", "dirty", "rude;late;late", "rude"],
        ["late, dirty", "no tag", "late", "dirty", "rude,late", "rude"],
        ["late|dirty", "(none)", "late", "dirty", "rude | late", "rude"],
        ["dirty#late", "(none)", "late", "dirty", "late#rude", "rude"],
        ["late\ndirty", "(none)", "late", "dirty", "rude\nlate", "rude"],
        ["[late, dirty]", "[]", "[late]", "{dirty}", "{rude,late}", "rude"],
        ['{"choices": ["late", "dirty"]}', "[]", "late", "dirty", "['rude' 'late']", "rude"],
        list(map(str, GIVEN)),
        list(map(json.dumps, GIVEN)),
        GIVEN,
    ],
)
def test_a_column_is_read_however_its_tags_are_written(make, tmp_path, cells):
    rows = ROWS.assign(tags=padded(cells))
    rows.to_csv(tmp_path / "rows.csv", sep=";", index=False)
    for data in (rows, tmp_path / "rows.csv"):
        labels = make(data, label="tags").labels
        assert {row: sorted(map(str.lower, tags)) for row, tags in labels.items()} == LABELS


@pytest.mark.parametrize("ending", [".parquet", ".jsonl"])
def test_a_null_list_is_no_answer_and_an_empty_one_is(make, tmp_path, ending):
    write_table(ROWS.assign(tags=padded(GIVEN)), tmp_path / f"rows{ending}")
    assert make(tmp_path / f"rows{ending}", label="tags").labels == LABELS


def test_a_tag_may_hold_a_separator(make):
    cells = ["food, drink;late", "food, drink", "late;C#", '["a;b", "late"]']
    project = make(ROWS.assign(tags=padded(cells)), label="tags")
    assert project.classes == ["C#", "a;b", "food, drink", "late"]
    project.tell([5, 6], ["late; A;B", "Food, drink"])
    assert [project.labels[5], project.labels[6]] == [["a;b", "late"], ["food, drink"]]


@pytest.mark.parametrize("cells", [["food, drink", "late"], ["late/rude", "late", "rude"]])
def test_what_may_be_one_tag_or_two_is_asked_about(make, cells):
    with pytest.raises(InputError, match="one tag or several"):
        make(ROWS.assign(tags=padded(cells)), label="tags")


def test_any_label_is_read_back_from_its_cell():
    rng, pieces = np.random.default_rng(0), [*"abc;,|#[] /", "é", '"', "'"]
    for _ in range(300):
        names = {"t" + "".join(rng.choice(pieces, 3)) + end for end in "xyz"[: rng.integers(4)]}
        [label] = TARGET.checked([sorted(names)], [])
        assert TARGET.checked([TARGET.text(label)], []) == [label]


@pytest.mark.parametrize(
    "yes, no", [(1, 0), (1.0, 0.0), (True, False), ("yes", "No"), ("TRUE", "FALSE")]
)
def test_a_column_for_each_tag_is_read_and_never_learnt_from(make, yes, no):
    marks = {tag: padded([yes if tag in tags else no for tags in GIVEN]) for tag in TAGS}
    project = make(ROWS.assign(**marks), label=TAGS)
    assert project.labels == LABELS and not project.unknown_tags
    assert [c.name for c in project.columns if c.kind != "label"] == list(ROWS)
    assert list(project.table([0])) == list(ROWS)


def test_ticks_and_columns_of_names_are_read(make):
    tagged = {row: tags for row, tags in LABELS.items() if tags}
    ticks = ROWS.assign(**{t: padded(["x" * (t in tags) for tags in GIVEN]) for t in TAGS})
    assert make(ticks, label=TAGS).labels == tagged
    assert len(make(ticks, label=TAGS, empty="no-tag").labels) == len(ROWS)
    codes = pd.DataFrame([dict(enumerate(tags)) for tags in GIVEN]).add_prefix("code ")
    assert make(ROWS.join(codes), label="code *").labels == tagged
    with pytest.raises(InputError, match=r"'late' stands for a tag.*'maybe'"):
        make(ROWS.assign(late=["maybe"] + ["0"] * 11, rude="1"), label=["late", "rude"])


def test_a_long_run_of_empty_lists_is_asked_about(make):
    rows = pd.DataFrame({"size": np.arange(60) * 7 % 60, "tags": GIVEN + [[]] * 54})
    with pytest.raises(InputError, match=r"last 54 rows.*--empty"):
        make(rows, label="tags")
    assert len(make(rows, label="tags", empty="no-tag").labels) == 60
    assert len(make(rows, label="tags", empty="unanswered").labels) == 5


def test_doccanos_empty_lists_are_unanswered(make, tmp_path):
    lines = [{"id": n, "text": f"ride {n}", "label": t, "Comments": []} for n, t in LABELS.items()]
    (tmp_path / "all.jsonl").write_text("\n".join(map(json.dumps, lines)))
    project = make(tmp_path / "all.jsonl", label="label", embedding="tfidf")
    assert len(project.labels) == 5 and "--empty no-tag" in " ".join(project.notes)

    project = make(pd.DataFrame({"text": [f"ride {n}" for n in range(9)]}), embedding="tfidf")
    project.write_batch([0, 1, 2], tmp_path / "batch.jsonl")
    sent = map(json.loads, (tmp_path / "batch.jsonl").read_text().splitlines())
    back = [
        {"id": 70 + n, "text": line["text"]} | line | {"label": label}
        for n, (line, label) in enumerate(zip(sent, [["a", "b"], [], ["(none)"]], strict=True))
    ]
    (tmp_path / "back.jsonl").write_text("\n".join(map(json.dumps, back)))
    project.add_batch(tmp_path / "back.jsonl")
    assert project.labels == {0: ["a", "b"], 2: []}
    project.add_batch(tmp_path / "back.jsonl", empty="no-tag")
    assert project.labels[1] == []


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("columns", [False, True])
def test_no_tag_a_blank_and_a_skip_survive_a_round_trip(make, tmp_path, ending, columns):
    project, batch = make(classes=TAGS), tmp_path / f"batch{ending}"
    project.write_batch(range(8), batch, tag_columns=columns)
    if columns:
        ticks = {f"label:{t}": ["x" * (t in tags) for tags in GIVEN] + ["", ""] for t in TAGS}
        fill(batch, label=["", "(none)", "", "", "", "", "", "?"], **ticks)
    else:
        fill(batch, label=["Late; dirty", "(none)", "late", "dirty", "rude,late", "rude", "", "?"])
    with pytest.raises(InputError, match=r"6 label.*never added"):
        project.write_batch([0], batch, force=True)
    project.add_batch(batch)
    assert project.labels == LABELS and project.counts.skipped == 1 and not project.unknown_tags
    assert project.add_batch(batch).known == 7

    out = tmp_path / f"out{ending}"
    for _ in range(2):
        project.export(out, people_only=True, tag_columns=columns, force=True)
    assert project.add_batch(out).known == 6
    again = make(out, label="label")
    assert again.labels == LABELS
    assert [c.name for c in again.columns if c.kind not in ("label", "ignore")] == list(ROWS)


def test_a_mistyped_tag_is_refused_until_confirmed(make, tmp_path):
    project, batch = make(ROWS.assign(tags=padded(GIVEN)), label="tags"), tmp_path / "b.csv"
    project.write_batch([7, 8], batch)
    fill(batch, label=["late;drity", "rude"])
    with pytest.raises(InputError, match="'drity' a slip for 'dirty'"):
        project.add_batch(batch)
    assert project.labels == LABELS
    assert project.add_batch(batch, new_classes=["drity"]).new_classes == ["drity"]


def test_in_a_batch_a_blank_beside_zeros_is_an_absent_tag(make, tmp_path):
    project, batch = make(classes=["a", "b"]), tmp_path / "b.csv"
    project.write_batch(range(3), batch, tag_columns=True)
    fill(batch, **{"label:a": ["0", "0", "1"], "label:b": ["0", "0", ""]})
    project.add_batch(batch)
    assert project.labels == {0: [], 1: [], 2: ["a"]} and not project.unknown_tags


def test_a_stray_full_stop_makes_no_tag(make):
    with pytest.raises(InputError, match=r"'late\.'.*a slip for 'late'"):
        make(ROWS.assign(tags=padded(["late", "late;rude", "rude;late."])), label="tags")


def test_label_studio_gives_several_choices_none_or_a_skip(make, tmp_path):
    project, path = make(classes=TAGS), tmp_path / "tasks.json"
    project.write_batch(range(4), path)
    assert 'choice="multiple"' in path.with_suffix(".xml").read_text()
    tasks = json.loads(path.read_text())
    both = [{"from_name": "label", "value": {"choices": ["late", "dirty"]}}]
    answers = [[{"result": both}], [{"result": []}], [{"was_cancelled": True}], []]
    path.write_text(
        json.dumps([t | {"annotations": a} for t, a in zip(tasks, answers, strict=True)])
    )
    project.add_batch(path)
    assert project.labels == {0: ["dirty", "late"], 1: []} and project.counts.skipped == 1
    assert make(path, label="label").labels == project.labels

    flat = [{"label": {"choices": ["late", "dirty"]}}, {}, {"label": "late"}]
    flat = [tasks[n]["data"] | f | {"annotator": 1, "annotation_id": n} for n, f in enumerate(flat)]
    (tmp_path / "min.json").write_text(json.dumps(flat))
    pd.DataFrame(flat).to_csv(tmp_path / "flat.csv", index=False)
    for name in ("min.json", "flat.csv"):
        project = make(classes=TAGS)
        text = (tmp_path / name).read_text().replace(tasks[0]["data"]["fewlabels_batch"], "")
        (tmp_path / name).write_text(text)
        project.add_batch(tmp_path / name)
        assert project.labels == {row: LABELS[row] for row in range(3)}


def test_a_late_tag_is_empty_in_the_export_and_can_be_filled_in(make, tmp_path):
    project, out = make(ROWS.assign(tags=padded(GIVEN)), label="tags"), tmp_path / "out.csv"
    project.write_batch([7], tmp_path / "early.csv")
    project.add_classes(["loud"])
    fill(tmp_path / "early.csv", label="late")
    project.add_batch(tmp_path / "early.csv")
    project.tell([8], [["loud"]])
    assert "unknown" in project.export(out, people_only=True, tag_columns=True)
    assert read_table(out).frame["label:loud"].tolist() == [""] * 7 + ["1"]
    assert make(out, label="label").unknown_tags == {row: ["loud"] for row in range(7)}

    fill(out, **{"label:loud": ["1", "0", *[""] * 5, "1"]})
    with pytest.raises(InputError, match="2 label"):
        project.export(out, people_only=True, force=True)
    project.add_batch(out, who="ben")
    assert project.labels[0] == ["dirty", "late", "loud"] and project.labels[1] == []
    assert sorted(project.unknown_tags) == [2, 3, 4, 5, 7] and not project.disagreements()


def test_people_disagree_over_tags_but_not_over_their_order(make):
    project = make()
    project.tell([0, 1], ["a;b", "a;b"], who="ana")
    project.tell([0, 1], ["B; a", "a"], who="ben")
    assert project.disagreements() == {1: {"ana": ["a", "b"], "ben": ["a"]}}


def test_tell_takes_a_frame_with_gaps_and_refuses_a_bare_matrix():
    learner = Learner(ROWS, target="tags")
    learner.tell([0, 1], pd.DataFrame({"a": [1, 0], "b": [np.nan, 1]}))
    assert learner.labels == {0: ["a"], 1: ["b"]} and learner.unknown_tags == {0: ["b"]}
    with pytest.raises(InputError, match="data frame"):
        learner.tell([2], np.array([[0, 1, 0]]))
    for answer in ("", None, "a;?", "a;(none)", ";", [["a"]]):
        with pytest.raises(InputError):
            learner.tell([2], [answer])


def test_appended_rows_bring_their_tags(make):
    marks = {tag: padded([int(tag in tags) for tags in GIVEN]) for tag in TAGS}
    project = make(ROWS.assign(**marks), label=TAGS)
    project.append(pd.DataFrame({"size": [40.0], "kind": "u", "late": 1, "rude": 0}))
    project.append(pd.DataFrame({"size": [41.0], "kind": "u", "said": "Rude;late"}), label="said")
    assert [project.labels[12], project.labels[13]] == [["late"], ["late", "rude"]]
    assert project.unknown_tags == {12: ["dirty"]}


def test_one_row_may_be_told_its_tags_and_numbered_tags_may_be_typed():
    learner = Learner(ROWS, target="tags")
    learner.tell(0, [1, 3])
    learner.tell(1, [])
    learner.tell(2, "3;4")
    assert learner.labels == {0: [1, 3], 1: [], 2: [3, 4]}


@pytest.mark.parametrize(
    "answers, target",
    [
        ([[], []], "tags"),
        (["a;b", "c;d", "a;c"], "tags"),
        (pd.DataFrame({"a": [1, 0], "b": [0, 1]}), "tags"),
        ([f"{n}.5 mmol/L" for n in range(12)], "number"),
    ],
)
def test_a_class_project_names_the_target_that_answers_look_like(answers, target):
    with pytest.raises(InputError, match=f'target="{target}"'):
        Learner(ROWS).tell(range(len(answers)), answers)


def test_columns_coded_1_and_2_do_not_become_the_tags_1_and_2(make):
    coded = {tag: [2 - (tag in tags) for tags in GIVEN * 2] for tag in TAGS}
    with pytest.raises(InputError, match="If each stands for a tag, write 1 or 0"):
        make(ROWS.assign(**coded), label=TAGS)


def test_a_column_for_no_tag_does_not_become_a_tag(make):
    marks = {"late": [1, 0] * 6, "(none)": [0, 1] * 6}
    with pytest.raises(InputError, match="cannot be a tag"):
        make(ROWS.assign(**marks), label=list(marks))


def test_the_note_on_blank_rows_among_ticks_names_a_mark_that_works(make):
    ticks = ROWS.assign(late=padded(["x", None, "x"]), rude=padded([None, None, "x", "x"]))
    assert "write 0 there" in " ".join(make(ticks, label=["late", "rude"]).notes)
    ticks.loc[1, "late"] = "0"
    project = make(ticks, label=["late", "rude"])
    assert project.labels[1] == [] and not project.unknown_tags
