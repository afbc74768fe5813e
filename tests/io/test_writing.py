import csv

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fewlabels.errors import InputError
from fewlabels.io.reading import read_table
from fewlabels.io.writing import atomic_write, write_table

ENDINGS = ["csv", "tsv", "csv.gz", "xlsx", "parquet", "jsonl"]
CELL = st.text("ab1 ,;|\t\n\"'=+-@é字_\x0b", max_size=6)


@pytest.mark.parametrize("ending", ENDINGS)
@settings(derandomize=True, deadline=None, max_examples=40)
@given(rows=st.lists(st.tuples(CELL, CELL), min_size=1, max_size=5))
def test_what_is_written_is_read_back(tmp_path_factory, ending, rows):
    frame = pd.DataFrame(rows, columns=["=a", "b, c"])
    frame.insert(0, "id", [f"{n:03}" for n in range(len(rows))])
    path = tmp_path_factory.getbasetemp() / f"round.{ending}"
    write_table([frame[:1], frame[1:]], path, force=True)
    assert read_table(path).frame.to_dict("list") == frame.to_dict("list")


def test_formulas_stay_text_and_signs_stay_as_they_are(tmp_path):
    risky = ["=1+1", "@SUM(A1)", "-1+cmd|x", "+A1", "\t=1"]
    harmless = ["-1", "+", "-", "-1.5e-3", "+5%", "'tis"]
    frame = pd.DataFrame({"a": risky + harmless, "b": -1.5})
    write_table(frame, tmp_path / "a.csv")
    with (tmp_path / "a.csv").open() as file:
        assert list(csv.reader(file))[1:] == [
            [cell, "-1.5"] for cell in [f"'{cell}" for cell in risky] + harmless
        ]
    write_table(frame, tmp_path / "a.xlsx")
    column = openpyxl.load_workbook(tmp_path / "a.xlsx").active["A"][1:]
    assert [(cell.value, cell.data_type) for cell in column] == [(a, "s") for a in frame["a"]]


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path, ending):
    def chunks():
        yield pd.DataFrame({"a": [1]})
        raise RuntimeError

    path = tmp_path / f"a.{ending}"
    path.write_text("old")
    with pytest.raises(InputError, match="--force"):
        write_table(chunks(), path)
    with pytest.raises(RuntimeError):
        write_table(chunks(), path, force=True)
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"


def test_a_file_that_appears_meanwhile_is_kept(tmp_path):
    path = tmp_path / "a.txt"
    with pytest.raises(InputError, match="already exists"), atomic_write(path) as temporary:
        temporary.write_text("ours")
        path.write_text("theirs")
    assert path.read_text() == "theirs"


def test_unfit_paths_are_refused(tmp_path):
    frame = pd.DataFrame({"a": ["x" * 40_000]})
    for name, message in [("a.doc", "'.csv'"), ("no/a.csv", "no folder"), ("a.xlsx", "32,767")]:
        with pytest.raises(InputError, match=message):
            write_table(frame, tmp_path / name)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    odd=st.lists(st.text("1.-+e=,'\" ", max_size=4), min_size=1, max_size=3), at=st.integers(0, 60)
)
def test_a_few_other_cells_among_numbers_are_written_as_among_words(tmp_path_factory, odd, at):
    path, lines = tmp_path_factory.getbasetemp() / "few.csv", []
    for usual in ("-1.5", "word"):
        frame = pd.DataFrame({"a": ["=skipped", *[usual] * at, *odd, *[usual] * (60 - at)]})
        write_table(frame[1:], path, force=True)
        lines.append(path.read_text().split("\n")[1 + at :][: len(odd)])
    assert lines[0] == lines[1]
