"""What a release saved opens, whole, in every later one. The files in `saved/` never change."""

import gzip
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fewlabels import Project, load_model
from fewlabels.errors import InputError

SAVED = Path(__file__).with_name("saved")
FORMATS = sorted(path.name.removesuffix(".fl.gz") for path in SAVED.glob("format-*.fl.gz"))


def unpacked(name, folder):
    (folder / name).write_bytes(gzip.decompress((SAVED / f"{name}.gz").read_bytes()))
    return folder / name


def read(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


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
