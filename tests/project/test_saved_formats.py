"""What a release saved opens, whole, in every later one. The files in `saved/` never change."""

import gzip
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fewlabels import Project, load_model
from fewlabels.project.ledger import FORMAT

SAVED = Path(__file__).with_name("saved")
pytestmark = pytest.mark.parametrize("name", [f"format-{n}" for n in range(1, FORMAT + 1)])


def unpacked(name, folder):
    (folder / name).write_bytes(gzip.decompress((SAVED / f"{name}.gz").read_bytes()))
    return folder / name


def read(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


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


def test_a_saved_model_predicts_as_it_did(name, tmp_path):
    expected = json.loads((SAVED / f"{name}.json").read_text())["probabilities"]
    model = load_model(unpacked(f"{name}.skops", tmp_path))
    assert np.allclose(model.predict_proba(read(SAVED / f"{name}.csv")[:10]), expected, atol=1e-3)


def test_a_certified_model_is_made_again(name, tmp_path):
    rows = read(SAVED / f"{name}.csv")[:100]
    rows = rows[rows.source == "model"]
    with Project(unpacked(f"{name}.fl", tmp_path)) as project:
        assert project.predict(rows, certified=True).tolist() == rows.label.tolist()
