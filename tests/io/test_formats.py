import io
import json
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fewlabels.errors import InputError
from fewlabels.io.mangling import survives_as
from fewlabels.io.names import likely_answers
from fewlabels.io.reading import read_chunks, read_table
from fewlabels.io.writing import write_table

FILES = Path(__file__).parent / "files"
PROSE = [f"the bus was {word} on line {n}" for n, word in enumerate(["late", "very full"] * 10)]


def cells(text, **options):
    return read_table(io.BytesIO(text.encode()), **options).frame.to_dict("list")


@pytest.mark.parametrize(
    ("name", "columns", "last"),
    [
        ("no_header.tsv", 2, "column_2"),
        ("one_per_line.txt", 1, "column_1"),
        ("one_per_line_commas.txt", 1, "column_1"),
        ("qualtrics.csv", 5, "Why did you give that score?"),
        ("surveymonkey_row.csv", 5, "Any comments?"),
        ("surveymonkey_header.csv", 14, "Which lines do you use? - Line L"),
        ("spaces.data", 4, "column_4"),
        ("table.arff", 3, "late"),
        ("wrapped.json", 2, "subject"),
        ("old.xls", 1, "comment"),
        ("cp949.csv", 2, "의견"),
        ("shift_jis.csv", 2, "感想"),
    ],
)
def test_each_record_is_one_row(name, columns, last):
    frame = read_table(FILES / name).frame
    assert (frame.shape, frame.columns[-1]) == ((30, columns), last)


@pytest.mark.parametrize(("encoding", "word"), [("cp1250", "spóźnił"), ("cp1251", "опоздал")])
def test_a_code_page_is_found(encoding, word):
    assert word in read_table(FILES / f"{encoding}.csv").frame.iloc[0, 1]


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1250", "A busz késett, és a sofőr nagyon kedves volt. Gyönyörű idő."),
        ("cp1250", "Autobus je kasnio, a vozač je bio ljubazan. Hoću još, žao mi je."),
        ("cp1257", "Autobusas vėlavo, o vairuotojas buvo malonus. Sėdynės nešvarios, ačiū."),
        ("cp1253", "Το λεωφορείο άργησε και ο οδηγός ήταν ευγενικός."),
        ("mac-roman", "Der Bus war zu spät, aber der Fahrer war höflich. Viele Grüße"),
        ("cp1252", "The temperature inside was 20°C"),
        ("cp1252", "The fare has gone up to £5"),
    ],
)
@pytest.mark.parametrize("every", [1, 10])
def test_letters_are_right_or_the_encoding_is_asked_for(encoding, text, every):
    texts = [text if row % every == 0 else "fine" for row in range(30)]
    data = pd.DataFrame({"day": "2024-01-31", "text": texts}).to_csv().encode(encoding)
    try:
        table = read_table(io.BytesIO(data))
    except InputError as error:
        assert "encoding is unclear" in str(error)
        table = read_table(io.BytesIO(data), encoding=encoding)
    assert table.frame["text"].tolist() == texts


@pytest.mark.parametrize(
    "header",
    ["country,2023,2022,2021", "country,2021,1999,2010", "id,1,2,3", "where do you live,a,b,c"],
)
def test_headers_that_hold_numbers_or_words(header):
    first = "{}" if header.startswith("id") else "land {}"
    rows = "".join(
        f"{first.format(chr(97 + n) if 'l' in first else n)},{n * 700},5,{n}\n" for n in range(9)
    )
    assert list(cells(f"{header}\n{rows}")) == header.split(",")


def test_a_question_names_a_column_of_prose():
    assert cells("\n".join(["What should we change next?", *PROSE])) == {
        "What should we change next?": PROSE
    }


def test_an_unclear_first_line_is_asked_about(tmp_path):
    text = "town,500,900\nAyr,1,2\nEly,3,1\nRye,2,2\n"
    with pytest.raises(InputError, match="--header-lines 1, or --no-header"):
        cells(text)
    assert list(cells(text, header_lines=1)) == ["town", "500", "900"]
    assert cells(text, header_lines=0)["column_1"] == ["town", "Ayr", "Ely", "Rye"]
    (tmp_path / "a.txt").write_text("\n".join(["awful", *PROSE]))
    with pytest.raises(InputError, match="--no-header"):
        read_table(tmp_path / "a.txt")


def test_options_settle_where_the_table_is():
    text = "a,b\nc,d\nsize,\nwide,tall\n1,2\n3,4\n5,6\n"
    assert cells(text, skip_lines=2, header_lines=2, keep_last=False) == {
        "size - wide": ["1", "3"],
        "size - tall": ["2", "4"],
    }
    assert cells("a,b\nc,d", separator="none", header_lines=0) == {"column_1": ["a,b", "c,d"]}
    with pytest.raises(InputError, match="Unknown reading option 'header'"):
        cells(text, header=False)


def test_a_last_line_goes_only_if_it_adds_up():
    rows = "grade,count,note\nGood,3,a\nPoor,5,b\nFair,1,c\n"
    assert cells(rows + "Average,12,\n")["grade"][-1] == "Average"
    assert cells(rows + "Total,9,\n")["grade"][-1] == "Fair"
    assert cells(rows + "Total,9,\n", keep_last=True)["grade"][-1] == "Total"
    for unclear in ("Total,12,\n", "Average,3,\n"):
        with pytest.raises(InputError, match="--keep-last, or --drop-last"):
            cells(rows + unclear)
    (chunk,) = read_chunks(io.BytesIO(rows.encode()), keep_last=False)
    assert len(chunk) == 2


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(
        st.lists(st.sampled_from(["bus", "late,", "so;", '"very', 'full"', "1,000"]), max_size=3),
        min_size=5,
        max_size=12,
    )
)
def test_lines_of_prose_come_back_as_they_are(endings):
    lines = [*PROSE[:3], *(" ".join([PROSE[n], *end]) for n, end in enumerate(endings)), *PROSE]
    assert cells("\n".join(lines)) == {"column_1": lines}


def test_runs_of_spaces_part_cells():
    text = 'x  y name\n 1.5 2 "a  b"\n10.5 3 c \n 2.0 ? d\n'
    assert cells(text) == {"x": ["1.5", "10.5", "2.0"], "y": list("23?"), "name": ["a  b", *"cd"]}


def test_arff_quotes_gaps_and_sparse_rows():
    head = "% a\n@RELATION r\n@attribute 'a b' string\n@ATTRIBUTE n REAL\n@attribute c{no, yes}"
    head += "\n@data\n"
    assert cells(head + "'it\\'s, 5%', ?, yes % remark\n{0 'x, y', 1 2}\n") == {
        "a b": ["it's, 5%", "x, y"],
        "n": ["", "2"],
        "c": ["yes", "no"],
    }
    with pytest.raises(InputError, match="Line 7 does not fit the 3 attributes"):
        cells(head + "a,1\n")


@pytest.mark.parametrize("orient", ["records", "columns", "split", "table"])
def test_pandas_layouts_of_json(orient):
    frame = pd.DataFrame({"a": [1, 2], "b": ["x", "y"]})
    index = {"index": False} if orient == "table" else {}
    assert cells(frame.to_json(orient=orient, **index)) == frame.to_dict("list")


def test_lists_inside_json():
    assert cells('{"data": {"items": [{"a": 1}, {"a": 2}]}}') == {"a": [1, 2]}
    assert cells('["one", "two"]') == {"text": ["one", "two"]}
    two = '{"train": [{"a": 1}],\n"test": [{"a": 2}]}'
    with pytest.raises(InputError, match="several lists: 'train', 'test'"):
        cells(two)
    assert cells(two, sheet="test") == {"a": [2]}


def test_label_studio_tasks_with_predictions_only():
    tasks = [{"id": n, "data": {"x": n}, "predictions": []} for n in range(2)]
    assert cells(json.dumps(tasks)) == {"x": [0, 1]}


@pytest.mark.parametrize(("other", "rejected"), [("A", "not A"), ("B", "")])
def test_prodigy_rejects_are_not_that_label(other, rejected):
    answers = [(other, "accept"), ("A", "reject"), ("A", "ignore")]
    lines = (json.dumps({"t": "x", "label": a, "answer": b, "_view_id": 1}) for a, b in answers)
    assert cells("\n".join(lines)) == {"t": ["x"] * 3, "label": [other, rejected, ""]}


@pytest.mark.parametrize(
    ("text", "what"),
    [
        ('<?xml version="1.0"?>\n<a/>', "XML"),
        ("@article{key,\n title={A}\n}", "BibTeX"),
        ("%0 Journal Article\n%T A", "EndNote"),
        ("-1 3:0.5 7:1\n", "LIBSVM"),
        ('<tickets count="1">\n<t>a</t>', "XML"),
        ("RT Journal Article\nA1 Li, A", "RefWorks"),
        ("<1>\nTitle\n  Late buses", "printout"),
        ("version https://git-lfs.example/spec/v1\nsize 5", "LFS pointer"),
        ("ARROW1\0\0", "save it as CSV"),
        ("-- dump\nCREATE TABLE a (b int);", "SQL"),
    ],
)
def test_what_is_no_table_is_named(text, what):
    with pytest.raises(InputError, match=f"It is .*{what}.*not a table"):
        cells(text)


def test_an_open_document_sheet(tmp_path):
    def row(*texts):
        cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
        return f"<table:table-row>{''.join(map(cell.format, texts))}</table:table-row>"

    with zipfile.ZipFile(tmp_path / "a.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        merged = row("007", "é").replace("cell ", 'cell table:number-rows-spanned="2" ', 1)
        below = row("ü").replace("row>", "row><table:covered-table-cell/>", 1)
        sheet = f'<table:table table:name="s">{row("id", "t")}{merged}{below}</table:table>'
        spaces = "".join(
            f' xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
            for name in ("office", "table", "text")
        )
        book.writestr("content.xml", f"<office:document{spaces}>{sheet}</office:document>")
    frame = read_table(tmp_path / "a.ods").frame
    assert frame.to_dict("list") == {"id": ["007", "007"], "t": ["é", "ü"]}


def test_excel_escapes_and_merged_cells(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Title"], ["town", "t"], ["Ayr", "_xD83D__xDE00_"], [None, "b"], ["Ely", "c"]):
        book.active.append(row)
    book.active.merge_cells("A1:B1")
    book.active.merge_cells("A3:A4")
    book.save(tmp_path / "a.xlsx")
    assert read_table(tmp_path / "a.xlsx").frame.to_dict("list") == {
        "town": ["Ayr", "Ayr", "Ely"],
        "t": ["😀", "b", "c"],
    }


def test_a_long_cell_is_written_whole(tmp_path):
    frame = pd.DataFrame({"id": ["1"], "t": ["a line.\r\n" * 3_400 + "end"]})
    write_table(frame, tmp_path / "a.xlsx")
    assert read_table(tmp_path / "a.xlsx").frame["t"][0] == frame["t"][0]


def test_apostrophes_are_reported_and_can_be_left_out(tmp_path):
    frame = pd.DataFrame({"t": ["@bus late", "fine", "=1+1"]})
    (note,) = write_table(frame, tmp_path / "a.csv")
    assert note.startswith("2 text") and "--verbatim" in note
    assert write_table(frame, tmp_path / "b.csv", verbatim=True) == []
    assert pd.read_csv(tmp_path / "b.csv").equals(frame)


def test_json_lines_hold_no_infinity(tmp_path):
    write_table(pd.DataFrame({"a": [np.inf, -np.inf, np.nan, 1]}), tmp_path / "a.jsonl")
    lines = (tmp_path / "a.jsonl").read_text().splitlines()
    assert [json.loads(line)["a"] for line in lines] == ["inf", "-inf", None, 1]


def test_a_batch_of_the_widest_table_is_read():
    names = ["row_id", "label", *(f"c{n}" for n in range(20_000)), "fewlabels_batch"]
    assert list(cells(",".join(names))) == names


def test_a_point_taken_to_part_thousands():
    assert survives_as("0.865", "865") and survives_as("-0.045", "-45")
    assert survives_as("1.23456", "123.456")
    assert not survives_as("0.865", "866") and not survives_as("0.865", "-865")


def test_a_column_filled_for_few_rows_looks_like_the_answers():
    def few(*values):
        return [values[n // 5 % len(values)] if n % 5 == 3 else "" for n in range(100)]

    frame = pd.DataFrame(
        {
            "verdict": few("keep", "drop"),
            "coded": pd.to_numeric(few("0", "1")),
            "weight": few("1.5", "2.25"),
            "Lines - Line A": few("Line A"),
            "town": ["Ayr", "Ely"] * 50,
            "empty": "",
        }
    )
    assert likely_answers(frame, []) == ["verdict", "coded"]
    assert likely_answers(pd.DataFrame({name: few("a", "b") for name in "pqrs"}), []) == []


ITEMS = "item,a,b\n" + "".join(f"thing {n},{n},2\n" for n in range(20))


@pytest.mark.parametrize(
    "footer",
    [
        ",190,40",
        "Total (20 items),190,40",
        "Gesamtergebnis,190,40",
        "Total,190,40\nAverage,9.5,2\nMax,19,2",
        "\n(20 rows affected)",
        "\n* Provisional figures,,",
        "Copyright (c) 2024 The Example Company, inc. All rights reserved.",
    ],
)
def test_closing_lines_are_no_rows(footer):
    assert cells(f"{ITEMS}{footer}\n") == cells(ITEMS)


@pytest.mark.parametrize("last", [",7,2", "Sao Tome,,", "Max,19,2", "Sum,3,2", "a b c d,,"])
def test_rows_that_resemble_closing_lines_stay(last):
    assert len(cells(f"{ITEMS}{last}\n")["item"]) == 21


def test_unknown_remarks_are_asked_about_once():
    text = f"{ITEMS}Figures for May are provisional,,\nData from the national office,,\n"
    with pytest.raises(InputError, match="--drop-last"):
        cells(text)
    assert cells(text, keep_last=False) == cells(ITEMS)


def test_a_second_header_line_is_never_a_row_unasked():
    body = "".join(f"{20 + n},{text}\n" for n, text in enumerate(PROSE))
    assert list(cells(f"Q1,Q2\nHow old are you?,Why?\n{body}")) == ["How old are you?", "Why?"]
    with pytest.raises(InputError, match=r"second line.*--header-lines"):
        cells(f"age,why\nAge in years,Reason given\n{body}")
    with pytest.raises(InputError, match="first line"):
        cells("\n".join(["Please tell us why you gave that score", *PROSE]))


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(["Feedback for March", "", "text", *PROSE]),
        "\n".join(["| text |", "|---|", *(f"| {text} |" for text in PROSE)]),
        "\n".join([" n | text", "---+-----", *(f" x | {text}" for text in PROSE), "(20 rows)"]),
        "\n".join(["text\tn", *(f"r{n}\t{text}\t{n}" for n, text in enumerate(PROSE))]),
        json.dumps({"version": 2, "texts": PROSE}),
        json.dumps({f"k{n}": text for n, text in enumerate(PROSE)}),
    ],
)
def test_texts_as_other_programs_print_them(text):
    assert [cell.strip() for cell in cells(text)["text"]] == PROSE


def test_one_column_is_refused_where_it_is_something_else(tmp_path):
    with pytest.raises(InputError, match="Text to Columns"):
        cells('"id,text"\n' + "".join(f'"{n},{text}"\n' for n, text in enumerate(PROSE)))
    (path := tmp_path / "a.yaml").write_text("".join(f"- text: {text}\n" for text in PROSE))
    with pytest.raises(InputError, match="no table"):
        read_table(path)
    assert len(read_table(path, separator="none", header_lines=0).frame) == 20


def test_prodigys_questions_on_one_text_are_one_row():
    asked = [(1, "A", "reject"), (1, "B", "accept"), (2, "A", "reject"), (2, "B", "ignore")]
    lines = [
        {"text": f"t{n}", "label": k, "answer": said, "_input_hash": n} for n, k, said in asked
    ]
    assert cells("\n".join(map(json.dumps, lines))) == {"text": ["t1", "t2"], "label": ["B", ""]}


def test_a_column_filled_from_the_top_looks_like_the_answers_unless_it_is_sorted():
    begun = ["bus", "tram"] * 15
    frame = pd.DataFrame({"mine": begun + [""] * 20, "kind": sorted(begun) + [""] * 20})
    assert likely_answers(frame, []) == ["mine"]
