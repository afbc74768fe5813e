import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from fewlabels import Featurizer, Learner, Project, load_model
from fewlabels.errors import InputError, ProjectError
from fewlabels.features.encoders.text import embed


@pytest.fixture
def project(tmp_path, orders):
    frame, y = orders
    with Project.create(tmp_path / "p.fl", frame, id="order") as project:
        for _ in range(3):
            rows = project.ask(10)
            project.tell(rows, y[rows])
        yield project


def test_reopening_at_every_step_gives_a_learners_history(tmp_path, orders):
    frame, y = orders
    path, learner = tmp_path / "p.fl", Learner(frame.drop(columns="order"), seed=3)
    Project.create(path, frame, id="order", seed=3).close()
    for _ in range(4):
        rows = learner.ask(10)
        learner.tell(rows[1:], y[rows[1:]])
        with Project(path) as project:
            assert project.ask(10).tolist() == rows.tolist()
        with Project(path) as project:
            project.tell(rows[1:], y[rows[1:]])
    with Project(path) as project:
        assert project.accuracy() == learner.accuracy()
        assert np.array_equal(project.predict_proba(frame), learner.predict_proba(frame))


def test_ids_keep_their_zeros(project):
    assert project.ids([7, 0]) == ["007", "000"]
    assert project.positions(["007"]).tolist() == [7]
    with pytest.raises(InputError, match="'7'"):
        project.positions(["7"])


@pytest.mark.parametrize(("bad", "message"), [("005", "repeats '005'"), (" ", "blank")])
def test_unfit_ids_are_refused_and_nothing_is_left(tmp_path, orders, bad, message):
    frame, _ = orders
    frame.loc[9, "order"] = bad
    with pytest.raises(InputError, match=message):
        Project.create(tmp_path / "p.fl", frame, id="order")
    assert not list(tmp_path.iterdir())


def test_rows_that_differ_only_in_id_are_copies(tmp_path):
    frame = pd.DataFrame({"id": range(60), "x": np.arange(60) % 12 / 7})
    with Project.create(tmp_path / "p.fl", frame, id="id") as project:
        assert len(set(project.ask(12) % 12)) == 12


def test_a_project_is_never_overwritten(project, orders):
    with pytest.raises(ProjectError, match="exists"):
        Project.create(project.path, orders[0])


@pytest.mark.parametrize("classes", [[True, False], [10, -1], ["None", "007"], [0.5, 2.0]])
def test_classes_keep_their_types(tmp_path, classes):
    with Project.create(tmp_path / "p.fl", np.arange(20.0).reshape(10, 2)) as project:
        project.tell([0, 9], classes)
    with Project(project.path) as project:
        assert repr(project.labels) == repr({0: classes[0], 9: classes[1]})
        assert project.predict(np.array([[0.0, 1.0]])).tolist() == classes[:1]
        project.export(tmp_path / "out.parquet")
    assert pd.read_parquet(tmp_path / "out.parquet")["label"][[0, 9]].tolist() == classes


def test_appended_rows_join_the_pool_and_the_audit(project, orders):
    frame, _ = orders
    labels, order = project.labels, project.state.split.audit_order
    more = frame.assign(order="n" + frame["order"], amount=frame["amount"] + 0.005, region="east")
    with Project(project.path) as other:
        assert other.append(more[more.columns[::-1]]).tolist() == list(range(200, 400))
    assert project.labels == labels and project.ids([207]) == ["n007"]
    grown = project.state.split.audit_order
    assert len(grown) == 80 and grown[grown < 200].tolist() == order.tolist()
    assert (project.ask(40) >= 200).any()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda frame: frame.assign(order="new"), "repeats"),
        (lambda frame: frame.drop(columns="order"), "id column"),
        (lambda frame: frame[["order"]].assign(colour="red"), "none that the project learns"),
        (lambda frame: frame.assign(order="n" + frame["order"], days="many"), "'many'"),
    ],
)
def test_a_bad_append_changes_nothing(project, orders, change, message):
    before = project.history()
    with pytest.raises(InputError, match=message):
        project.append(change(orders[0]))
    assert project.history().equals(before) and len(project.pool) == 200


def test_disagreements_are_listed_and_settled(project):
    row = next(row for row in range(200) if row not in project.labels)
    project.tell(row, "large", who="first")
    project.tell(row, "small", who="second")
    assert project.disagreements() == {row: {"first": "large", "second": "small"}}
    project.skip(row, who="third")
    assert project.labels[row] == "small"
    project.settle(row, "large")
    assert project.disagreements() == {} and project.labels[row] == "large"


def test_the_exported_model_takes_raw_rows(project, orders, tmp_path):
    project.export_model(tmp_path / "m.skops")
    model, frame = load_model(tmp_path / "m.skops"), orders[0]
    assert isinstance(model, Pipeline)
    assert np.array_equal(model.predict_proba(frame), project.predict_proba(frame))
    assert model.predict(frame).tolist() == project.predict(frame).tolist()


def test_a_model_file_with_strange_types_is_refused(tmp_path):
    from skops.io import dump

    dump(make_pipeline(Featurizer(), FunctionTransformer(embed)), tmp_path / "m.skops")
    with pytest.raises(InputError, match="trusted"):
        load_model(tmp_path / "m.skops")


def test_a_users_pipeline_gets_typed_columns_from_a_text_file(tmp_path, orders):
    frame, y = orders
    frame.to_csv(tmp_path / "orders.csv", index=False)
    Project.create(tmp_path / "p.fl", tmp_path / "orders.csv", id="order").close()
    numbers = make_column_transformer((StandardScaler(), ["amount", "days"]))
    with Project(tmp_path / "p.fl", model=make_pipeline(numbers, LogisticRegression())) as project:
        project.tell(range(40), y[:40])
        assert len(project.ask(5)) == 5
        assert (project.predict(frame) == y).mean() > 0.9
        project.export_model(tmp_path / "m.skops")
    assert (load_model(tmp_path / "m.skops").predict(frame) == y).mean() > 0.9


def test_caches_can_be_lost(project, orders):
    expected = project.predict_proba(orders[0])
    with closing(sqlite3.connect(project.path)) as connection, connection:
        connection.execute("DELETE FROM caches")
    with Project(project.path) as reopened:
        assert np.array_equal(reopened.predict_proba(orders[0]), expected)
        assert reopened.ledger.cache("features") is not None


def test_reopening_computes_no_features(project, monkeypatch):
    for name in ("fit", "fit_transform", "transform"):
        monkeypatch.setattr(Featurizer, name, None)
    with Project(project.path) as reopened:
        assert len(reopened.ask(10)) == 10


def predictions(project, rows, **how):
    path = project.path.with_name("predicted.parquet")
    project.export_predictions(rows, path, force=True, **how)
    return pd.read_parquet(path)


def test_the_certified_model_outlives_an_append(project, orders):
    frame = orders[0]
    project.certify(0.8)
    before = predictions(project, frame, certified=True)
    project.append(frame.assign(order=frame["order"].map("more {}".format), amount=1e4))
    with Project(project.path) as reopened:
        assert predictions(reopened, frame, certified=True).equals(before)
        assert reopened.predict(frame, certified=True).tolist() == before["label"].tolist()
        assert not predictions(reopened, frame).equals(before)


def test_a_text_pipeline_gets_a_projects_only_text(tmp_path):
    texts = [f"my card number {n} was {end}" for n in range(20) for end in ("lost", "charged")]
    Project.create(tmp_path / "t.fl", texts, embedding="tfidf").close()
    model = make_pipeline(TfidfVectorizer(), LogisticRegression())
    with Project(tmp_path / "t.fl", model=model) as project:
        project.tell(range(20), ["lost", "charged"] * 10)
        assert project.predict(["charged"]).tolist() == ["charged"]
        assert project.machine_labels().labels.tolist() == ["lost", "charged"] * 20
        assert predictions(project, pd.DataFrame({"text": ["lost"]}))["label"][0] == "lost"
