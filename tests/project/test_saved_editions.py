"""The default model's second edition stays as it was. The first is in `test_saved_formats`."""

import gzip
import json
from pathlib import Path

import numpy as np
import pandas as pd

from fewlabels import Project, load_model

SAVED = Path(__file__).with_name("saved")


def test_its_exported_and_certified_models_predict_as_they_did(tmp_path):
    expected = json.loads((SAVED / "edition-2.json").read_text())
    rows = pd.DataFrame(expected["rows"])
    for name in ("edition-2.fl", "edition-2.skops"):
        (tmp_path / name).write_bytes(gzip.decompress((SAVED / f"{name}.gz").read_bytes()))
    exported = load_model(tmp_path / "edition-2.skops").predict_proba(rows)
    with Project(tmp_path / "edition-2.fl") as project:
        certified = project.fitted(certified=True).predict_proba(project.pool.new_features(rows))
    assert np.allclose([exported, certified], expected["probabilities"], atol=2e-3)
