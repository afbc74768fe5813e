"""Labels are not lost, and figures do not mislead."""

import gzip
import io
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fewlabels import StreamClassifier
from fewlabels.errors import InputError
from fewlabels.io.reading import read_chunks, read_table
from fewlabels.stream.locking import locked
from fewlabels.stream.order import Runs
from fewlabels.stream.pruning import prune_chunks

from .commands import run, summary


def make(rows=3000, seed=0, sharpness=3):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 3)).round(3)
    return X, (sharpness * (X[:, 0] + X[:, 1]) + rng.logistic(size=rows) > 0).astype(int)


def table(rows=3000, classes=("bug", "idea")):
    X, y = make(rows)
    return pd.DataFrame(X, columns=list("abc")).assign(y=np.array(classes)[y])


def filled(frame, options="--state s", **saving):
    """Stream the rows without their labels, and fill in wanted.csv."""
    frame.drop(columns="y").to_csv("day.csv", index=False)
    run(f"stream day.csv {options} --rule margin -o wanted.csv")
    wanted = pd.read_csv("wanted.csv")
    wanted["label"] = frame["y"].to_numpy()[wanted["row_id"]]
    wanted.to_csv("wanted.csv", index=False, **saving)
    return len(wanted)


def test_a_second_run_is_refused_while_the_first_holds_the_state(monkeypatch):
    count, holding, done = filled(table(500)), threading.Event(), threading.Event()
    Path("link").symlink_to("s")

    def other_run():
        with locked("s"):
            holding.set()
            done.wait(30)

    threading.Thread(target=other_run).start()
    holding.wait(30)
    monkeypatch.setattr("fewlabels.stream.locking._PATIENCE_SECONDS", 0)
    for state in "s", "link":
        said = run(f"stream --state {state} --answers wanted.csv", 1)
        assert "Another run" in said
        assert "Took" not in said
    assert summary("--state s")["pending"] == count
    monkeypatch.setattr("fewlabels.stream.locking._PATIENCE_SECONDS", 30)
    threading.Timer(0.2, done.set).start()
    assert summary("--state s --answers wanted.csv")["labeled"] == count


def test_labels_that_were_acknowledged_outlive_a_run_that_fails():
    count = filled(table(500))
    said = run("stream - --state s --answers wanted.csv", 1, "a,b,c\n1,many,3\n")
    assert f"Took {count} labels" in said
    found = summary("--state s")
    assert (found["rows"], found["labeled"]) == (500, count)


def test_a_run_that_died_before_saving_can_be_made_again():
    count = filled(table(500))
    Path("s").unlink()
    run("stream day.csv --state s --rule margin -o again.csv")
    assert summary("--state s --answers wanted.csv")["labeled"] == count


def test_save_does_not_write_over_what_another_program_saved():
    X, y = make(500)
    first = StreamClassifier()
    first.ask(X)
    first.save("s")
    second = StreamClassifier.load("s")
    second.tell(second.pending_, y[second.pending_])
    second.save("s")
    second.save("s")
    with pytest.raises(InputError, match="has changed since"):
        first.save("s")
    assert not len(StreamClassifier.load("s").pending_)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1251"])
def test_force_spares_answers_that_were_never_taken(encoding):
    count = filled(table(500, ("ошибка", "идея")), encoding=encoding)
    table(500).to_csv("all.csv", index=False)
    before = Path("wanted.csv").read_bytes()
    for line in (
        "stream day.csv --state s",
        "stream day.csv --state other",
        "stream all.csv --label y",
        "prune all.csv --label y",
    ):
        assert f"holds {count} label(s)" in run(f"{line} -o wanted.csv --force", 1)
    assert Path("wanted.csv").read_bytes() == before
    run(f"stream --state s --answers wanted.csv --encoding {encoding}")
    for _ in range(2):
        run("stream day.csv --state s -o wanted.csv --force")


def test_force_spares_answers_on_a_second_sheet():
    count = filled(table(500))
    with pd.ExcelWriter("wanted.xlsx") as book:
        pd.DataFrame({"note": ["See the next sheet."]}).to_excel(book, sheet_name="read me")
        pd.read_csv("wanted.csv").to_excel(book, sheet_name="rows", index=False)
    assert f"holds {count} label(s)" in run("stream day.csv --state s -o wanted.xlsx --force", 1)
    run("stream --state s --answers wanted.xlsx --sheet rows")
    run("stream day.csv --state s -o wanted.xlsx --force")


def test_force_tells_typed_labels_from_copied_ones():
    filled(table(500), "")
    assert "never taken" in run("stream day.csv -o wanted.csv --force", 1)
    table(500).to_csv("all.csv", index=False)
    for options in "", "--seed 1", "--state a", "--state b":
        run(f"stream all.csv --label y {options} -o out.csv --force")


@pytest.mark.parametrize("order", ["sorted", "nearly", "in four files", "many classes"])
def test_a_file_sorted_by_class_is_refused(order):
    frame = table()
    if order == "many classes":
        frame["y"] = pd.qcut(frame["a"], 20, labels=False)
    key = pd.Series(pd.factorize(frame["y"])[0])
    if order == "nearly":
        key[::40] = 1 - key[::40]
    elif order == "in four files":
        key += 2 * (frame.index % 2)
    frame = frame.iloc[np.argsort(key, kind="stable")]
    frame.to_csv("a.csv", index=False)
    Path("parts").mkdir()
    for start in range(0, 3000, 500):
        frame[start : start + 500].to_parquet(f"parts/{start:04}.parquet", index=False)
    for line in "stream a.csv --state s", "prune a.csv -o out.csv", "prune parts -o out.csv":
        assert "sorted or grouped by class" in run(f"{line} --label y", 1)
    assert not {"s", "out.csv"} & {path.name for path in Path().iterdir()}
    assert "recent" in summary("a.csv --label y --time-ordered")["accuracy"]["describes"]
    X, y = frame[list("abc")].to_numpy(), frame["y"].to_numpy()
    for call in (
        lambda: StreamClassifier().fit(X, y),
        StreamClassifier().partial_fit(X, y).accuracy,
        lambda: list(prune_chunks([(X, y)])),
    ):
        with pytest.raises(InputError, match="sorted or grouped by class"):
            call()


def test_a_sorted_file_is_noticed_after_shuffled_ones():
    table(20_000).to_csv("a.csv", index=False)
    table().sort_values("y").to_csv("b.csv", index=False)
    run("stream a.csv --label y --state s")
    assert "sorted or grouped" in run("stream b.csv --state s", 1)


@pytest.mark.parametrize(
    ("count", "shares"), [(20, [0.5, 0.5]), (300, [0.98, 0.02]), (30, [0.1] * 10)]
)
def test_shuffled_labels_do_not_pass_for_sorted(count, shares):
    draws = np.random.default_rng(0).choice(len(shares), (2000, count), p=shares)
    assert sum(Runs.of(labels.tolist()).sorted(0.5) for labels in draws) <= 3


def test_the_answers_for_a_sorted_file_give_a_good_model():
    frame = table().sort_values("y")
    filled(frame)
    accuracy = summary("--state s --answers wanted.csv")["accuracy"]
    run("stream day.csv --state s --all-rows -o all.csv")
    right = np.mean(pd.read_csv("all.csv")["guess"].to_numpy() == frame["y"].to_numpy())
    assert right > 0.86
    assert accuracy["low"] < right < accuracy["high"]


@pytest.mark.parametrize("how", ["left waiting", "given up", "blank in fit"])
def test_intervals_hold_when_the_hard_rows_are_left_blank(how):
    runs, held = 20, np.zeros(2)
    for seed in range(runs):
        X, y = make(20_000, seed)
        y[np.abs(X[:, 0] + X[:, 1]) < 0.125] = 1
        hard, stream = np.abs(X[:, 0] + X[:, 1]) < 0.125, StreamClassifier(seed=seed)
        for block in np.split(np.arange(len(y)), 10):
            if how == "blank in fit":
                stream.partial_fit(X[block], np.where(hard, np.nan, y)[block])
                continue
            decisions = stream.ask(X[block])
            rows = decisions.rows[decisions.wanted & ((how == "given up") | ~hard[block])]
            stream.tell(rows, [None if hard[row] else y[row] for row in rows])
        accuracy, share = stream.accuracy(), stream.prevalence()[1]
        assert min(accuracy.unknown, share.unknown) > 0
        held += (
            accuracy.low <= stream.score(X, y) <= accuracy.high,
            share.low <= y.mean() <= share.high,
        )
    # At 95%, more than 4 misses in 20 have a chance of 0.3%.
    assert held.min() >= runs - 4


@pytest.mark.parametrize("sharpness", [(30, 0.5), (0.5, 30), (3, -3)])
def test_the_accuracy_is_that_of_the_present_model_after_a_change(sharpness):
    runs, held = 20, 0
    for seed in range(runs):
        (X, y), (X_now, y_now) = make(30_000, seed, sharpness[0]), make(20_000, 99, sharpness[1])
        stream = StreamClassifier(seed=seed).fit(X, y).partial_fit(X_now[:8000], y_now[:8000])
        accuracy = stream.accuracy()
        held += accuracy.low <= stream.score(X_now[8000:], y_now[8000:]) <= accuracy.high
    assert held >= runs - 4


def test_the_first_batch_of_answers_gives_a_useful_interval():
    runs, held, widths = 40, 0, []
    for seed in range(runs):
        (X, y), stream = make(2000, seed), StreamClassifier(seed=seed)
        stream.ask(X)
        stream.tell(stream.pending_, y[stream.pending_])
        accuracy = stream.accuracy()
        held += accuracy.low <= stream.score(*make(5000, 99)) <= accuracy.high
        widths.append(accuracy.high - accuracy.low)
    # At 95%, more than 6 misses in 40 have a chance of 0.3%.
    assert held >= runs - 6
    assert np.median(widths) < 0.2


def test_a_steady_streams_accuracy_rests_on_its_later_half():
    streams = (StreamClassifier(seed=seed).fit(*make(20_000, seed, 1)) for seed in range(20))
    assert sum(stream.accuracy().n < 900 for stream in streams) <= 3


@pytest.mark.parametrize("slip", ["bug.", "bgu", "ideas"])
def test_a_slip_in_the_label_column_is_no_class(slip):
    frame = table()
    frame.to_csv("clean.csv", index=False)
    frame.loc[::100, "y"] = slip
    frame.to_csv("a.csv", index=False)
    assert "a slip for" in run("stream a.csv --label y", 1)
    run("stream clean.csv --label y --state s")
    assert f"Is {slip!r} a slip for" in run("stream a.csv --state s", 1)
    assert slip in summary(f"a.csv --label y --classes bug,idea,{slip}")["prevalence"]
    assert summary(f"a.csv --state s --new-class {slip}")["rows"] == 6000


def test_two_common_classes_may_look_alike():
    table(classes=("walking", "talking")).to_csv("a.csv", index=False)
    assert list(summary("a.csv --label y")["prevalence"]) == ["talking", "walking"]


@pytest.mark.parametrize(
    ("classes", "unseen", "options"),
    [(("0", "1"), "-1", "--classes 0,1"), (('["0"]', '["1"]'), "[]", "")],
)
def test_a_label_column_is_read_as_a_pools(classes, unseen, options):
    frame = table(classes=classes)
    frame.loc[::3, "y"] = unseen
    frame.to_csv("a.csv", index=False)
    if options:
        assert "may be a class or a missing label" in run("stream a.csv --label y", 1)
    found = summary(f"a.csv --label y {options}")
    assert list(found["prevalence"]) == ["0", "1"]
    assert found["pending"] > 50


class Pipe(io.BytesIO):
    def seekable(self):
        return False


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(
    ("last", "rows"), [("Total,{sum}", 4000), ("Total,7", 4001), ("Mean,7", 4001)]
)
def test_a_long_files_last_line_is_judged_as_a_short_ones(last, rows, pack, monkeypatch):
    monkeypatch.setattr("fewlabels.io.byte_scanning._BLOCK_BYTES", 5000)
    monkeypatch.setattr("fewlabels.io.delimited._BLOCK", 5000)
    frame = table(4000)[["y", "a"]]
    text = frame.to_csv(index=False) + last.format(sum=round(frame["a"].sum(), 3))
    Path("a").write_bytes(data := pack(text.encode()))
    assert len(read_table("a").frame) == sum(map(len, read_chunks("a"))) == rows
    assert summary("a --label y")["rows"] == rows
    assert "--keep-last, or --drop-last" in run("stream - --label y", 1, Pipe(data))
    assert summary("- --label y --drop-last", input=Pipe(data))["rows"] == 4000
