"""Streams take classes. Tags and measurements are refused by name, wherever they come in."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fewlabels import StreamClassifier, prune
from fewlabels.errors import InputError

RNG = np.random.default_rng(0)
X = RNG.normal(size=(3000, 2)).round(3)
LISTS = [[tag for tag, on in zip(["late", "dirty"], row > 0, strict=True) if on] for row in X]
LABELS = {
    "lists of tags": [LISTS, [";".join(tags) or "fine" for tags in LISTS]],
    "measurement": [X[:, 0] * 10, (X[:, 0] * 1e4).astype(int), [f"${x:.2f}" for x in X[:, 0] + 9]],
}
CASES = [(name, at) for name, forms in LABELS.items() for at in range(len(forms))]


@pytest.mark.parametrize(("name", "at"), CASES)
def test_python_refuses_them(name, at):
    y = LABELS[name][at]
    waiting = StreamClassifier()
    waiting.ask(X)
    rows = waiting.pending_
    for call in (
        lambda: StreamClassifier().fit(X, y),
        lambda: StreamClassifier().partial_fit(X, pd.Series(y)),
        lambda: waiting.tell(rows, [y[row] for row in rows]),
        lambda: prune(X, y),
    ):
        with pytest.raises(InputError, match=name):
            call()
    assert len(waiting.pending_) == len(rows)


@pytest.mark.parametrize(("name", "at"), CASES)
def test_the_commands_refuse_them(name, at, run):
    frame = pd.DataFrame(X, columns=["a", "b"]).assign(y=LABELS[name][at])
    frame.to_csv("a.csv", index=False)
    frame.to_json("a.jsonl", orient="records", lines=True)
    Path("parts").mkdir()
    frame.to_parquet("parts/a.parquet")
    for data in "a.csv", "a.jsonl", "parts/a.parquet":
        assert name in run("stream", data, "--label", "y", "--state", "s", fails=True)
    for data in "a.csv", "parts":
        assert name in run("prune", data, "--label", "y", "-o", "out.csv", fails=True)
    assert not Path("s").exists()
    run("stream", "a.csv", "--ignore", "y", "--state", "s", "--model", "linear", "-o", "wanted.csv")
    wanted = pd.read_csv("wanted.csv")
    wanted.assign(label=frame["y"].to_numpy()[wanted["row_id"]]).to_csv("wanted.csv", index=False)
    assert name in run("stream", "--state", "s", "--answers", "wanted.csv", fails=True)


@pytest.mark.parametrize(
    ("name", "labels"), [("measurement", X[:, 0]), ("lists of tags", ["0,2", "1"] * 1500)]
)
def test_libsvm_text_is_refused_too(name, labels, run):
    lines = (f"{label} 1:{a} 2:{b}\n" for label, (a, b) in zip(labels, X, strict=True))
    Path("a.svm").write_text("".join(lines))
    assert name in run("stream", "a.svm", fails=True)
    assert name in run("prune", "a.svm", "-o", "b.svm", fails=True)


def test_minus_one_is_a_class_in_libsvm_text(run):
    Path("a.svm").write_text("".join(f"{round(np.tanh(a))} 1:{a}\n" for a, _ in X))
    assert list(json.loads(run("stream", "a.svm", "--json"))["prevalence"]) == ["-1", "0", "1"]


def test_labels_in_another_column_are_pointed_out(run):
    pd.DataFrame(X, columns=["chance", "source"]).to_csv("a.csv", index=False)
    run("stream", "a.csv", "--state", "s", "--model", "linear", "-o", "wanted.csv")
    assert "Took 0 labels" in run("stream", "--state", "s", "--answers", "wanted.csv")
    pd.read_csv("wanted.csv").assign(mine="spam").to_csv("wanted.csv", index=False)
    assert "in 'mine', move" in run("stream", "--state", "s", "--answers", "wanted.csv", fails=True)
    again = "stream", "a.csv", "--state", "s", "-o", "wanted.csv", "--force"
    assert "in its column 'mine'" in run(*again, fails=True)
