import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from fewlabels import StreamClassifier
from fewlabels.errors import InputError

from .commands import run, summary


def rings(rows, seed=0):
    """No line parts these classes, and the columns' units differ."""
    X = np.random.default_rng(seed).normal(size=(rows, 2)).round(3)
    return X * [1, 1000] + [0, 5e4], np.where((X**2).sum(axis=1) > 1.4, "out", "in")


def refitted(**options):
    return StreamClassifier(model="refitted", **options)


@pytest.mark.parametrize("form", [np.array, sparse.csr_matrix])
def test_it_learns_a_curved_boundary_at_the_rate(form):
    (X, y), (X_new, y_new) = rings(1000), rings(2000, seed=1)
    stream = refitted().fit(form(X), y)
    assert 90 <= len(stream.sampled_) <= 110
    assert stream.chances_.min() >= 0.01
    assert stream.score(form(X_new), y_new) > 0.93 > StreamClassifier().fit(X, y).score(X, y) + 0.2
    np.testing.assert_allclose(stream.predict_proba(form(X_new)).sum(axis=1), 1)
    share = stream.prevalence()["in"]
    assert share.low < np.mean(y == "in") < share.high


def test_only_the_bought_labels_are_read():
    X, y = rings(300)
    first = refitted().fit(X, y)
    junk = np.full(len(y), "junk")
    junk[first.sampled_] = y[first.sampled_]
    np.testing.assert_array_equal(refitted().fit(X, junk).chances_, first.chances_)


@pytest.mark.parametrize("change", ["reversal", "new class"])
def test_it_follows_a_change_in_bounded_memory(change, monkeypatch):
    monkeypatch.setattr("fewlabels.stream.refitter._MOST_LABELS", 120)
    monkeypatch.setattr("fewlabels.stream.refitter._MOST_ROWS", 200)
    X, y = rings(5000)
    later = np.where(X[:, 0] > 1, "far", y)
    if change == "reversal":
        later = np.where(y == "in", "out", "in")
    stream = refitted().fit(X[:1000], y[:1000]).partial_fit(X[1000:4000], later[1000:4000])
    assert stream.score(X[4000:], later[4000:]) > 0.88
    kept = stream._engine.refitter
    assert sum(block.shape[0] for block in [*kept.rows, *kept.mapped, *kept.fresh]) < 120 + 3 * 200


@pytest.mark.parametrize("cut", [1, 300])
def test_saving_and_resuming_changes_nothing(cut, monkeypatch):
    X, y = rings(500)
    kept = refitted().partial_fit(X[:cut], y[:cut])
    kept.ask(X[cut : cut + 50])
    kept.save("s")
    with monkeypatch.context() as patch:
        patch.setattr("fewlabels.models.default_model.DefaultModel.fit", None)
        loaded = StreamClassifier.load("s")
        np.testing.assert_allclose(loaded.predict_proba(X), kept.predict_proba(X), atol=1e-6)
    for stream in kept, loaded:
        stream.tell(stream.pending_, y[stream.pending_])
        for row, label in zip(X[cut + 50 : cut + 150], y[cut + 50 :], strict=False):
            if (decision := stream.ask_one(row)).wanted:
                stream.tell_one(decision.row, label)
    np.testing.assert_allclose(loaded.chances_, kept.chances_)
    assert loaded.accuracy() == kept.accuracy()


@pytest.mark.parametrize("options", [{"rule": "uniform"}, {"step": "adagrad"}, {"simulate": True}])
def test_the_papers_options_are_for_the_linear_model(options):
    with pytest.raises(InputError, match="need the linear model"):
        refitted(**options).fit(*rings(10))


def rows_of(day, rows=500):
    X, y = rings(rows, seed=day)
    # A town turns up on the second day, which widens the features.
    towns = np.array(["Ayr", "Ely", "Rye"])[np.arange(rows) % (2 + bool(day))]
    return pd.DataFrame(X, columns=["a", "b"]).assign(town=towns[::-1]), y


def answer(frame, y, options=""):
    frame.to_csv("day.csv", index=False)
    found = summary(f"day.csv --state s -o wanted.csv --force {options}")
    wanted = pd.read_csv("wanted.csv")
    wanted["label"] = y[wanted["row_id"] - found["rows"] + len(frame)]
    wanted.to_csv("wanted.csv", index=False)
    return found


def share_right(frame, y, state="s"):
    frame.to_csv("day.csv", index=False)
    summary(f"day.csv --state {state} --all-rows -o all.csv")
    return np.mean(pd.read_csv("all.csv")["guess"].to_numpy() == y)


def test_it_is_the_default_where_people_answer():
    for day in range(2):
        assert answer(*rows_of(day))["model"] == "refitted"
        summary("--state s --answers wanted.csv")
    assert share_right(*rows_of(2)) > 0.9
    assert "another --model" in run("stream day.csv --state s --model linear", 1)
    rows_of(0)[0].assign(y=rows_of(0)[1]).to_csv("all.csv", index=False)
    for line in "all.csv --label y --state a", "day.csv --state b --rule uniform -o b.csv":
        assert summary(line)["model"] == "linear"


def test_prose_is_embedded_as_in_pools(monkeypatch):
    def embed(texts, model):
        return np.array([[len(text) % 2, 1 - len(text) % 2, 0, 0] for text in texts], np.float32)

    def notes(day):
        texts = [f"note {day} of the day says {'ha' * n}{'!' * (n % 3)} to us" for n in range(200)]
        return pd.DataFrame({"note": texts}), np.array(["even", "odd"])[[len(t) % 2 for t in texts]]

    monkeypatch.setattr("fewlabels.features.encoders.text.embed", embed)
    assert answer(*notes(0))["columns"] == {"note": "text"}
    summary("--state s --answers wanted.csv")
    assert share_right(*notes(1)) == 1
    assert "another --embedding" in run("stream day.csv --state s --embedding tfidf", 1)
