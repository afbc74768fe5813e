"""A stored model predicts as it did, and a damaged one is refused. `saved/` never changes."""

import gzip
import json
import os
import subprocess
import sys
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from fewlabels import FewLabelsClassifier, Learner, Project, load_model
from fewlabels.errors import InputError
from fewlabels.models.class_training import ClassTrainer
from fewlabels.models.stored import from_bytes, to_bytes

SAVED = Path(__file__).with_name("saved")
RELEASED = sorted(path.stem for path in SAVED.glob("*.json"))
RNG = np.random.default_rng(0)
ROWS = pd.DataFrame({"size": RNG.normal(size=150), "town": RNG.choice(["Ayr", "Ely"], 150)})
Y = np.where(ROWS["size"] + (ROWS["town"] == "Ely") > 0.5, "large", "small")


class Custom(LogisticRegression):
    """A type that skops does not know."""


class Plain:
    """A model that is not scikit-learn's."""

    def fit(self, X, y):
        self.inner = LogisticRegression().fit(X, y)

    def predict_proba(self, X):
        return self.inner.predict_proba(X)


def released(name):
    expected = json.loads((SAVED / f"{name}.json").read_text())
    data = gzip.decompress(next(SAVED.glob(f"{name}.*.gz")).read_bytes())
    return from_bytes(data, trusted=expected["trusted"]), pd.DataFrame(expected["rows"]), expected


def members(data):
    with ZipFile(BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(files):
    buffer = BytesIO()
    with ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def certified(path, model=None):
    Project.create(path, ROWS).close()
    with Project(path, model=model) as project:
        project.tell(range(40), Y[:40])
        project.certify()
        assert (project.predict(ROWS, certified=True) == project.predict(ROWS)).all()
        return project.predict_proba(ROWS)


@pytest.mark.parametrize("name", RELEASED)
def test_a_released_export_predicts_as_it_did_and_can_be_stored_again(name):
    model, rows, expected = released(name)
    data = to_bytes(model)
    for found in (model, from_bytes(data, trusted=expected["trusted"])):
        assert found.classes_.tolist() == expected["classes"]
        np.testing.assert_allclose(found.predict_proba(rows), expected["probabilities"], atol=2e-4)
    assert b"fewlabels" not in members(data)["model.json"]


def test_the_certified_model_outlives_labels_an_append_and_the_processor(tmp_path, monkeypatch):
    expected = certified(tmp_path / "p.fl")
    with Project(tmp_path / "p.fl") as project:
        project.stop_certifying()
        project.tell(range(40, 80), Y[40:80])
        project.append(ROWS.assign(size=100 * ROWS["size"], town="Rye"))
        project.rename_class("large", "vast")
    monkeypatch.delattr(ClassTrainer, "fit")
    with Project(tmp_path / "p.fl") as project:
        named = np.array(["vast", "small"])[expected.argmax(axis=1)]
        assert (project.predict(ROWS, certified=True) == named).all()
        project.export_model(tmp_path / "m", certified=True)
    assert np.array_equal(load_model(tmp_path / "m").predict_proba(ROWS), expected)
    ROWS.to_parquet(tmp_path / "rows.parquet")
    script = (
        "import fewlabels, pandas; "
        "print(fewlabels.load_model('m').predict_proba(pandas.read_parquet('rows.parquet')).tolist())"
    )
    generic = os.environ | {"NUMBA_CPU_NAME": "generic"}
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=generic)
    np.testing.assert_allclose(json.loads(printed), expected, atol=1e-4)


@pytest.mark.parametrize(
    "model",
    [
        Plain(),
        HistGradientBoostingClassifier(max_iter=3, min_samples_leaf=3),
        make_pipeline(StandardScaler(), FewLabelsClassifier()),
    ],
)
def test_a_users_certified_model_opens_where_that_model_is_given(model, tmp_path):
    expected = certified(tmp_path / "p.fl", model).argmax(axis=1)
    with Project(tmp_path / "p.fl", model=model) as project:
        assert (project.predict(ROWS, certified=True) == project.classes_[expected]).all()


@pytest.mark.parametrize("kind", [Custom, Plain])
def test_a_users_own_type_is_built_only_when_trusted(kind, tmp_path):
    expected = certified(tmp_path / "p.fl", kind())
    with Project(tmp_path / "p.fl") as project, pytest.raises(InputError, match=r"own.*model="):
        project.predict(ROWS, certified=True)
    with Project(tmp_path / "p.fl", model=kind()) as project:
        project.export_model(tmp_path / "m")
    with pytest.raises(InputError, match="trusted="):
        load_model(tmp_path / "m")
    model = load_model(tmp_path / "m", trusted=[f"{__name__}.{kind.__name__}"])
    assert np.array_equal(model.predict_proba(ROWS), expected)


def test_a_model_that_cannot_be_saved_is_still_certified(tmp_path):
    model = make_pipeline(StandardScaler(), FunctionTransformer(lambda X: X), LogisticRegression())
    certified(tmp_path / "p.fl", model)
    with Project(tmp_path / "p.fl", model=model) as project:
        assert all(project.machine_labels(certified=True).labels)
        with pytest.raises(InputError, match=r"not stored.*lambda"):
            project.predict(ROWS, certified=True)
        with pytest.raises(InputError, match="lambda"):
            project.export_model(tmp_path / "m")
    assert not (tmp_path / "m").exists()


def test_a_pipeline_on_rows_in_memory_gets_them_as_they_are():
    learner = Learner(ROWS[["size"]], make_pipeline(StandardScaler(), LogisticRegression()))
    learner.tell(range(40), Y[:40])
    learner.certify()
    assert (learner.predict(ROWS, certified=True) == learner.predict(ROWS)).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: b"", "not a saved model"),
        (lambda data: data[: len(data) // 2], "not a saved model"),
        (lambda data: data.replace(b"ensemble", b"ensemblf"), "damaged"),
        (lambda data: zipped({"other.txt": ""}), "not a saved model"),
        (lambda data: zipped({"model.json": '{"format": 1, "model": 3}'}), "not a saved model"),
        (lambda data: zipped({"model.json": '{"format": 2}'}), "upgrade"),
        (lambda data: zipped({"model.json": '{"format": 1, "model": {"part": "x"}}'}), "upgrade"),
    ],
)
def test_other_files_are_refused(change, message):
    with pytest.raises(InputError, match=message):
        from_bytes(change(to_bytes(released("0.2.0-many-labels")[0])))


@pytest.fixture(scope="module", params=["0.2.0-many-labels", "0.2.0-tfidf"])
def stored(request):
    model, rows, _ = released(request.param)
    return members(to_bytes(model)), rows


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.data())
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_an_altered_array_is_refused_or_still_gives_probabilities(stored, data):
    files, rows = stored
    name = data.draw(st.sampled_from(sorted(set(files) - {"model.json"})))
    array, buffer = np.load(BytesIO(files[name])), BytesIO()
    changed = [array[:0], array[1:], array[..., :1], array.T, array[::-1], array + 10**6, 0 * array]
    np.save(buffer, changed[data.draw(st.integers(0, len(changed) - 1))])
    model = None
    with suppress(InputError):
        model = from_bytes(zipped(files | {name: buffer.getvalue()}))
    assert model is None or model.predict_proba(rows).shape == (len(rows), 3)
