import datetime
import gzip
import io
import json

import numpy as np
import openpyxl
import pandas as pd
import pytest

from fewlabels.errors import InputError
from fewlabels.io import delimited
from fewlabels.io.reading import read_array, read_chunks, read_table

CLEAN = 'id,town,sum\n007,Zürich,1.5\n008,None,2\n009,"Ayr, ""old""\ntown",\n010,NA,4\n'
CELLS = {
    "id": ["007", "008", "009", "010"],
    "town": ["Zürich", "None", 'Ayr, "old"\ntown', "NA"],
    "sum": ["1.5", "2", "", "4"],
}


def cells(data, **options):
    data = data.encode() if isinstance(data, str) else data
    return read_table(io.BytesIO(data), **options).frame.to_dict("list")


def with_separator(separator):
    return CLEAN.replace(",", separator).replace(f"Ayr{separator}", "Ayr,")


SAVED = {
    "clean": CLEAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": with_separator("\t").encode("utf-16"),
    "cp1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "semicolons": with_separator(";"),
    "bars": with_separator("|"),
    "separator hint": "sep=;\n" + with_separator(";"),
    "title": "Sales\n\n" + CLEAN,
    "title with a comma": "Sales by town, May 2024\n" + CLEAN,
    "many blank lines": "\n" * 500 + CLEAN,
    "padded title": "Sales,,\n,,\n" + CLEAN,
    "comments": "# Exported: 2024-05-01\n# Source: till\n" + CLEAN,
    "empty rows": CLEAN.replace("\n008", "\n\n,,\n  \n008") + "\n,,\n",
    "empty last column": CLEAN.replace("\n0", ",\n0").removesuffix("\n") + ",\n",
    "short row": CLEAN.replace('town",', 'town"'),
    "joined files": CLEAN.replace("\n009", "\nid,town,sum\n009"),
    "units": CLEAN.replace("sum\n", "sum\n,,kg\n"),
    "dashes for units": CLEAN.replace("sum\n", "sum\n,,-\n"),
    "a rule below the header": CLEAN.replace("sum\n", "sum\n--,----,—\n"),
    "total": CLEAN + "Total,,7.5\n",
    "code fence": "```csv\n" + CLEAN + "```\n",
    "blanks in the header": CLEAN.replace("id,town,sum", "id , town,sum "),
    "zero padding": CLEAN.replace("None", "None\0\0"),
}


@pytest.mark.parametrize("how", SAVED)
def test_a_file_as_people_save_it_gives_the_clean_cells(how):
    assert cells(SAVED[how]) == CELLS


@pytest.mark.parametrize("text", ["a,b\nx,-\ny,1\nz,2\n", "a,b\n-,-\n+,-\n-,+\n"])
def test_dashes_that_may_be_values_stay_a_row(text):
    assert len(cells(text)["b"]) == 3


def test_it_says_how_it_read():
    table = read_table(io.BytesIO(("Sales\n" + with_separator(";")).encode("cp1252")))
    assert (table.encoding, table.separator) == ("windows-1252", ";")
    assert table.notes == ["Passed over 1 line above the header: 'Sales'."]
    assert set(map(str, table.frame.dtypes)) == {"str"}


def test_the_callers_stream_is_left_open():
    stream = io.BytesIO(CLEAN.encode())
    read_table(stream)
    assert not stream.closed


def test_encoding_and_separator_can_be_overruled():
    data = "имя:a,b\nИван:1,2\n".encode("cp1251")
    assert cells(data, encoding="cp1251", separator=":") == {"имя": ["Иван"], "a,b": ["1,2"]}


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_first_accent_may_come_late(encoding):
    data = ("a,b\n" + f"1,{'x' * 1000}\n" * 5000 + "2,café\n").encode(encoding)
    assert cells(data)["b"][-1] == "café"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('t\tn\n"Great" food\t1\nso "so\t0\n', {"t": ['"Great" food', 'so "so'], "n": ["1", "0"]}),
        (
            't\tn\n"open\t1\n5" nail\t0\nend"\t1\n',
            {"t": ['"open', '5" nail', 'end"'], "n": list("101")},
        ),
        ('t,n\n"open,1\n"a, b",0\n', {"t": ['"open', "a, b"], "n": ["1", "0"]}),
        ('t,n\na, "b, c"\n', {"t": ["a"], "n": ["b, c"]}),
        ("a;b\n1,5;2,5\n3,5;4\n", {"a": ["1,5", "3,5"], "b": ["2,5", "4"]}),
        (
            "text\nYes, please\nNo, thanks\nWell, no\n",
            {"text": ["Yes, please", "No, thanks", "Well, no"]},
        ),
        ('text\n"a, b"\nc; d\n', {"text": ["a, b", "c; d"]}),
        ("a,,a\nx,y,z\n", {"a": ["x"], "column_2": ["y"], "a_2": ["z"]}),
        (
            "5.1,3.5,a\n4.9,3.0,b\n",
            {"column_1": ["5.1", "4.9"], "column_2": ["3.5", "3.0"], "column_3": ["a", "b"]},
        ),
        ("0,1\n0,2.5\n1,3.5\n", {"0": ["0", "1"], "1": ["2.5", "3.5"]}),
        ("town,2023,2024\nAyr,5,6\n", {"town": ["Ayr"], "2023": ["5"], "2024": ["6"]}),
        (
            "firm,size\nBP,5\nEni,2\nTotal,4\n",
            {"firm": ["BP", "Eni", "Total"], "size": list("524")},
        ),
        ("row_id,label\n1,\n2,\n3,a\n4,\n", {"row_id": list("1234"), "label": ["", "", "a", ""]}),
        ("To do\ntext,label\nab,\ncd,\n", {"text": ["ab", "cd"], "label": ["", ""]}),
        (
            "t,a,b\nx,,\ny,,\nNote: z,,\n",
            {"t": ["x", "y", "Note: z"], "a": [""] * 3, "b": [""] * 3},
        ),
        ("t,a,b\nx,1,2\ny,3,4\nSource: z\n", {"t": ["x", "y"], "a": ["1", "3"], "b": ["2", "4"]}),
        ("a,b\n", {"a": [], "b": []}),
    ],
)
def test_odd_tables(text, expected):
    assert cells(text) == expected


class Pipe(io.BytesIO):
    def seekable(self):
        return False


@pytest.mark.parametrize("block", [61, 64, 97, 1000])
def test_chunks_from_a_pipe_add_up_to_the_table(monkeypatch, block):
    text = "a,b\n" + "".join(f'{n},"x\n""{n}"", y"\n{n},5" nail\n{n}\n' for n in range(60))
    whole = cells(text)
    assert whole["b"][:3] == ['x\n"0", y', '5" nail', ""] and len(whole["b"]) == 180
    monkeypatch.setattr(delimited, "_BLOCK", block)
    chunks = list(read_chunks(Pipe(gzip.compress(text.encode()))))
    assert len(chunks) > 1
    assert pd.concat(chunks).to_dict("list") == whole
    assert pd.concat(chunks).index.tolist() == list(range(180))


def test_excel_cells_are_text_as_shown(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("data")
    for row in (
        ["Sales"],
        [],
        [None, "id", "day", "sum", "paid"],
        [None, 7, datetime.datetime(2024, 1, 31), 1.5, True],
        [None, "008", datetime.datetime(2024, 2, 1, 9, 30), 2.0, None],
    ):
        sheet.append(row)
    sheet["B4"].number_format = "000"
    book.save(tmp_path / "a.xlsx")
    assert read_table(tmp_path / "a.xlsx").frame.to_dict("list") == {
        "id": ["007", "008"],
        "day": ["2024-01-31", "2024-02-01 09:30:00"],
        "sum": ["1.5", "2"],
        "paid": ["TRUE", ""],
    }
    with pytest.raises(InputError, match=r"Unknown sheet 'x'.*'data'"):
        read_table(tmp_path / "a.xlsx", sheet="x")


def test_parquet_keeps_its_types(tmp_path):
    frame = pd.DataFrame(
        {
            "id": pd.array([2**60 + 1, None], "Int64"),
            "day": pd.to_datetime(["2024-01-31", None]),
            "town": pd.Categorical(["Ayr", None]),
            "tags": [["a"], []],
        },
        index=[5, 3],
    )
    frame.to_parquet(tmp_path / "a.parquet")
    read = read_table(tmp_path / "a.parquet").frame
    assert list(read) == list(frame) and read["id"][0] == 2**60 + 1
    assert read["day"].dtype.kind == "M"
    assert (read["town"].tolist(), read["tags"].tolist()) == (["Ayr", ""], ['["a"]', "[]"])


def test_json_lines_keep_their_types():
    objects = [{"n": 1, "mixed": 1, "user": {"id": "007"}}, {"n": 2.5, "mixed": "b", "late": "x"}]
    expected = {"n": [1, 2.5], "mixed": ["1", "b"], "user.id": ["007", ""], "late": ["", "x"]}
    assert cells("\n\n".join(map(json.dumps, objects))) == expected
    assert cells(json.dumps(objects, indent=2)) == expected


def test_options_on_lines_are_refused_for_json():
    with pytest.raises(InputError, match="for delimited text and sheets"):
        cells('{"a": 1}', header_lines=0)


def test_half_an_emoji_does_not_stop_the_reading():
    assert cells('{"a": "cut \\ud83d", "b": ["\\ud83d"]}') == {"a": ["cut ?"], "b": ['["?"]']}


def test_a_label_studio_export_is_a_table_of_its_tasks():
    result = [{"from_name": "mood", "value": {"choices": ["good"]}}]
    tasks = [
        {"data": {"text": "a"}, "annotations": [{"result": result}]},
        {"data": {"text": "b"}, "annotations": [{"result": result, "was_cancelled": True}]},
    ]
    assert cells(json.dumps(tasks)) == {"text": ["a", "b"], "label": ["good", ""]}


REFUSED = {
    "is empty": b" \n\n",
    "Line 3 has 3 cells, but the header has 2": b"a,b\n1,2\n1,2,3\n4,5\n",
    "20,001 columns": ",".join(f"c{n}" for n in range(20_001)).encode(),
    "limit is 1,000,000": b"a,b\n1," + b"x" * 1_000_001,
    "cut short": gzip.compress(CLEAN.encode())[:-12],
    "damaged or cut short": b"PAR1\x15\x00\x00",
    "no Excel workbook": b"PK\x03\x04 not really",
    "It is damaged": b"\xd0\xcf\x11\xe0\xa1",
    "Line 2 is not valid JSON": b'{"a": 1}\n{"a": \n',
    "neither text|as text": np.random.default_rng(0).bytes(5000),
}


@pytest.mark.parametrize("message", REFUSED)
def test_refusals_name_the_file_and_the_cause(tmp_path, message):
    (tmp_path / "bad.csv").write_bytes(REFUSED[message])
    with pytest.raises(InputError, match=f"bad.csv.*({message})"):
        read_table(tmp_path / "bad.csv")


def test_arrays_are_read_and_pickles_are_not(tmp_path):
    np.save(tmp_path / "a.npy", np.eye(2))
    assert read_array(tmp_path / "a.npy").tolist() == [[1, 0], [0, 1]]
    np.save(tmp_path / "b.npy", np.array([{}], object))
    with pytest.raises(InputError, match="more than numbers"):
        read_array(tmp_path / "b.npy")
