"""On texts, a class's name and description are its first examples."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from fewlabels import Featurizer, Learner, Project
from fewlabels.cli import main
from fewlabels.errors import EmbeddingError, InputError
from fewlabels.features.encoders import text

TOPICS = ["lost_card", "ExchangeRate", "refund"]
WORDS = ["lost", "exchange", "refund", "please", "today", "again", "my", "the"]
RNG = np.random.default_rng(0)
Y = np.array(TOPICS * 40, dtype=object)
TEXTS = [" ".join([WORDS[n % 3]] * 2 + [*RNG.choice(WORDS[3:], 3), str(n)]) for n in range(120)]
ROWS = pd.DataFrame({"note": TEXTS, "size": RNG.normal(size=120)})


@pytest.fixture(autouse=True)
def word_counts(monkeypatch):
    """Stands in for an embedding model."""

    def embed(texts, *options):
        counts = np.array([[t.lower().count(w) + 0.01 for w in WORDS] for t in texts], np.float32)
        return counts / np.linalg.norm(counts, axis=1, keepdims=True)

    monkeypatch.setattr(text, "embed", embed)


def learner(**options):
    return Learner(ROWS, featurizer=Featurizer(kinds={"note": "text"}), **options)


def test_declared_classes_are_named_before_they_have_a_label():
    declared = learner(classes=TOPICS)
    declared.tell([0, 1], Y[:2])
    assert np.mean(declared.predict(ROWS) == Y) > 0.9


def test_a_class_that_a_label_may_have_prompted_waits_for_its_label():
    """Else a held-out audit row would be judged by a name that came from that very row."""
    late = learner(classes=TOPICS[:2])
    late.tell([0, 1], Y[:2])
    late.add_classes(["refund"])
    assert "refund" not in late.predict(ROWS)


def test_a_renamed_class_goes_by_its_new_name():
    renamed = learner(classes=[*TOPICS[:2], "other"])
    renamed.tell([0, 1], Y[:2])
    renamed.rename_class("other", "refund")
    assert np.mean(renamed.predict(ROWS) == Y) > 0.9


def test_a_description_helps_where_the_name_is_a_number_until_it_is_removed():
    coded, y = learner(classes=[0, 1, 2]), np.arange(120) % 3
    coded.tell([0, 1], y[:2])
    assert 2 not in coded.predict(ROWS)
    for code in np.arange(3):
        coded.describe_class(code, f" about {WORDS[code]} ")
    assert coded.descriptions[2] == "about refund"
    assert np.mean(coded.predict(ROWS) == y) > 0.9
    coded.describe_class(2, "")
    assert 2 not in coded.predict(ROWS) and 2 not in coded.descriptions


@pytest.mark.parametrize(("label", "words"), [("refunds", "money"), ([], "money"), ("refund", 3)])
def test_a_description_needs_a_class_and_a_text(label, words):
    with pytest.raises(InputError):
        learner(classes=TOPICS).describe_class(label, words)


def test_the_command_describes_a_class(tmp_path):
    path = tmp_path / "p.fl"
    with Project.create(path, ROWS, classes=[*TOPICS[:2], "C"], kinds={"note": "text"}) as project:
        project.tell([0, 1], Y[:2])
        assert "C" not in project.machine_labels().labels
    result = CliRunner().invoke(main, ["classes", str(path), "--describe", "C", "A refund"])
    assert "C: A refund" in result.output
    with Project(path) as project:
        assert np.mean(project.predict(ROWS[2::3]) == "C") > 0.9


def test_suspects_name_real_rows_and_labelled_classes():
    declared, told = learner(classes=["about", *TOPICS]), Y[:90].copy()
    told[0] = "refund"
    declared.tell(range(90), told)
    assert [(one.row, one.suggested) for one in declared.suspects()] == [(0, "lost_card")]


def test_without_the_embedding_model_a_project_goes_on_until_it_meets_a_new_name(
    tmp_path, monkeypatch
):
    def fail(texts, *options):
        raise EmbeddingError("no model here")

    with Project.create(tmp_path / "p.fl", ROWS, classes=TOPICS, kinds={"note": "text"}) as project:
        project.tell([0, 1], Y[:2])
        before = project.machine_labels().labels
    monkeypatch.setattr(text, "embed", fail)
    with Project(tmp_path / "p.fl") as project:
        assert (project.machine_labels().labels == before).all()
        project.rename_class("refund", "money back")
        with pytest.raises(EmbeddingError, match="no model here"):
            project.machine_labels()
