import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.linear_model import Ridge

from fewlabels import StreamClassifier
from fewlabels.errors import InputError, NoLabelsError


def make(rows, kind="plain", seed=0):
    rng = np.random.default_rng(seed)
    X, late = rng.normal(size=(rows, 4)), np.arange(rows) >= rows // 2
    y = (3 * (X[:, 0] + X[:, 1]) + rng.logistic(size=rows) > 0).astype(int)
    if kind == "reversal":
        y[late] = 1 - y[late]
    elif kind == "late class":
        y[late & (X[:, 2] > 0.5)] = 2
    elif kind == "sorted":
        X, y = X[np.argsort(y)], np.sort(y)
    elif kind == "one class":
        y[:] = 0
    elif kind == "constant":
        X[:] = 1
    elif kind == "growing":
        X *= np.geomspace(1, 1e9, rows)[:, None]
    elif kind == "noisy":
        y ^= rng.random(rows) < 0.1
    elif kind == "rare":
        y = (X[:, 0] > 2).astype(int)
    return X, y


KINDS = ["plain", "reversal", "late class", "sorted", "one class", "constant", "growing", "rare"]


@settings(derandomize=True, deadline=None, max_examples=80)
@given(
    st.sampled_from(KINDS),
    st.sampled_from([0.01, 0.1, 0.5, 0.95]),
    st.sampled_from(["margin", "uniform", "uncertainty", "worst-label"]),
    st.integers(0, 1000),
)
def test_the_rate_holds_all_along_any_stream(kind, rate, rule, seed):
    X, y = make(10_000, kind, seed)
    stream = StreamClassifier(rate=rate, rule=rule, seed=seed).partial_fit(X, y)
    bought = np.cumsum(np.bincount(stream.sampled_, minlength=len(y)))
    due = rate * np.arange(1, len(y) + 1)
    assert np.all(np.abs(bought - due) <= np.clip(0.1 * due, 3, 30))
    assert stream.chances_.min() >= rate / 10


@pytest.mark.parametrize("kind", ["reversal", "late class"])
def test_it_recovers_from_a_change(kind):
    X, y = make(20_000, kind)
    assert StreamClassifier().fit(X[:16_000], y[:16_000]).score(X[16_000:], y[16_000:]) > 0.83


def test_it_finds_a_boundary_across_which_the_rows_hardly_vary():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(4000, 1)) + 0.1 * rng.normal(size=(4000, 8))
    y = X[:, 0] > X[:, 1]
    runs = [StreamClassifier(seed=seed).fit(X[:1000], y[:1000]) for seed in range(5)]
    assert np.mean([stream.score(X[1000:], y[1000:]) for stream in runs]) > 0.93


def test_classes_share_what_they_learn_of_the_columns(monkeypatch):
    X = np.random.default_rng(0).normal(size=(4000, 20))
    y = (np.arctan2(X[:, 0], X[:, 1]) // (np.pi / 4)).astype(int)

    def accuracy():
        runs = [StreamClassifier(seed=seed).fit(X[:1500], y[:1500]) for seed in range(5)]
        return np.mean([stream.score(X[1500:], y[1500:]) for stream in runs])

    pooled = accuracy()
    monkeypatch.setattr("fewlabels.stream.cold_start._POOLING_ROUNDS", 0)
    assert pooled > accuracy() + 0.03


def test_it_follows_a_boundary_that_turns_slowly():
    X, _ = make(100_000)
    angle = np.linspace(0, np.pi, len(X))
    y = X[:, 0] * np.cos(angle) + X[:, 1] * np.sin(angle) > 0
    assert StreamClassifier().fit(X, y).score(X[-2000:], y[-2000:]) > 0.93


def test_it_follows_class_shares_that_swing():
    X, _ = make(20_000)
    y = X[:, 0] + 1.5 * np.sin(np.arange(20_000) / 200) > 0
    assert np.mean((X[:, 0] > 0) == y) < 0.72
    assert StreamClassifier().fit(X, y).accuracy().value > 0.8


@pytest.mark.parametrize("kind", ["plain", "noisy", "late class", "rare"])
def test_intervals_hold_with_labels_late_and_lost(kind):
    runs, held, errors = 40, np.zeros(2), []
    for seed in range(runs):
        X, y = make(3000, kind, seed)
        stream, rng = StreamClassifier(seed=seed), np.random.default_rng(seed)
        for block in np.split(np.arange(3000), 10):
            decisions = stream.ask(X[block])
            rows = rng.permutation(decisions.rows[decisions.wanted])
            stream.tell(rows[3:], y[rows[3:]])
        accuracy, share = stream.accuracy(), stream.prevalence()[0]
        right = stream.score(*(part[3000:] for part in make(6000, kind, seed + runs)))
        held += (
            accuracy.low <= right <= accuracy.high,
            share.low <= np.mean(y == 0) <= share.high,
        )
        errors.append(share.value - np.mean(y == 0))
    # At 95%, more than 6 misses in 40 have a chance of 0.3%.
    assert held.min() >= runs - 6
    assert abs(np.mean(errors)) < 3.5 * np.std(errors) / runs**0.5


@pytest.mark.parametrize("classes", [None, [0, 1]])
@pytest.mark.parametrize("told_later", [0, 0.3, 1])
def test_rows_before_the_first_label_bias_no_figure(classes, told_later):
    runs, held, errors = 40, 0, []
    for seed in range(runs):
        X, y = make(2000, seed=seed)
        stream = StreamClassifier(seed=seed, classes=classes)
        assert set(stream.ask(X[:1000]).guesses) == {None}
        stream.tell(stream.pending_, y[stream.pending_])
        stream.ask(X[1000:])
        rows = np.random.default_rng(seed).permutation(stream.pending_)
        rows = rows[: int(told_later * len(rows))]
        stream.tell(rows, y[rows])
        zeros, ones = stream.prevalence().values()
        assert zeros.value + ones.value == pytest.approx(1)
        held += ones.low <= y.mean() <= ones.high
        errors.append(ones.value - y.mean())
    assert held >= runs - 6
    assert abs(np.mean(errors)) < 3.5 * np.std(errors) / runs**0.5


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.sampled_from(KINDS), st.integers(1, 500), st.integers(1, 5), st.integers(0, 1000))
def test_shares_add_up_to_one(kind, size, every, seed):
    X, y = make(4 * size, kind, seed)
    stream = StreamClassifier(seed=seed)
    stream.ask(X[:size])
    for block in np.split(X[size:], 3):
        stream.tell(rows := stream.pending_[::every], y[rows])
        stream.ask(block)
    shares = stream.prevalence().values()
    assert sum(share.value for share in shares) == pytest.approx(1)
    assert all(share.low <= share.value <= share.high for share in shares)


def test_tell_looks_rows_up_in_a_mapping():
    stream = StreamClassifier(rate=1)
    stream.ask([[-1], [1], [2]])
    stream.tell([0, 1], {2: "unused", 1: "up", 0: "down"})
    assert stream.predict([[-3], [3]]).tolist() == ["down", "up"]
    with pytest.raises(InputError, match="is blank"):
        stream.tell_one(2, "")
    assert stream.pending_.tolist() == [2]


def test_a_blank_label_in_fit_is_no_class():
    stream = StreamClassifier(rate=1).fit([[0], [1], [2], [3]], np.array(["a", "", " ", "b"]))
    assert stream.classes_.tolist() == ["a", "b"]


@pytest.mark.parametrize("form", [pd.Series, dict])
def test_ask_one_heeds_the_names_of_a_row(form):
    X, y = make(1000)
    row = dict(zip("pqrs", [3.0, 3.0, -3.0, -3.0], strict=True))
    fitted, asked = (
        StreamClassifier().fit(pd.DataFrame(X, columns=list(row)), y),
        StreamClassifier(),
    )
    assert fitted.ask_one(form(row)).guess == 1
    asked.ask_one(form(row))
    for stream in fitted, asked:
        seen = stream.n_seen_
        with pytest.raises(ValueError, match="feature names should match"):
            stream.ask_one(form(dict(reversed(row.items()))))
        assert stream.n_seen_ == seen


def test_with_every_label_the_figures_are_exact():
    X, y = make(500)
    share = StreamClassifier(rate=1).fit(X, y).prevalence()[1]
    assert (share.low, share.value, share.high) == pytest.approx([y.mean()] * 3)


def test_tell_takes_all_labels_or_none():
    X, _ = make(200)
    stream = StreamClassifier()
    decisions = stream.ask(X)
    first, second, *rest = decisions.rows[decisions.wanted]
    for call in stream.accuracy, lambda: stream.predict(X):
        with pytest.raises(NoLabelsError):
            call()
    for rows, labels, message in [
        ([first, decisions.rows[~decisions.wanted][0]], ["a", "b"], "No label is awaited"),
        ([first, first], ["a", "b"], "named twice"),
        ([first, second], "ab", "is a list"),
        (first, ["a"], "use tell_one"),
        ([first], 1, "use tell_one"),
        ([first, second], {"a", "b"}, "no order"),
        ([first, second], {first: "a"}, "no label for rows"),
        ([first, second], pd.Series(["a", "b"], [second, first]), "another order"),
        ([first, second], ["a", " "], "is blank"),
        ([first, second], ["a", 0.5], "continuous"),
    ]:
        with pytest.raises(InputError, match=message):
            stream.tell(rows, labels)
    stream.tell([second, first], ["a", None])
    assert stream.pending_.tolist() == rest
    assert stream.predict(X[:1]) == ["a"]


def test_a_waiting_row_is_a_copy_and_the_queue_is_bounded():
    stream, row = StreamClassifier(rate=1, max_pending=2), np.zeros(1)
    for value in 5, -1, 1:
        row[0] = value
        stream.ask_one(row)
    assert stream.pending_.tolist() == [1, 2]
    stream.tell([2, 1], ["up", "down"])
    assert stream.predict([[-3], [3]]).tolist() == ["down", "up"]


@pytest.mark.parametrize("cut", [1, 300, 2500])
@pytest.mark.parametrize(
    ("options", "form"),
    [
        ({}, np.array),
        ({}, lambda X: sparse.hstack([X, sparse.csr_matrix((len(X), 5000))], format="csr")),
        ({"step": "polyak", "average": True, "noise": 2.5}, np.array),
        ({"rule": "predicted-loss", "regressor": Ridge(), "rate": 0.03}, np.array),
    ],
)
def test_saving_and_resuming_changes_nothing(tmp_path, options, form, cut):
    X, y = make(3000, "late class")
    X, y = form(X), np.array(["a", "é", "c"])[y]
    kept = StreamClassifier(**options).partial_fit(X[:cut], y[:cut])
    kept.ask(X[cut : cut + 100])
    kept.save(tmp_path / "state")
    loaded = StreamClassifier.load(tmp_path / "state", regressor=options.get("regressor"))
    for stream in kept, loaded:
        stream.tell(stream.pending_, y[stream.pending_])
        stream.partial_fit(X[cut + 100 :], y[cut + 100 :])
    np.testing.assert_array_equal(kept.sampled_, loaded.sampled_)
    np.testing.assert_allclose(kept.predict_proba(X), loaded.predict_proba(X))
    assert kept.prevalence() == loaded.prevalence()


def test_a_state_saved_in_format_1_resumes():
    # The file holds a fit on the first 600 of these rows, and an ask about the next 100.
    X, y = make(3000)
    y = np.array(["ham", "spam"])[y]
    stream = StreamClassifier.load(Path(__file__).with_name("saved") / "library-1.state")
    assert (stream.n_seen_, len(stream.sampled_), len(stream.pending_)) == (700, 74, 15)
    assert stream.feature_names_in_.tolist() == list("pqrs")
    X = pd.DataFrame(X, columns=list("pqrs"))
    assert stream.score(X, y) == pytest.approx(0.869, abs=1e-3)
    assert "all rows so far" in stream.accuracy().describes
    stream.tell(stream.pending_, y[stream.pending_])
    assert stream.partial_fit(X[700:], y[700:]).score(X, y) > 0.85


def test_foreign_damaged_and_newer_files_are_refused(tmp_path):
    path = tmp_path / "state.npz"
    StreamClassifier().fit(*make(100)).save(path)
    whole = path.read_bytes()
    with np.load(path) as file:
        arrays = dict(file)
    for content in b"", b"a,b\n1,2\n", whole[:-40]:
        path.write_bytes(content)
        with pytest.raises(InputError, match="not a saved stream"):
            StreamClassifier.load(path)
    np.savez(path, **arrays | {"units": np.zeros((3, 2))})
    with pytest.raises(InputError, match="damaged"):
        StreamClassifier.load(path)
    newer = json.dumps(json.loads(arrays["header"].tobytes()) | {"version": 3}).encode()
    np.savez(path, **arrays | {"header": np.frombuffer(newer, np.uint8)})
    with pytest.raises(InputError, match="newer fewlabels"):
        StreamClassifier.load(path)
