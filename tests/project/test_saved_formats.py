"""What a release saved opens, whole, in every later one. The files in `saved/` never change."""

import gzip
import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fewlabels import Project, load_model
from fewlabels.errors import InputError

SAVED = Path(__file__).with_name("saved")
FORMATS = sorted(path.name.removesuffix(".fl.gz") for path in SAVED.glob("format-*.fl.gz"))
TARGETS = {"0.3.0-class": 2, "0.3.0-tags": 3, "0.3.0-number": 3}


def unpacked(name, folder):
    (folder / name).write_bytes(gzip.decompress((SAVED / f"{name}.gz").read_bytes()))
    return folder / name


def read(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def described(project):
    """What a project holds that no training can change, as JSON has it."""
    history = project.state.history
    found = {
        "target": project.target,
        "labels": project.labels,
        "classes": project.classes,
        "descriptions": project.descriptions,
        "unknown_tags": project.unknown_tags,
        "unit": project.unit,
        "counts": asdict(project.counts),
        "pending": project.pending.tolist(),
        "disagreements": project.disagreements(),
        "goal": history.pursuit and history.pursuit.detail["kind"],
        "checks": [len(freeze.draws) for freeze in history.freezes],
        "columns": {column.name: column.kind for column in project.columns},
        "ids": project.ids(range(10)),
        "audit_order": project.state.split.audit_order.tolist(),
        "entries": len(project.history()),
    }
    return json.loads(json.dumps(found))


@pytest.mark.parametrize("name", TARGETS)
def test_a_project_of_each_target_opens_whole_and_goes_on(name, tmp_path):
    expected, path = (
        json.loads((SAVED / f"{name}.json").read_text()),
        unpacked(f"{name}.fl", tmp_path),
    )
    assert int.from_bytes(path.read_bytes()[60:64]) == TARGETS[name]
    with Project(path) as project:
        found = described(project)
        assert found == {key: expected[key] for key in found}
        if "frozen" in expected:
            assert project.machine_labels(certified=True).labels.tolist() == expected["frozen"]
            rows, guesses = pd.DataFrame(expected["rows"]), expected["guesses"]
            predicted = project.predict(rows, certified=True, guesses=guesses)
            assert predicted.tolist() == expected["frozen_predictions"]
        rows, label = project.ask(5), project.labels[min(project.labels)]
        project.tell(rows, [label] * len(rows))
        project.export(tmp_path / "out.csv")
        by_people = read(tmp_path / "out.csv")["source"] == "person"
        assert by_people.sum() == len(expected["labels"]) + len(rows) > len(expected["labels"])


@pytest.mark.parametrize("name", TARGETS)
def test_an_exported_model_of_each_target_predicts_as_it_did(name, tmp_path):
    expected = json.loads((SAVED / f"{name}.json").read_text())
    model, rows = load_model(unpacked(f"{name}.model", tmp_path)), pd.DataFrame(expected["rows"])
    if expected["target"] == "number":
        assert np.allclose(model.predict(rows), expected["predicted"], atol=1e-3)
        assert np.allclose(model.predict_interval(rows), expected["numbers"], atol=1e-3)
    else:
        guessed = {"guesses": expected["guesses"]}
        assert model.predict(rows, **guessed).tolist() == expected["predicted"]
        assert np.allclose(model.predict_proba(rows, **guessed), expected["numbers"], atol=1e-3)


@pytest.mark.parametrize("name", FORMATS)
def test_a_saved_project_opens_whole_and_goes_on(name, tmp_path):
    expected = json.loads((SAVED / f"{name}.json").read_text())
    with Project(unpacked(f"{name}.fl", tmp_path)) as project:
        found = {
            "labels": project.labels,
            "pending": project.pending.tolist(),
            "disagreements": project.disagreements(),
            "audit_order": project.state.split.audit_order.tolist(),
            "entries": len(project.history()),
        }
        assert json.loads(json.dumps(found)) == {key: expected[key] for key in found}
        correct = project.certificate.correct
        assert [correct.value, correct.low, correct.high] == pytest.approx(expected["certified"])
        project.export(tmp_path / "out.csv")
        assert read(tmp_path / "out.csv").equals(read(SAVED / f"{name}.csv"))
        project.stop_certifying()
        assert len(project.ask(10)) == 10 and project.accuracy().n > 0


def test_a_model_that_0_1_0_exported_predicts_as_it_did(tmp_path):
    expected = json.loads((SAVED / "format-1.json").read_text())["probabilities"]
    model = load_model(unpacked("format-1.skops", tmp_path))
    assert np.allclose(model.predict_proba(read(SAVED / "format-1.csv")[:10]), expected, atol=1e-3)


def test_a_model_that_0_2_0_exported_predicts_as_it_did(tmp_path):
    expected = json.loads((SAVED / "edition-2.json").read_text())
    model = load_model(unpacked("edition-2.skops", tmp_path))
    found = model.predict_proba(pd.DataFrame(expected["rows"]))
    assert np.allclose(found, expected["probabilities"], atol=2e-3)


@pytest.mark.parametrize("name", ["format-1", "edition-2"])
def test_a_certification_without_a_stored_model_says_how_to_certify_again(name, tmp_path):
    with Project(unpacked(f"{name}.fl", tmp_path)) as project:
        rows = project.pool.table(slice(20)).to_pandas()
        with pytest.raises(InputError, match="certify --restart"):
            project.predict(rows, certified=True)
        assert any(project.machine_labels(certified=True).labels)
        project.certify(restart=True)
        assert (project.predict(rows, certified=True) == project.predict(rows)).all()
