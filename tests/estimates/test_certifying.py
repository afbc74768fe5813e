import json

import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB

from fewlabels import Learner
from fewlabels.errors import InputError
from fewlabels.state.history import Entry

ROWS = 2000
_rng = np.random.default_rng(0)
_codes = _rng.integers(2, size=ROWS)
X = _rng.normal(size=(ROWS, 2)) + 2.2 * _codes[:, None]
Y = np.array(["ham", "spam"], dtype=object)[_codes]


def answer(learner, n):
    rows = learner.ask(n)
    learner.tell(rows, Y[rows])
    return rows


@pytest.fixture
def learner():
    learner = Learner(X, GaussianNB(), "random")
    answer(learner, 60)
    return learner


def true_share(learner):
    machine = learner.machine_labels(certified=True)
    return np.mean((machine.labels == Y)[machine.certified])


def test_a_target_is_proved(learner):
    first = learner.certify(0.88)
    assert (first.correct.low, first.correct.high, first.rows) == (0, 1, ROWS - 60)
    while (now := learner.certify()).verdict == "undecided":
        answer(learner, 25)
    assert now.verdict == "proved"
    assert now.correct.n < ROWS / 2
    assert 0.88 <= now.correct.low <= true_share(learner) <= now.correct.high


def test_a_refuted_target_goes_back_to_training(learner):
    learner.certify(0.99)
    while learner.certificate.verdict == "undecided":
        answer(learner, 25)
    assert learner.certify().verdict == "refuted"
    assert learner.machine_labels().certified.any()
    rows = answer(learner, 10)
    assert "certify" not in {learner.state.history.purposes[row] for row in rows}
    assert not learner.machine_labels().certified.any()
    entries = len(learner.state.history.entries)
    assert learner.certify().verdict == "refuted"
    assert len(learner.state.history.entries) == entries
    assert learner.certify(0.9).attempt == 2


def test_draws_favour_doubtful_rows_and_record_their_chances(learner):
    learner.certify()
    rows, machine = learner.ask(400), learner.machine_labels()
    draws = learner.state.history.freezes[-1].draws
    assert [draw.row for draw in draws] == rows.tolist()
    assert np.mean(machine.confidence[rows] < 0.8) > 1.3 * np.mean(machine.confidence < 0.8)
    # The inverse of a recorded chance is an unbiased estimate of the number of rows left.
    sizes = [1 / draw.chance + number for number, draw in enumerate(draws)]
    assert np.mean(sizes) == pytest.approx(ROWS - 60, rel=0.06)


def test_checking_every_row_gives_the_exact_share():
    learner = Learner(X[:150], GaussianNB(), "random")
    answer(learner, 30)
    learner.certify()
    answer(learner, 500)
    correct, machine = learner.certificate.correct, learner.machine_labels()
    assert correct.low == correct.high == np.mean((machine.labels == Y[:150])[machine.certified])
    assert learner.finished
    assert not len(learner.ask(5))


@pytest.mark.parametrize("skips", [True, False])
def test_leaving_out_the_errors_proves_nothing(learner, skips):
    learner.certify(0.97)
    rows = learner.ask(600)
    right = learner.machine_labels().labels[rows] == Y[rows]
    learner.tell(rows[right], Y[rows[right]])
    if skips:
        learner.skip(rows[~right])
    now = learner.certificate
    assert (now.errors, now.verdict) == (0, "undecided")
    assert now.correct.low <= true_share(learner)


def test_a_waiting_batch_changes_nothing(learner):
    learner.certify()
    answer(learner, 100)
    before = learner.certificate
    learner.ask(100)
    assert learner.certificate == before


def test_people_get_the_rows_below_the_confidence(learner):
    now = learner.certify(0.95, min_confidence=0.95)
    machine = learner.machine_labels()
    assert machine.confidence[machine.certified].min() >= 0.95
    assert now.rows + now.left_to_people == ROWS - 60
    while learner.certificate.verdict == "undecided":
        answer(learner, 25)
    rest = answer(learner, now.left_to_people)
    assert (machine.confidence[rest] < 0.95).all()
    assert learner.stop_certifying().left_to_people == 0
    assert learner.machine_labels().note.startswith("The machine's labels are the certified ones.")


def test_the_frozen_model_outlives_further_labels_and_renaming(learner):
    before = learner.predict(X)
    learner.certify()
    answer(learner, 100)
    assert (learner.machine_labels().labels == before).all()
    errors = learner.stop_certifying().errors
    answer(learner, 100)
    assert (learner.machine_labels().labels != before).any()
    assert "not the certified one" in learner.machine_labels().note
    learner.rename_class("ham", "wanted")
    renamed = np.where(before == "ham", "wanted", before)
    assert (learner.machine_labels(certified=True).labels == renamed).all()
    assert (learner.predict(X, certified=True) == renamed).all()
    assert learner.certificate.errors == errors > 0


def test_entries_alone_restore_it_under_another_model(learner):
    learner.certify(0.9)
    answer(learner, 50)
    entries = json.loads(json.dumps(learner.state.history.entries[1:]))
    reopened = Learner(X, GaussianNB(priors=[0.9, 0.1]), "random")
    reopened.state.history.apply([Entry(*entry) for entry in entries])
    assert reopened.certificate == learner.certificate
    assert (reopened.machine_labels().labels == learner.machine_labels().labels).all()
    assert (reopened.ask(20) == learner.ask(20)).all()
    history = learner.state.history
    reopened.state.history.store(history.stored(history.freezes[-1].detail["_model"]))
    assert (reopened.predict(X, certified=True) == learner.predict(X, certified=True)).all()


@pytest.mark.parametrize("labels_first", [0, 60])
def test_someone_elses_predictions(labels_first):
    theirs = np.where(np.arange(ROWS) % 10, Y, "spam")
    theirs = np.array([label.upper() for label in theirs[:-100]] + [None] * 100)
    learner = Learner(X, GaussianNB(), "random")
    answer(learner, labels_first)
    assert learner.certify(predictions=theirs).brought
    rows = answer(learner, 300)
    assert rows.max() < ROWS - 100
    now = learner.certify(predictions=theirs)
    assert now.errors == ((rows % 10 == 0) & (Y[rows] == "ham")).sum() > 0
    assert now.correct.high - now.correct.low < 0.1
    assert 0.94 < true_share(learner) < 0.96


def test_a_second_request_does_not_replace_an_open_one(learner):
    learner.certify(0.9)
    assert learner.certify(0.8).target == learner.certificate.target == 0.8
    with pytest.raises(InputError, match="restart"):
        learner.certify(min_confidence=0.9)
    assert learner.certify(min_confidence=0.9, restart=True).attempt == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": 95}, "between 0 and 1"),
        ({"target": float("nan")}, "between 0 and 1"),
        ({"predictions": Y[:5]}, "each of the 2,000 rows"),
        ({"predictions": ["x"] * ROWS}, "none of the classes"),
        ({"predictions": [None] * ROWS}, "all empty"),
        ({"predictions": Y, "confidence": [80] * ROWS}, "from 0 to 1"),
        ({"predictions": Y, "min_confidence": 0.9}, "their confidence"),
        ({"predictions": Y, "confidence": [0.5] * ROWS, "min_confidence": 0.9}, "nothing to"),
        ({"confidence": [0.5] * ROWS}, "goes with predictions"),
    ],
)
def test_bad_requests_change_nothing(learner, options, message):
    with pytest.raises(InputError, match=message):
        learner.certify(**options)
    assert learner.certificate is None


def test_predictions_match_classes_in_any_spelling_and_after_renaming():
    learner = Learner(X, GaussianNB(), "random")
    assert learner.certify(predictions=[f"{code}.0" for code in _codes]).unmatched == ["0.0", "1.0"]
    rows = learner.ask(40)
    learner.tell(rows, [str(code) for code in _codes[rows]])
    learner.rename_class("1", "spam")
    assert (learner.certificate.errors, learner.certificate.unmatched) == (0, [])
    assert set(learner.machine_labels().labels) == {"0", "spam"}


def test_refuted_predictions_are_not_delivered(learner):
    assert learner.certify(0.9, predictions=np.where(_codes, "spam.", "ham")).unmatched == ["spam."]
    answer(learner, 40)
    assert learner.certificate.verdict == "refuted"
    assert set(learner.machine_labels().labels) == {"ham", "spam"}
