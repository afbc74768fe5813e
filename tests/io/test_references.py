import io

import pandas as pd
import pytest
import rispy

from fewlabels import Project
from fewlabels.errors import InputError
from fewlabels.io.reading import read_table
from fewlabels.io.writing import write_table

RIS = """TY  - JOUR
T1  - Night buses
AU  - Ash, A.
AU  - Birch, B.
N2  - They run
late.
KW  - bus
KW  - night
Y1  - 2020/05/01/
JO  - Transit
DO  - https://doi.org/10.1/x
VL  - 7
ER  -
"""
WEB_OF_SCIENCE = """FN Clarivate Analytics Web of Science
VR 1.0
PT J
AU Ash, A.
   Birch, B.
TI Night
   buses
SO Transit
DE bus; night
AB They run late.
PY 2020
VL 7
DI 10.1/x
ER

EF
"""
PUBMED = """
PMID- 12
VI  - 7
DP  - 2020 May
TI  - Night buses
LID - 10.1/x [doi]
AB  - They run
      late.
FAU - Ash, A.
FAU - Birch, B.
JT  - Transit
OT  - bus
OT  - night
AID - 10.1/x [doi]
"""


def read(text):
    return read_table(io.BytesIO(text.encode())).frame


@pytest.mark.parametrize("text", [RIS, "1.\n" + RIS, WEB_OF_SCIENCE, PUBMED])
def test_every_database_gives_the_same_columns(text):
    first, second = read(("\ufeff" + text + "\n").replace("\n", "\r\n") * 2).to_dict("records")
    assert first == second and "VL  - 7" in first.pop("ris_fields")
    assert first == {
        "title": "Night buses",
        "abstract": "They run late.",
        "keywords": "bus; night",
        "authors": "Ash, A.; Birch, B.",
        "year": "2020",
        "journal": "Transit",
        "doi": "10.1/x",
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (RIS + RIS[:40], "line 14 lacks its last line, ER"),
        (RIS.replace("ER  -\n", "") + RIS, "line 1 lacks its last line, ER"),
        (RIS + RIS.replace("TY  - JOUR\n", ""), "line 14 lacks its first line, TY"),
        (WEB_OF_SCIENCE.replace("ER\n", ""), "line 3 lacks its last line, ER"),
    ],
)
def test_a_damaged_record_is_named(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_asreviews_notes_are_a_column():
    notes = ["<p>ASReview_relevant</p>", "ASReview_irrelevant", "ASReview_not_seen"]
    frame = read("".join(RIS.replace("ER  -", f"N1  - {note}\nER  -") for note in notes))
    assert frame["included"].tolist() == ["1", "0", ""]
    assert "ASReview" not in "".join(frame["ris_fields"])


def test_an_export_keeps_the_fields_and_marks_only_peoples_decisions(tmp_path):
    frame = pd.concat([read(RIS)] * 3, ignore_index=True).assign(
        row_id=list("012"), label=["keep", "drop", "keep"], source=["person", "person", "model"]
    )
    write_table(frame, tmp_path / "a.ris", relevant="keep")
    records = rispy.load(tmp_path / "a.ris")
    assert [record["notes"][0] for record in records] == [
        f"ASReview_{word}" for word in ("relevant", "irrelevant", "not_seen")
    ]
    assert records[0]["keywords"] == ["bus", "night", "fewlabels:keep"]
    assert (records[0]["authors"], records[0]["volume"]) == (["Ash, A.", "Birch, B."], "7")
    assert read_table(tmp_path / "a.ris").frame.to_dict("list") == frame.to_dict("list")


def test_a_text_cannot_start_a_record(tmp_path):
    write_table(pd.DataFrame({"Title": ["a\nER  - \nTY  - JOUR"]}), tmp_path / "a.ris")
    assert len(read_table(tmp_path / "a.ris").frame) == 1
    with pytest.raises(InputError, match="title or abstract"):
        write_table(pd.DataFrame({"a": [1]}), tmp_path / "b.ris")


def test_a_batch_comes_back_with_notes_or_keywords(tmp_path):
    rows = read("".join(RIS.replace("Night buses", f"Night buses, part {n}") for n in range(9)))
    path, classes = tmp_path / "batch.ris", ["exclude", "include"]
    with Project.create(tmp_path / "p.fl", rows, classes=classes, embedding="tfidf") as project:
        asked = project.ask(4)
        project.write_batch(asked, path)
        text = path.read_text()
        for mark in ("N1  - ASReview_relevant", "N1  - ASReview_irrelevant"):
            text = text.replace("N1  - ASReview_not_seen", mark, 1)
        path.write_text(text.replace("N1  - ASReview_not_seen", "KW  - fewlabels:include", 1))
        project.add_batch(path)
        assert project.labels == dict(zip(asked, ["include", "exclude", "include"], strict=False))
