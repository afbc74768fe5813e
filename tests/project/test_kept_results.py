import sqlite3
import time
from contextlib import closing

import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB

from fewlabels import Project
from fewlabels.models.class_training import ClassTrainer
from fewlabels.project import results

_rng = np.random.default_rng(0)
Y = _rng.integers(2, size=300)
X = _rng.normal(size=(300, 3)) + 2 * Y[:, None]


@pytest.fixture
def path(tmp_path):
    with Project.create(tmp_path / "p.fl", X, strategy="random") as project:
        rows = project.ask(30)
        project.tell(rows, Y[rows])
    return project.path


@pytest.fixture
def fits(monkeypatch):
    made, fit = [], ClassTrainer.fit
    monkeypatch.setattr(ClassTrainer, "fit", lambda *a, **k: made.append(1) or fit(*a, **k))
    return made


def sql(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(statement).fetchall()


def shares(path, **own):
    with Project(path, **own) as project:
        return project.prevalence()


def test_no_figure_is_worked_out_twice(path, fits):
    def figures():
        with Project(path) as project:
            return project.assess(), project.advice(), project.learning_curve(), project.suspects()

    with Project(path) as project:
        rows = project.ask(80)
        project.tell(rows, Y[rows] ^ (np.arange(80) == np.argmax(X[rows].sum(axis=1))))
    first = figures()
    assert fits and first[1].gain_from_100 and len(first[2]) > 1 and first[3]
    fits.clear()
    assert repr(figures()) == repr(first) and not fits


@pytest.mark.parametrize(
    "change",
    [
        lambda project: project.tell([7], [1 - Y[7]]),
        lambda project: project.undo(list(project.labels)[:9]),
        lambda project: project.skip(project.ask(10)),
        lambda project: project.ask(10),
        lambda project: project.rename_class(0, 5),
        lambda project: project.append(X[:50] * 3),
        lambda project: project.ledger.save_settings({"strategy": "margin"}),
        lambda project: sql(project.path, "UPDATE entries SET label = '1' WHERE label = '0'"),
        lambda project: sql(
            project.path,
            "UPDATE caches SET data = substr(data, 1, length(data) - 8) WHERE name LIKE 'result%'",
        ),
    ],
)
def test_any_change_ends_a_result(path, fits, change):
    shares(path)
    with Project(path) as project:
        change(project)
    fits.clear()
    found = shares(path)
    assert fits
    sql(path, "DELETE FROM caches")
    assert found == shares(path)


@pytest.mark.parametrize(("name", "other"), [("_VERSION", "9"), ("_versions", lambda: ["9"])])
def test_other_code_works_results_out_again(path, fits, monkeypatch, name, other):
    shares(path)
    fits.clear()
    monkeypatch.setattr(results, name, other)
    shares(path)
    assert fits


def test_an_own_model_neither_takes_nor_leaves_results(path):
    own = shares(path, model=GaussianNB())
    assert not sql(path, "SELECT name FROM caches WHERE name LIKE 'result%'")
    assert shares(path) != own == shares(path, model=GaussianNB())


def test_a_result_for_an_earlier_moment_is_not_taken_for_the_present(path):
    with Project(path) as slow, slow.state.history.held():
        with Project(path) as other:
            other.tell(range(100), Y[:100])
        earlier = slow.prevalence()
    assert shares(path) != earlier


@pytest.mark.parametrize("begin", ["BEGIN IMMEDIATE", "BEGIN"])
def test_nobody_waits_for_the_file_to_keep_a_result(path, begin):
    with closing(sqlite3.connect(path, isolation_level=None)) as other:
        other.execute(begin)
        other.execute("SELECT * FROM entries").fetchall()
        began = time.monotonic()
        found = shares(path)
        assert time.monotonic() - began < 100  # A label waits for 120 seconds.
    assert not sql(path, "SELECT name FROM caches WHERE name LIKE 'result%'")
    assert found == shares(path)


def test_a_read_only_project_gives_its_figures(path):
    with Project(path) as project:
        project.ledger.run("PRAGMA query_only = ON")
        assert project.prevalence() == shares(path)
