import json
import re

import numpy as np
import pandas as pd
import pytest

from fewlabels import Project

ROWS = 600
HOSTILE = "<script>alert(1)</script>"
_rng = np.random.default_rng(0)
_codes = _rng.integers(2, size=ROWS)
Y = np.array(["None", HOSTILE], dtype=object)[_codes]
TABLE = pd.DataFrame(
    {
        "id": [f"{row:04}" for row in range(ROWS)],
        "x": (_rng.normal(size=ROWS) + 5 * _codes).round(4),
        "z": _rng.normal(size=ROWS).round(4),
        "guess": np.where(np.arange(ROWS) % 10, Y, "none"),
        "sure": np.where(np.arange(ROWS) % 5, "0,95", "60%"),
    }
)


def answer(path, n):
    with Project(path) as project:
        rows = project.ask(n)
        project.tell(rows, Y[rows])
    return rows


def exported(run, path, *options):
    note = run("export", path, "-o", path.with_suffix(".csv"), "--force", *options)
    return pd.read_csv(path.with_suffix(".csv"), dtype=str, keep_default_na=False), note


@pytest.fixture
def path(run, tmp_path):
    TABLE.to_csv(tmp_path / "rows.csv", index=False)
    ignored = "--ignore", "guess", "--ignore", "sure"
    run("init", tmp_path / "p.fl", tmp_path / "rows.csv", "--id", "id", *ignored)
    return tmp_path / "p.fl"


def test_status_with_no_labels(run, path):
    status = json.loads(run("status", path, "--json"), parse_constant=pytest.fail)
    assert (status["rows"], status["labeled"], status["pending"]) == (ROWS, 0, 0)
    assert (status["accuracy"]["low"], status["accuracy"]["high"]) == (0, 1)
    assert status["prevalence"] == {}
    assert "label a first batch" in status["advice"]
    assert "not known" in run("status", path)


def test_status_gives_the_learners_figures_and_suspects_by_id(run, path):
    answer(path, 100)
    row = int(np.hypot(TABLE["x"] + 0.5, TABLE["z"]).argmin())
    with Project(path) as project:
        project.tell(row, HOSTILE)
        project.ask(3)
        accuracy, share = project.accuracy(), project.prevalence()["None"]
    status = json.loads(run("status", path, "--json"))
    assert status["pending"] == 3
    assert status["accuracy"]["low"] == accuracy.low > 0.6
    assert status["prevalence"]["None"]["value"] == share.value
    assert (status["suspects"][0]["row_id"], status["suspects"][0]["suggested"]) == (
        f"{row:04}",
        "None",
    )
    text = run("status", path)
    assert f"on new rows like those in the pool: {accuracy}" in text
    assert f"row {row:04}" in text


def test_status_says_when_the_pool_is_finished(run, path):
    with Project(path) as project:
        project.tell(range(40), Y[:40])
        project.skip(range(40, ROWS))
    assert "The pool is finished" in run("status", path)


def test_export_delivers_the_certified_labels_until_training_goes_on(run, path):
    assert "Nothing is being certified" in run("certify", path)
    assert "No row has a label" in run("certify", path, "--target", 0.85, fails=True)
    answer(path, 12)
    before, note = exported(run, path)
    assert "not certified" in note
    assert "has been checked yet" in " ".join(run("certify", path, "--target", 0.85).split())
    answer(path, 150)
    assert json.loads(run("certify", path, "--json"))["verdict"] == "proved"
    run("certify", path, "--stop")
    answer(path, 20)
    assert "not the certified one" in exported(run, path)[1]
    after, note = exported(run, path, "--certified")
    assert "are the certified ones" in note
    machine = after["source"] == "model"
    assert (after["label"] == before["label"])[machine].all()
    assert np.allclose(
        *(t["confidence"][machine].astype(float) for t in (before, after)), atol=2e-4
    )


def test_certifying_a_column_above_a_confidence(run, path):
    options = "--predictions", "guess", "--confidence", "sure", "--min-confidence", 0.9
    assert json.loads(run("certify", path, *options, "--json"))["rows"] == 0.8 * ROWS
    run("next", path, "-o", "batch.csv")
    assert not {"guess", "sure"} & set(pd.read_csv("batch.csv").columns)
    assert (answer(path, 100) % 5).all()
    certificate = json.loads(run("certify", path, *options, "--json"))
    assert (certificate["errors"], certificate["correct"]["n"]) == (0, 100)
    assert "column" in run("certify", path, "--predictions", "nope", fails=True)
    assert "from 0 to 1" in run("certify", path, *options[:2], "--confidence", "guess", fails=True)


def test_two_writers_share_one_certification(path):
    answer(path, 30)
    with Project(path) as one, Project(path) as other:
        one.certify(0.9)
        first = other.ask(20)
        both = one.ask(40)
        other.tell(both, Y[both])
        assert (both[:20] == first).all()
        assert one.certificate == other.certificate
        assert one.certificate.correct.n == len(set(both)) == 40


@pytest.mark.parametrize("labels", [0, 1, 100])
def test_the_report_stands_alone_and_keeps_text_as_text(run, path, labels):
    answer(path, labels)
    run("report", path, "-o", output := path.with_suffix(".html"))
    page = output.read_text("utf-8")
    assert "<script" not in page
    assert not re.search(r"(src|href)=\"(?!data:)", page)
    if labels == 100:
        with Project(path) as project:
            assert f"was {project.accuracy()}" in page
        assert "&lt;script&gt;" in page
        assert "<polyline" in page
    assert "already exists" in run("report", path, "-o", output, fails=True)
    assert "never overwritten" in run("report", path, "-o", path, "--force", fails=True)
