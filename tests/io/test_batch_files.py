import json
import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import openpyxl
import pandas as pd
import pytest

from fewlabels import Project
from fewlabels.io.reading import read_table
from fewlabels.io.writing import write_table

MARK = "fewlabels_batch"


def create(frame, name="p.fl", **options):
    Project.create(name, frame, embedding="tfidf", **options).close()


def labels(name="p.fl"):
    with Project(name) as project:
        return dict(zip(project.ids(list(project.labels)), project.labels.values(), strict=True))


def filled(run, name="p.fl", n=10):
    """Ask for a batch, and label it by its amounts."""
    run("next", name, "-n", n, "-o", "batch.csv", "--force")
    batch = read_table("batch.csv").frame
    return batch.assign(label=["spam" if float(a) > 50 else "ham" for a in batch["amount"]])


def answers(batch):
    return dict(zip(batch["row_id"], batch["label"], strict=True))


def add(run, frame, *options, name="back.csv", fails=False, **saving):
    frame.to_csv(name, index=False, **saving)
    return run("add", "p.fl", name, *options, fails=fails)


def typed(ids, texts):
    return pd.DataFrame({"row_id": ids, "label": texts})


@pytest.fixture
def batch(run, orders):
    create(orders[0].assign(day="2024-03-09", note="=déjà vu"), id="order")
    return filled(run)


RETURNS = {
    "sorted": lambda b: b.sort_values("amount"),
    "columns moved and added": lambda b: b.iloc[:, ::-1].assign(checked="yes"),
    "headers respelled": lambda b: b.rename(columns=lambda name: name.replace("_", " ").title()),
    "made by hand": lambda b: b[["row_id", "label"]].assign(comment="fine"),
    "zeros stripped": lambda b: b.astype({"row_id": int, "order": int}),
    "ids as floats, alone": lambda b: b.astype({"row_id": float})[["row_id", "label"]],
    "decimal commas": lambda b: b.assign(amount=b["amount"].str.replace(".", ",")),
    "rounded": lambda b: b.assign(amount=b["amount"].astype(float).round(1)),
    "dates respelled": lambda b: b.assign(day="9-Mar-24"),
    "dates as day numbers": lambda b: b.assign(day="45360"),
    "accents garbled": lambda b: b.assign(note="=dÃ©jÃ\xa0 vu"),
    "formula run": lambda b: b.assign(note="#NAME?"),
    "one cell edited": lambda b: b.assign(region=["east", *b["region"][1:]]),
    "one column rewritten": lambda b: b.assign(day="9. März 24"),
    "lines repeated": lambda b: pd.concat([b, b]),
}


@pytest.mark.parametrize("how", RETURNS)
def test_a_batch_comes_back_changed(run, batch, how):
    add(run, RETURNS[how](batch), sep=";")
    assert labels() == answers(batch)


def test_part_of_a_batch_with_a_skip(run, batch):
    told = add(run, batch.assign(label=["Spam ", "spam", "spam", "?", *[""] * 6]))
    assert "Added 3 labels" in told and "Skipped: 1" in told and "answer: 6" in told
    assert labels() == dict.fromkeys(batch["row_id"][:3], "spam")
    assert filled(run, n=6)["row_id"].tolist() == batch["row_id"][4:].tolist()


REFUSALS = {
    "only some columns sorted": lambda b: b.assign(row_id=b["row_id"][::-1].tolist()),
    "in column 'amount'": lambda b: b.assign(amount=b["amount"][::-1].tolist()),
    "no row with id '999'": lambda b: b.assign(row_id=["999", *b["row_id"][1:]]),
    "a label but no row_id": lambda b: b.assign(row_id=["", *b["row_id"][1:]]),
    "on several lines": lambda b: pd.concat([b, b.assign(label="eggs")]),
    "needs the columns row_id and label": lambda b: b.drop(columns="label"),
    "holds no labels": lambda b: b.assign(label=""),
    "Is 'spma' a slip for 'spam'?": lambda b: b.assign(label=["spma", *["spam"] * 9]),
    "spreadsheet's error": lambda b: b.assign(label="#N/A"),
    "none of this project's": lambda b: b[["row_id", "label"]].assign(petals=3),
}


@pytest.mark.parametrize("message", REFUSALS)
def test_a_doubtful_file_adds_nothing(run, batch, message):
    assert message in add(run, REFUSALS[message](batch), fails=True)
    assert labels() == {}


def test_another_projects_file_is_refused(run, orders):
    frame = orders[0].drop(columns="order")
    create(frame)
    create(frame, "twin.fl")
    create(frame[::-1], "other.fl")
    twin = filled(run, "twin.fl")
    assert "another project" in add(run, twin, fails=True)
    assert "another project" in add(run, filled(run, "other.fl").drop(columns=MARK), fails=True)
    assert labels() == {}
    add(run, twin.drop(columns=MARK))
    assert labels() == answers(twin)


@pytest.mark.parametrize(
    ("ids", "mangled"),
    [
        (["7", "07", "007"], ["7", "7", "7"]),
        ([f"12345678901234567{n}" for n in "123"], ["1.23457E+17"] * 3),
        ([f"1234567890123456{n}" for n in "012"], ["12345678901234500"] * 3),
        (["1-2", "2-1", "1/2"], ["02-Jan", "01-Feb", "02-Jan"]),
        (["1.1", "1.10", "1.100"], ["1.1"] * 3),
    ],
)
def test_ids_that_merged_are_told_apart_by_their_rows_or_refused(run, ids, mangled):
    create(pd.DataFrame({"key": ids, "amount": [10, 60, 90]}), id="key")
    batch = filled(run).assign(label=["a", "b", "c"])
    changed = batch.assign(row_id=batch["row_id"].map(dict(zip(ids, mangled, strict=True))))
    assert "could be any of" in add(run, changed[["row_id", "label"]], fails=True)
    add(run, changed.assign(key=changed["row_id"]))
    assert labels() == answers(batch)


def test_an_old_file_undoes_no_correction_but_a_changed_one_corrects(run, batch):
    row, first = batch["row_id"][0], batch.assign(label="spam")
    add(run, first[:5])
    assert "Added 0 labels" in run("add", "p.fl", "back.csv")
    shutil.copy("back.csv", "copy.csv")
    assert "Corrected: 1" in add(run, typed([row], ["ham"]), name="fix.csv")
    assert row in run("add", "p.fl", "copy.csv")
    assert "Added 5 labels" in add(run, first)
    assert labels()[row] == "ham"
    for label in ("eggs", "spam"):
        add(run, batch[:1].assign(label=label))
        assert labels()[row] == label


def test_an_old_file_undoes_no_correction_where_a_class_has_taken_an_old_name(run, batch):
    row = batch["row_id"][0]
    run("classes", "p.fl", "--add", "spam", "--add", "ham")
    run("classes", "p.fl", "--rename", "spam", "junk")
    run("classes", "p.fl", "--add", "spam")
    add(run, batch[:1].assign(label="spam"))
    assert labels() == {row: "spam"}
    add(run, typed([row], ["ham"]), name="fix.csv")
    run("add", "p.fl", "back.csv")
    assert labels() == {row: "ham"}


def test_a_declared_list_grows_only_when_asked(run, orders):
    create(orders[0], id="order", classes=["spam", "ham"])
    file = typed(["001", "002"], ["SPAM", "eggs"])
    assert "--new-class eggs" in add(run, file, fails=True)
    add(run, file, "--new-class", "eggs")
    run("classes", "p.fl", "--rename", "eggs", "other")
    add(run, typed(["003"], ["Eggs"]))
    assert labels() == {"001": "spam", "002": "other", "003": "other"}


def test_the_users_own_label_and_row_id_are_not_ours(run, orders):
    frame = orders[0].assign(label="theirs", row_id=range(199, -1, -1))
    create(frame)
    assert "not taken for answers" in add(run, frame, fails=True)
    batch = filled(run)
    assert set(batch["label_original"]) == {"theirs"}
    add(run, batch)
    assert labels() == answers(batch)


def test_the_models_labels_in_an_export_are_not_answers(run, batch):
    add(run, batch)
    run("export", "p.fl", "-o", "all.csv")
    assert "Passed over 190" in run("add", "p.fl", "all.csv")
    assert labels() == answers(batch)


@pytest.mark.parametrize("ending", ["parquet", "jsonl", "tsv", "xlsx"])
def test_typed_rows_go_round_in_every_format(run, orders, ending):
    day = pd.date_range("2024-01-01 09:30", periods=200, freq="7h", tz="UTC")
    frame = orders[0].assign(day=day, flag=[True, False] * 100, ratio=orders[0]["amount"] / 7)
    create(frame.assign(days=frame["days"].where(frame["days"] > 15)), classes=[0, 1])
    run("next", "p.fl", "-o", f"a.{ending}")
    write_table(read_table(f"a.{ending}").frame.assign(label="1.0"), f"b.{ending}")
    run("add", "p.fl", f"b.{ending}")
    assert list(labels().values()) == [1] * 20


def test_excel_offers_the_classes(run, orders):
    create(orders[0].assign(note="=1+1"), id="order", classes=["a, b", "=c"])
    run("next", "p.fl", "-n", 3, "-o", "b.xlsx")
    book = openpyxl.load_workbook("b.xlsx")
    [rule] = book.active.data_validations.dataValidation
    assert (str(rule.sqref), rule.formula1) == ("B2:B4", "classes!$A$1:$A$2")
    assert [cell.value for cell in book["classes"]["A"]] == ["=c", "a, b"]
    assert {cell.data_type for cell in book.active[2] if cell.value == "=1+1"} == {"s"}
    book.active["B3"] = "a, b"
    book.save("b.xlsx")
    run("add", "p.fl", "b.xlsx")
    assert labels() == {book.active["A3"].value: "a, b"}


def test_a_refused_output_draws_no_rows(run, orders):
    create(orders[0])
    Path("taken.csv").write_text("filled")
    for output in ("taken.csv", "a.doc", "no/a.csv"):
        run("next", "p.fl", "-o", output, fails=True)
    with Project("p.fl") as project:
        assert not project.state.history.pending


def annotation(number, label, *, who=1, skipped=False, at="2025-01-01T10:00:00Z"):
    result = [{"from_name": "label", "value": {"choices": [label]}}] if label else []
    fields = {"id": number, "completed_by": who, "was_cancelled": skipped, "updated_at": at}
    return {**fields, "result": result}


def export(run, tasks, annotations, name="export.json"):
    pairs = zip(tasks, annotations, strict=False)
    Path(name).write_text(json.dumps([{**task, "annotations": made} for task, made in pairs]))
    return run("add", "p.fl", name)


@pytest.fixture
def tasks(run, orders):
    frame = orders[0].rename(columns={"amount": "amount <$>", "days": "id"}).assign(gap=None)
    create(frame, id="order", classes=["None", "R&D", "$5"])
    run("next", "p.fl", "-n", 8, "-o", "tasks.json")
    return json.loads(Path("tasks.json").read_text())


def test_label_studio_gets_tasks_and_a_config_that_fits_them(tasks):
    view = ElementTree.parse("tasks.xml")
    assert [choice.get("value") for choice in view.iter("Choice")] == ["＄5", "None", "R&D"]
    fields = re.findall(r"\$(\w*)", Path("tasks.xml").read_text(encoding="utf-8"))
    assert fields == ["order", "amount", "id_original", "region", "gap"]
    for task in tasks:
        assert list(task) == ["data"] and list(task["data"]) == ["row_id", *fields, MARK]
        assert all(isinstance(value, str) for value in task["data"].values())


def test_label_studio_skips_repeats_and_disagreements(run, tasks):
    ids = [task["data"]["row_id"] for task in tasks]
    made = [
        [annotation(1, "None")],
        [annotation(2, "R&D", skipped=True)],
        [annotation(3, None)],
        [],
        [annotation(4, "None"), annotation(5, "R&D", who=2)],
        [annotation(6, "None"), annotation(7, "＄5")],
        [annotation(8, "R&D"), annotation(9, "R&D"), annotation(10, None, skipped=True)],
    ]
    assert "People disagree" in export(run, tasks, made)
    assert labels() == {ids[0]: "None", ids[4]: "R&D", ids[5]: "$5", ids[6]: "R&D"}
    with Project("p.fl") as project:
        assert project.ids(list(project.state.history.skipped)) == [ids[1]]
        assert set(project.ids(list(project.disagreements()))) == {ids[4], ids[5]}
    run("settle", "p.fl", ids[4], "None")
    made[0] = [annotation(1, "R&D", at="2025-01-02T10:00:00Z")]
    assert "Added 1 label." in export(run, tasks, made, "later.json")
    assert "Added 0 labels" in run("add", "p.fl", "export.json")
    assert (labels()[ids[0]], labels()[ids[4]]) == ("R&D", "None")


def test_two_colleagues_label_studios_number_their_answers_alike(run, tasks):
    for label, day in (("None", "2025-01-02"), ("R&D", "2025-01-01")):
        told = export(run, tasks, [[annotation(1, label, at=day) | {"created_at": day}]])
    assert "Added 1 label." in told and "People disagree" in told


@pytest.mark.parametrize("name", ["flat.csv", "flat.json"])
def test_label_studios_flat_exports(run, tasks, name):
    extra = {"id": 77, "annotator": 1, "updated_at": "2025-01-01T10:00:00Z", "lead_time": 2.5}
    frame = pd.DataFrame([task["data"] | extra for task in tasks[:2]])
    frame = frame.assign(label=["None", "R&D"], annotation_id=[1, 2])
    frame.to_csv("flat.csv", index=False)
    frame.to_json("flat.json", orient="records")
    run("add", "p.fl", name)
    assert labels() == answers(frame)


def test_tasks_without_ids_are_found_by_their_text(run):
    create(["Loved it all", "Hated the end", "Not seen yet"])
    export(run, [{"data": {"text": "Hated the end"}}], [[annotation(1, "bad")]])
    assert labels() == {"1": "bad"}
