import gzip
import io
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

from fewlabels.cli import main
from fewlabels.errors import InputError
from fewlabels.features.growing import GrowingFeatures
from fewlabels.io.libsvm import read_libsvm
from fewlabels.io.plain_csv import parse_plain

from .commands import run, summary


def mixed(rows=3000):
    rng = np.random.default_rng(0)
    income, town = rng.normal(5e4, 1e4, rows).round(2), rng.choice(["Ayr", "Ely", "Rye"], rows)
    sold = np.where((income - 5e4) / 1e4 + 2 * (town == "Ely") > 0.5, "yes", "None")
    income[::50] = np.nan
    return pd.DataFrame({"id": range(rows), "income": income, "town": town, "sold": sold})


def numeric(rows=4000):
    X = np.random.default_rng(0).normal(size=(rows, 3)).round(3) * [1, 1000, 1]
    return pd.DataFrame(X, columns=list("abc")).assign(y=(X[:, 0] + X[:, 1] / 1000 > 0).astype(int))


def test_every_form_of_a_table_gives_the_same_run(tmp_path):
    frame = mixed()
    frame.to_csv("a.csv", index=False)
    frame.to_parquet("a.parquet")
    untidy = frame.assign(sold=frame["sold"].where(frame.index % 3 > 0, frame["sold"].str.upper()))
    untidy.to_csv("b.csv", index=False, sep=";", decimal=",")
    found = summary("a.csv --label sold")
    assert found["columns"] == {"id": "ignore", "income": "number", "town": "category"}
    assert (found["rows"], list(found["prevalence"])) == (3000, ["None", "yes"])
    assert 270 <= found["labeled"] <= 330
    assert found["accuracy"]["value"] > 0.93
    assert summary("a.parquet --label sold") == summary("b.csv --label Sold") == found
    assert (
        summary("- --label sold", input=gzip.compress((tmp_path / "a.csv").read_bytes())) == found
    )


@pytest.mark.parametrize("cell", ["", '"1.5"', "n/a", "$3"])
def test_the_short_cut_for_plain_numbers_changes_nothing(cell, monkeypatch, tmp_path):
    monkeypatch.setattr("fewlabels.io.byte_scanning._BLOCK_BYTES", 5000)
    lines = numeric().to_csv(index=False).splitlines()
    lines[3500] = f"{cell},1,1,1"
    (tmp_path / "a.csv").write_text("\r\n".join(lines))
    quick, general = summary("a.csv --label y"), summary("a.csv --label y -o out.csv")
    assert quick["wanted"] == general["wanted"]
    assert quick["accuracy"] == pytest.approx(general["accuracy"])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("inf,1,1,1", "Row 3499 has 'inf' in column 'a'"),
        ("1,many,1,1", "Row 3499 has 'many' in column 'b'"),
        ("1,1,1,1,1", "Line 3,501 has 5 cells"),
    ],
)
def test_a_bad_row_is_named_and_the_state_is_left_alone(line, message, monkeypatch, tmp_path):
    monkeypatch.setattr("fewlabels.io.byte_scanning._BLOCK_BYTES", 5000)
    lines = numeric().to_csv(index=False).splitlines()
    run("stream - --label y --state s", input="\n".join(lines[:50]))
    before = (tmp_path / "s").read_bytes()
    lines[3500] = line
    assert message in run("stream - --label y", 1, "\n".join(lines))
    run("stream - --state s -o out.csv", 1, "\n".join(lines))
    assert (tmp_path / "s").read_bytes() == before
    assert not (tmp_path / "out.csv").exists()


def test_labels_can_come_in_a_later_run():
    frame = mixed()
    for day, rows in enumerate(np.split(np.arange(3000), 3)):
        frame.iloc[rows].drop(columns="sold").to_csv("day.csv", index=False)
        answers = f"--answers {day - 1}.csv" * bool(day)
        found = summary(f"day.csv --state s {answers} -o {day}.csv")
        wanted = pd.read_csv(f"{day}.csv")
        assert wanted["label"].isna().all()
        assert wanted["row_id"].tolist() == wanted["id"].tolist()
        assert found["pending"] == len(wanted)
        wanted["label"] = frame["sold"].to_numpy()[wanted["row_id"]]
        wanted[::-1].to_csv(f"{day}.csv", index=False)
    assert summary("--state s --answers 2.csv")["pending"] == 0
    assert "Took 0 labels" in run("stream --state s --answers 2.csv")
    run("stream day.csv --state s --all-rows -o all.csv")
    guesses = pd.read_csv("all.csv", keep_default_na=False)["guess"]
    assert np.mean(guesses.to_numpy() == frame["sold"][2000:].to_numpy()) > 0.95


def ask(frame, state, output):
    """Stream the rows without their labels, and fill in the output."""
    frame.drop(columns="sold").to_csv("day.csv", index=False)
    run(f"stream day.csv --state {state} -o {output}")
    wanted = pd.read_csv(output)
    wanted["label"] = frame.set_index("id")["sold"][wanted["id"]].to_numpy()
    wanted.to_csv(output, index=False)
    return wanted


def test_the_first_days_labels_give_shares_and_an_accuracy():
    frame = mixed()
    ask(frame[:1000], "s", "monday.csv")
    said = run("stream --state s --answers monday.csv")
    assert "Accuracy of today's model on rows like the recent ones" in said
    before = summary("--state s")["accuracy"]
    ask(frame[1000:2000], "s", "tuesday.csv")
    found = summary("--state s")
    assert found["accuracy"] == before
    assert sum(share["value"] for share in found["prevalence"].values()) == pytest.approx(1)
    assert summary("--state s --answers tuesday.csv")["accuracy"]["value"] > 0.85


def test_a_value_is_not_printed_on_a_few_labels():
    ask(mixed()[:60], "s", "a.csv")
    figures = run("stream --state s --answers a.csv").splitlines()[-3:]
    assert all(": anything from " in line for line in figures)


def test_a_word_that_is_taken_for_a_gap_is_named():
    frame = numeric(200).astype(str)
    frame.loc[5, "a"] = "about 3"
    frame.to_csv("a.csv", index=False)
    assert "counting 'about 3'" in run("stream a.csv --label y")


def test_a_stream_may_start_with_one_row():
    row = {"price": "$3.50", "town": "Ayr", "note": "The parcel came a week late", "y": "late"}
    pd.DataFrame([row]).to_csv("a.csv", index=False)
    kinds = summary("a.csv --label y")["columns"]
    assert kinds == {"price": "number", "town": "category", "note": "text"}


def test_no_chance_falls_below_the_floor():
    numeric().to_csv("a.csv", index=False)
    run("stream a.csv --label y --floor 0.05 --all-rows -o all.csv")
    assert pd.read_csv("all.csv")["chance"].min() == pytest.approx(0.05)


def test_rows_are_not_wanted_where_nobody_could_see_them():
    mixed()[:60].drop(columns="sold").to_csv("day.csv", index=False)
    assert "list wanted rows with -o" in run("stream day.csv --state s", 1)
    assert not Path("s").exists()


def test_answers_about_other_rows_are_refused(tmp_path):
    frame = mixed()
    ask(frame[:500], "a", "a.csv")
    shutil.copy("a", "copy")
    wanted = ask(frame[:500], "b", "b.csv")
    before = (tmp_path / "b").read_bytes()
    assert "another stream" in run("stream --state b --answers a.csv", 1)
    wanted.assign(row_id=wanted["row_id"].to_numpy()[::-1]).to_csv("sorted.csv", index=False)
    assert "about another row" in run("stream --state b --answers sorted.csv", 1)
    assert (tmp_path / "b").read_bytes() == before
    ask(frame[500:1000], "a", "a2.csv")
    ask(frame[1000:1500], "copy", "copy2.csv")
    assert "about another row" in run("stream --state a --answers copy2.csv", 1)
    wanted[["row_id", "label"]].to_csv("bare.csv", index=False)
    assert summary("--state b --answers bare.csv")["pending"] == 0


def test_libsvm_rows_take_their_answers(tmp_path):
    (tmp_path / "a.svm").write_text("? 3:1 1:2 3:1 2:0\n? 1:5\n")
    (tmp_path / "wider.svm").write_text("? 900:1\n")
    run("stream a.svm --state s --rate 1 -o a.csv")
    run("stream wider.svm --state s")
    pd.read_csv("a.csv").assign(label=[0, 1]).to_csv("a.csv", index=False)
    assert summary("--state s --answers a.csv")["labeled"] == 2


@pytest.mark.parametrize("first_day", [True, False])
def test_a_slip_in_the_answers_is_no_class_until_confirmed(first_day, tmp_path):
    frame = mixed().replace({"yes": "sold out"})
    if not first_day:
        ask(frame[:500], "s", "earlier.csv")
        run("stream --state s --answers earlier.csv")
    wanted = ask(frame[500:1000], "s", "a.csv")
    wanted.loc[:1, "label"] = ["Sold_out", "Nome"]
    wanted.to_csv("a.csv", index=False)
    before = (tmp_path / "s").read_bytes()
    assert "Is 'Nome' a slip for 'None'?" in run("stream --state s --answers a.csv", 1)
    assert (tmp_path / "s").read_bytes() == before
    confirmed = "--new-class Nome --new-class None"
    assert "New classes: 'Nome'" in run(f"stream --state s --answers a.csv {confirmed}")
    assert list(summary("--state s")["prevalence"]) == ["Nome", "None", "sold out"]
    assert f"Passed over {len(wanted)} labels" in run("stream --state s --answers a.csv")


def test_the_spellings_of_a_class_are_one_class():
    frame = mixed().replace({"yes": "sold out"})
    frame.to_csv("a.csv", index=False)
    frame.loc[::3, "sold"] = frame["sold"].replace({"sold out": "Sold_out"})
    frame.to_csv("b.csv", index=False)
    assert summary("b.csv --label sold") == summary("a.csv --label sold")


def test_answers_alone_are_read_in_the_encoding_given():
    ask(mixed()[:500], "s", "a.csv").assign(label="да").to_csv("a.csv", encoding="cp1251")
    assert list(summary("--state s --answers a.csv --encoding cp1251")["prevalence"]) == ["да"]


def test_skips_and_corrections_are_reported():
    wanted = ask(mixed()[:500], "s", "a.csv")
    wanted.loc[:1, "label"] = ["skip", "SKIP"]
    wanted.to_csv("a.csv", index=False)
    assert "2 rows marked 'skip'" in run("stream --state s --answers a.csv")
    assert list(summary("--state s")["prevalence"]) == ["None", "yes"]
    row, old = wanted.loc[2, ["row_id", "label"]]
    wanted.loc[2, "label"] = "maybe"
    wanted.to_csv("a.csv", index=False)
    said = CliRunner().invoke(main, ["stream", "--state", "s", "--answers", "a.csv"]).stderr
    assert "1 correction not applied" in said
    assert f"Row {row}, for one, stays {old!r}" in said
    found = summary("--state s --answers a.csv --classes skip")
    assert (list(found["prevalence"]), found["pending"]) == (["None", "skip", "yes"], 0)


@pytest.mark.parametrize(
    ("gap", "classes", "option"),
    [
        ("NA", ["0", "1"], ""),
        ("n/a", ["FALSE", "TRUE"], ""),
        ("NA", ["None", "yes"], "--classes None,yes"),
        *((gap, ["None", "yes"], "") for gap in ("NaN", "null", "#N/A")),
    ],
)
def test_words_for_a_gap_are_no_classes(gap, classes, option):
    frame = numeric()
    for name, cell in ("blank.csv", ""), ("gaps.csv", gap):
        labels = np.where(frame.index % 4, np.array(classes)[frame["y"]], cell)
        frame.assign(y=labels).to_csv(name, index=False)
    found = summary(f"gaps.csv --label y {option}")
    assert list(found["prevalence"]) == classes
    assert found == summary(f"blank.csv --label y {option}")
    assert "Left out 1,000 rows" in run(f"prune gaps.csv --label y -o small.csv {option}")


def test_na_among_words_needs_the_classes(tmp_path):
    frame = numeric()
    frame["y"] = np.where((frame.index < 2000) | (frame["a"] > 0), "NA", "EU")
    frame.to_csv("a.csv", index=False)
    (tmp_path / "parts").mkdir()
    frame[:2000].to_parquet("parts/0.parquet")
    frame[2000:].to_parquet("parts/1.parquet")
    for line in "stream a.csv", "prune a.csv -o out.csv", "prune parts -o out.csv":
        assert "'NA' may be a class or a missing label" in run(f"{line} --label y", 1)
    assert "Left out" not in run("prune parts --label y -o out.csv --classes NA,EU")
    run("stream a.csv --label y --state s --classes NA,EU")
    found = summary("a.csv --state s")
    assert (list(found["prevalence"]), found["pending"]) == (["EU", "NA"], 0)


@pytest.mark.parametrize("classes", [["0", "1"], ["no", "yes"]])
@pytest.mark.parametrize("block", [20_000, 2**22])
def test_units_and_totals_are_no_rows(classes, block, monkeypatch, tmp_path):
    monkeypatch.setattr("fewlabels.io.byte_scanning._BLOCK_BYTES", block)
    monkeypatch.setattr("fewlabels.io.delimited._BLOCK", block)
    frame = numeric()
    frame.insert(0, "y", np.array(classes)[frame.pop("y")])
    header, *lines = frame.to_csv(index=False).splitlines()
    total = ",".join(["Total", *(f"{frame[name].sum():.3f}" for name in "abc")])
    for units in [], [",kg,m,s"]:
        (tmp_path / "a.csv").write_text("\n".join([header, *units, *lines, total, ""]))
        assert summary("a.csv --label y")["rows"] == 4000
        assert "of 4,000 rows" in run("prune a.csv --label y -o small.csv --force")


def test_a_state_saved_in_format_1_resumes():
    # The files are what `ask` left of the first 500 rows, answered, and of the next 100.
    for name in "command-1.state", "command-1-wanted.csv":
        shutil.copy(Path(__file__).with_name("saved") / name, name)
    found = summary("--state command-1.state")
    assert (found["rows"], found["labeled"], found["pending"]) == (600, 50, 11)
    assert found["columns"] == {"id": "ignore", "income": "number", "town": "category"}
    mixed()[600:].to_csv("rest.csv", index=False)
    found = summary("rest.csv --label sold --state command-1.state --answers command-1-wanted.csv")
    assert (found["rows"], found["pending"]) == (3000, 0)
    assert found["accuracy"]["value"] > 0.93


def test_libsvm_text_is_streamed_and_pruned():
    frame = numeric()
    X, y = frame[list("abc")].to_numpy(), frame["y"].to_numpy()
    dump_svmlight_file(X, 2 * y - 1, "a.svm", comment="rows", zero_based=False)
    found = summary("a.svm --rate 0.2")
    assert (found["rows"], list(found["prevalence"])) == (4000, ["-1", "1"])
    assert found["accuracy"]["value"] > 0.95
    run("prune a.svm -o small.svm")
    kept, weights = load_svmlight_file("small.svm")[1], np.loadtxt("small.svm.weight")
    assert 360 <= len(kept) == len(weights) <= 440
    assert weights.sum() == pytest.approx(4000, rel=0.25)


def test_streaming_libsvm_loads_neither_pandas_nor_scikit_learn():
    code = (
        "import sys; from fewlabels.cli import main; main(['stream', '-'], standalone_mode=False);"
        "assert not {'pandas', 'sklearn'} & set(sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", code], input=b"1 1:2\n0 2:1\n", capture_output=True
    )
    assert done.stdout.startswith(b"Saw 2 rows")
    assert done.returncode == 0


def test_prune_keeps_the_users_cells_and_columns():
    frame = mixed().assign(chance="007")
    frame.loc[::100, "sold"] = ""
    frame.to_csv("a.csv", index=False)
    assert "Left out 30 rows with no label" in run(
        "prune a.csv --label sold --share 0.2 -o small.csv"
    )
    kept = pd.read_csv("small.csv", dtype={"chance_original": str}, keep_default_na=False)
    assert kept["sold"].tolist() == frame["sold"][kept["row_id"]].tolist()
    assert set(kept["chance_original"]) == {"007"}
    np.testing.assert_allclose(kept["chance"] * kept["sample_weight"], 1)


@pytest.mark.parametrize(
    ("late", "output", "message"),
    [
        ({"note": "new"}, "out.csv", "Later rows have the columns 'note'"),
        ({"note": "new"}, "out.parquet", "Later rows have the columns 'note'"),
        ({"count": 1.5}, "out.parquet", "changes its type"),
    ],
)
def test_rows_that_outgrow_the_output_are_refused(late, output, message, monkeypatch, tmp_path):
    monkeypatch.setattr("fewlabels.io.records._CHUNK_ROWS", 100)
    rows = numeric(200).assign(count=1).to_dict("records")
    rows[100:] = [row | late for row in rows[100:]]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    for command in "prune", "stream":
        assert message in run(f"{command} a.jsonl --label y -o {output}", 1)
    assert not (tmp_path / output).exists()
    run("prune a.jsonl --label y -o out.jsonl")


def test_a_folder_is_pruned_alike_with_and_without_a_cluster(tmp_path, loopback):
    frame = mixed().astype({"town": "category"})
    frame.loc[2500:, "sold"] = None
    (tmp_path / "parts").mkdir()
    for start in range(0, 3000, 500):
        frame[start : start + 500].to_parquet(f"parts/{start:04}.parquet")
    assert "Left out 500 rows" in run("prune parts --label sold -o here.parquet")
    kept = pd.read_parquet("here.parquet")
    assert 225 <= len(kept) <= 275
    assert kept["row_id"].tolist() == kept["id"].tolist()
    run(f"prune parts --label sold -o there.parquet --dask {loopback.scheduler_address}")
    pd.testing.assert_frame_equal(pd.read_parquet("there.parquet"), kept)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("stream a.csv", "--label"),
        ("stream a.csv --label nope", "Unknown column 'nope'"),
        ("stream a.csv -o out.csv", "looks like the answers"),
        ("stream y.csv -o out.csv", "'Y' looks like the answers"),
        ("stream a.csv --label label --rule zero-one", "saves no labels"),
        ("stream a.csv --label label -o s", "already exists"),
        ("stream a.csv --label label -o a.csv --force", "is an input"),
        ("stream a.csv --label label --state empty", "not a saved stream"),
        ("stream a.csv --state s --rate 0.5", "another --rate"),
        ("stream a.csv --label label --answers a.csv", "needs the --state"),
        ("stream a.csv --label label --ignore x", "each is empty or left out"),
        ("stream empty --label label", "is empty"),
        ("prune a.csv -o out.csv", "--label"),
        ("prune a.csv --label label -o s", "already exists"),
        ("prune a.csv --label gaps -o out.csv", "no row with a label"),
    ],
)
def test_mistakes_are_explained(line, message, tmp_path):
    (tmp_path / "a.csv").write_text("x,gaps,label\n1,,a\n2,,b\n")
    (tmp_path / "y.csv").write_text("x,Y\n1,a\n2,b\n")
    (tmp_path / "empty").touch()
    run("stream a.csv --label label --state s")
    assert message in run(line, 1)


def test_a_column_that_begins_late_in_a_chunk_is_learnt_from():
    late = np.append(np.full(2500, np.nan), [0.5, 2.5])
    X = GrowingFeatures().transform(pd.DataFrame({"town": "Ayr", "late": late}))
    assert X[-3:].tolist() == [[1, 0, 1], [1, -1, 0], [1, 1, 0]]


def test_a_first_file_of_one_row_does_not_make_categories_of_dates_and_vectors():
    features = GrowingFeatures()
    features.transform(pd.DataFrame([{"date": "2024-03-21 09:30", "vector": "[0.5, -1.5]"}]))
    assert [column.kind for column in features.columns.values()] == ["date", "vector"]


def test_categories_without_end_take_bounded_room():
    features = GrowingFeatures({"user": "category"})
    for start in range(0, 30_000, 10_000):
        X = features.transform(
            pd.DataFrame({"user": [f"u{n}" for n in range(start, start + 10_000)]})
        )
    assert X.shape[1] == 200 + 1024
    assert (X.sum(axis=1) == 1).all()


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.floats(-1e200, 1e200).filter(lambda x: not 0 < abs(x) < 1e-200), min_size=1),
    st.sampled_from(["{!r}", "{:.0f}", "{:.3f}", "{:+.20E}", "{:g}"]),
)
def test_both_parsers_read_numbers_as_python_does(numbers, form):
    cells = [form.format(number) for number in numbers]
    line = "1 qid:3\t" + " ".join(f"{j}:{cell}" for j, cell in enumerate(cells)) + " # a:b\r\n\n"
    plain = parse_plain(
        ",".join(["y", *cells]).encode() + b"\n", separator=",", width=len(cells) + 1, label=0
    )
    for found in next(read_libsvm(io.BytesIO(line.encode()))).values, plain.numbers[0]:
        np.testing.assert_allclose(found, [float(cell) for cell in cells], rtol=1e-13)


@pytest.mark.parametrize("field", ["2:nan", "2:1e999", "2:", "2", "a:1", "2:1x", "2:1:1", "-2:1"])
def test_a_bad_libsvm_field_is_named(field):
    with pytest.raises(InputError, match=f"Line 3 has '{field}'"):
        list(read_libsvm(io.BytesIO(f"1 1:1\n\n0 1:1 {field}".encode())))
