"""Numbers as people type them: in Python, in their own tables and in batches."""

import json

import numpy as np
import pandas as pd
import pytest

from fewlabels import Learner, Project
from fewlabels.errors import InputError
from fewlabels.io.reading import read_table
from fewlabels.io.writing import write_table

ROWS = pd.DataFrame({"size": np.arange(12) * 7 % 12 + 0.5, "kind": list("uvw") * 4})


@pytest.fixture
def make(new_project):
    return lambda data=ROWS, **how: new_project(data, target="number", **how)


@pytest.fixture(params=["tell", "column", "batch"])
def door(request, make, tmp_path):
    """Gives the labels that some answers become."""

    def told(answers):
        learner = Learner(ROWS, target="number")
        learner.tell(range(len(answers)), answers)
        return learner

    def column(answers):
        return make(ROWS.assign(mass=pd.Series(answers)), label="mass")

    def batch(answers):
        project, path = make(), tmp_path / "batch.csv"
        pd.DataFrame({"row_id": range(len(answers)), "label": answers}).to_csv(path, index=False)
        project.add_batch(path)
        return project

    way = {"tell": told, "column": column, "batch": batch}[request.param]
    return lambda answers: list(way(answers).labels.values())


@pytest.mark.parametrize(
    "answers, values",
    [
        (["1,5", "1,250", "-3"], [1.5, 1.25, -3]),
        (["1.234,5", "1.234", "7"], [1234.5, 1234, 7]),
        (["1,234.5", "1,234", "1e3"], [1234.5, 1234, 1000]),
        (["1 234,5", "1'234", "−2"], [1234.5, 1234, -2]),
        (["$1,200", "(3)", "40 USD"], [1200, -3, 40]),
        (["12,5 €", "EUR 3", "€4"], [12.5, 3, 4]),
        (["12%", "7.5 %", "9"], [12, 7.5, 9]),
        (["3 kg", "2.5KG", "4"], [3, 2.5, 4]),
        (["100MB", "2 MB"], [100, 2]),
        (["5KM", "3km"], [5, 3]),
        (["0,5 µg/L", "2 ug/l"], [0.5, 2]),
        (["1 day", "2 Days"], [1, 2]),
        (["-4 °C", "21°C"], [-4, 21]),
        (["80 m²", "3 m2"], [80, 3]),
        (["2.125", "3"], [2.125, 3]),
    ],
)
def test_numbers_are_read_as_people_write_them(door, answers, values):
    assert door(answers) == values


@pytest.mark.parametrize(
    "answers, cause",
    [
        (["3 kg", "500 g"], "mix units: '3 kg', '500 g'"),
        (["$3", "4 €"], "mix units"),
        (["12%", "0.12"], "0.12 may mean 12%"),
        (["2m", "500000"], "two million"),
        (["3-5", "4"], "'3-5' is a range"),
        (["3 to 5 kg"], "is a range"),
        (["<0.5", "4"], "'<0.5' is a bound"),
        (["1,234", "7"], "1234 or 1.234"),
        (["1.234", "950", "800"], "1234 or 1.234"),
        (["1,234", "1,5", "1.5"], "1234 or 1.234"),
        (["1.815 €", "2.310 €"], "1815 or 1.815"),
        (["5k"], "shortened"),
        (["$2m"], "shortened"),
        (["2 million"], "shortened"),
        (["2024-05-01"], "is a date"),
        (["1. Mai"], "is a date"),
        (["1:30"], "is a time"),
        (["1O"], "Not a number"),
        (["10³"], "Not a number"),
        (["inf"], "finite"),
        (["high", "low"], "Not a number: 'high', 'low'.*--target class"),
    ],
)
def test_what_could_be_misread_is_refused_by_its_cause(door, answers, cause):
    with pytest.raises(InputError, match=cause):
        door(answers)


def test_any_float_is_read_back_from_its_cell(make, tmp_path):
    rng = np.random.default_rng(0)
    values = [1.234, 12.0, *(rng.normal(size=10) * 10.0 ** rng.integers(-12, 12, 10))]
    for ending in (".csv", ".xlsx", ".parquet", ".jsonl"):
        project, out = make(ROWS.assign(mass=values), label="mass"), tmp_path / f"out{ending}"
        project.export(out, people_only=True)
        assert list(make(out, label="label").labels.values()) == pytest.approx(values, rel=1e-14)
        assert project.add_batch(out).known == len(values)


def test_the_unit_and_the_mark_are_remembered(make):
    project = make()
    project.tell([0, 1], ["3,5 kg", 4])
    with Project(project.path) as again:
        for answer, cause in [("500 g", "earlier answers, which is 'kg'"), ("1.234", "1234 or")]:
            with pytest.raises(InputError, match=cause):
                again.tell([2], [answer])
        again.tell([2], ["2,125"])
        assert again.unit == "kg" and again.labels == {0: 3.5, 1: 4, 2: 2.125}
        again.undo([0, 1, 2])
        again.tell([0], ["500 g"])
        assert again.unit == "g"


def test_points_may_part_thousands_in_a_file_with_semicolons(make, tmp_path):
    ROWS.assign(mass=pd.Series(["1.815", "2.310"])).to_csv(tmp_path / "a.csv", sep=";", index=False)
    with pytest.raises(InputError, match=r"1815 or 1\.815.*--decimal"):
        make(tmp_path / "a.csv", label="mass")


def test_the_decimal_mark_can_be_named(make):
    rows = ROWS.assign(mass=pd.Series(["1,234", "NA", "-", "7"]))
    assert make(rows, label="mass", decimal="point").labels == {0: 1234, 3: 7}
    assert make(rows, label="mass", decimal="comma").labels == {0: 1.234, 3: 7}
    with pytest.raises(InputError, match="-999 seems to stand for a missing value"):
        make(ROWS.assign(mass=pd.Series([3.5, -999])), label="mass")


@pytest.mark.parametrize("ending", [".csv", ".xlsx", ".parquet", ".jsonl"])
def test_a_batch_has_numbers_blanks_and_skips(make, tmp_path, ending):
    project, batch = make(), tmp_path / f"batch{ending}"
    project.write_batch(range(4), batch)
    write_table(read_table(batch).frame.assign(label=["0", "-2,5", "", "?"]), batch, force=True)
    with pytest.raises(InputError, match=r"2 label.*never added"):
        project.write_batch([0], batch, force=True)
    project.add_batch(batch)
    assert project.labels == {0: 0, 1: -2.5} and project.counts.skipped == 1
    project.write_batch([5], batch, force=True)


def test_label_studios_numbers_and_ratings_are_taken(make, tmp_path):
    project, path = make(), tmp_path / "tasks.json"
    project.tell([9], ["1,5"])
    project.write_batch(range(3), path)
    assert "<Number" in path.with_suffix(".xml").read_text()
    tasks, values = json.loads(path.read_text()), [{"number": 1.234}, {"rating": 4}, {"number": 0}]
    for task, value in zip(tasks, values, strict=True):
        task["annotations"] = [{"result": [{"from_name": "label", "value": value}]}]
    path.write_text(json.dumps(tasks))
    project.add_batch(path)
    assert project.labels == {9: 1.5, 0: 1.234, 1: 4, 2: 0}
    assert make(path, label="label").labels == {0: 1.234, 1: 4, 2: 0}

    flat = {"row_id": 5, "label": [{"number": 2.5}], "annotator": 1, "annotation_id": 1}
    (tmp_path / "min.json").write_text(json.dumps([flat, flat | {"row_id": 6}]))
    project.add_batch(tmp_path / "min.json")
    assert project.labels[5] == 2.5


def test_different_values_disagree_and_spellings_do_not(make):
    project = make()
    project.tell([0, 1], [2.5, 3], who="ana")
    project.tell([0, 1], ["2,50", 3.1], who="ben")
    assert project.disagreements() == {1: {"ana": 3, "ben": 3.1}}


@pytest.mark.parametrize("decimal", [None, "comma"])
@pytest.mark.parametrize("cell, value", [(1.234, 1.234), ("1.234", 1234)])
@pytest.mark.parametrize("name", ["cells.xlsx", "cells.jsonl"])
def test_a_stored_number_has_no_decimal_mark_to_guess(make, tmp_path, decimal, cell, value, name):
    cells, path = pd.Series([cell, "2,5", 1500]), tmp_path / name

    def save(frame):
        if path.suffix == ".xlsx":
            frame.to_excel(path, index=False)
        else:
            frame.to_json(path, orient="records", lines=True)

    save(pd.DataFrame({"row_id": range(3), "Label": cells}))
    batch = make()
    batch.add_batch(path, decimal=decimal)
    save(ROWS.assign(size=ROWS["size"] + 20, mass=cells))
    appended = make()
    appended.append(path, label="mass", decimal=decimal)
    for project in batch, appended, make(path, label="mass", decimal=decimal):
        assert list(project.labels.values()) == [value, 2.5, 1500]


@pytest.mark.parametrize("unit", ["W", "Wh", "V", "J", "Pa", "Ω"])
def test_mega_is_not_milli(make, unit):
    project = make()
    project.tell([0, 1], [f"3 M{unit}", f"4 M{unit.lower()}"])
    with pytest.raises(InputError, match="unit"):
        project.tell([2], [f"5 m{unit}"])
    assert project.labels == {0: 3, 1: 4}


def test_a_duration_is_no_number():
    with pytest.raises(InputError, match="finite number"):
        Learner(ROWS, target="number").tell([0], [np.timedelta64(3, "h")])
