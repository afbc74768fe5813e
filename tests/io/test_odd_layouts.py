"""Layouts that were once misread without a word."""

import io
import json

import openpyxl
import pytest

from fewlabels import Project
from fewlabels.errors import InputError
from fewlabels.io.reading import read_table


def read(text, **reading):
    return read_table(io.BytesIO(text.encode()), **reading)


def lines(objects):
    return "\n".join(map(json.dumps, objects))


@pytest.mark.parametrize("given", [{}, {"separator": "::"}])
def test_two_colons_separate_cells(given):
    rows = [f'{n}::Night: "{n}", The (199{n})::Drama|War' for n in range(6)]
    table = read("\n".join(["film::title::genres", *rows]), **given)
    assert table.separator == "::" and list(table.frame) == ["film", "title", "genres"]
    assert table.frame.iloc[5].tolist() == ["5", 'Night: "5", The (1995)', "Drama|War"]


def test_colons_in_some_texts_separate_nothing():
    table = read("id,code\n1,std::map\n2,std::set\n3,a::b\n")
    assert table.frame["code"].tolist() == ["std::map", "std::set", "a::b"]


@pytest.mark.parametrize("around", [{}, {"page": 1, "next_cursor": "x"}, {"meta": {"n": 2}}])
def test_pages_of_records_give_their_records(around):
    pages = [around | {"data": [{"a": n}, {"a": n + 1}]} for n in (0, 2)] + [around | {"data": []}]
    table = read(lines(pages))
    assert table.frame.to_dict("list") == {"a": [0, 1, 2, 3]} and "'data'" in table.notes[0]


def test_rows_that_hold_lists_stay_rows_unless_the_list_is_named():
    orders = lines({"to": name, "items": [{"a": 1}, {"a": 2}]} for name in "xyz")
    assert len(read(orders).frame) == 3 and len(read(orders, sheet="items").frame) == 6
    assert len(read(lines([{"messages": [{"a": 1}, {"a": 2}]}] * 3)).frame) == 3


def test_labels_on_a_second_sheet_are_not_overwritten(tmp_path, orders):
    batch = tmp_path / "batch.xlsx"
    with Project.create(tmp_path / "p.fl", orders[0], classes=["a"], prepare=False) as project:
        project.write_batch([0, 1], batch)
        book = openpyxl.load_workbook(batch)
        book.copy_worksheet(book["rows"])["B2"] = "a"
        book.save(batch)
        with pytest.raises(InputError, match=r"sheet 'rows Copy'.*1 label"):
            project.write_batch([2], batch, force=True)
        project.add_batch(batch, sheet="rows Copy")
        project.write_batch([2], batch, force=True)
