"""`fewlabels simulate` and `fewlabels reproduce`."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.datasets import dump_svmlight_file, load_iris, make_blobs

from fewlabels.cli import main
from fewlabels.experiments import pool_paper

QUICK = "--label kind --model logistic --strategy margin --trials 2 --budget 20 -j 1"


@pytest.fixture(autouse=True)
def flowers(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    iris = load_iris(as_frame=True)
    frame = iris.data.assign(kind=iris.target_names[iris.target])
    frame.to_csv("iris.csv", index=False)
    return frame


def run(command):
    return CliRunner().invoke(main, command.split(), catch_exceptions=False)


def table(result):
    return [line for line in result.output.splitlines() if line.startswith("|")]


def test_simulate_writes_its_results_and_never_replaces_them_unasked(tmp_path):
    first = run(f"simulate iris.csv {QUICK} -o out")
    summary = pd.read_csv("out/summary.csv")
    assert summary["strategy"].tolist() == ["random", "margin"]
    assert f"{summary['accuracy'][1]:.3f}" in table(first)[3]
    assert (tmp_path / "out/curves.png").read_bytes().startswith(b"\x89PNG")
    again = run(f"simulate iris.csv {QUICK} -o out")
    assert again.exit_code == 1
    assert "--force" in again.output


def test_simulate_reads_a_file_as_people_save_it(flowers):
    messy = pd.concat([flowers, flowers[:3].assign(kind="")]).assign(note="x")
    messy.iloc[1:9, 4] = " SETOSA"
    messy.to_csv("messy.csv", sep=";", decimal=",", index=False)
    result = run(f"simulate messy.csv {QUICK} --ignore Note")
    assert "Left out 3 rows with no 'kind'" in result.output
    assert table(result) == table(run(f"simulate iris.csv {QUICK}")) != []


def test_simulate_reads_columns_and_classes_as_told(flowers):
    notes = flowers["kind"].map("seems to be a {} to me".format)
    frame = pd.DataFrame({"Note": notes, "kind": flowers["kind"].replace("setosa", "NA")})
    frame.to_csv("notes.csv", index=False)
    command = f"simulate notes.csv {QUICK} --kind note=text --embedding tfidf"
    assert "'NA' may be a class" in run(command).output
    assert "Left out" not in run(f"{command} --classes NA -o out").output
    assert pd.read_csv("out/summary.csv")["final_accuracy"].tolist() == [1, 1]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("simulate iris.csv --label class", "Unknown column 'class'. Choose from"),
        ("simulate iris.csv --label kind --strategy margin,best", "Unknown strategy 'best'"),
        ("simulate iris.csv --label kind --batch-size 5,x", "'x' is not a valid integer"),
        ("reproduce pool --data .", "has none of ex8a-svmstyle.txt"),
        ("reproduce pool --data . --sets iris", "Unknown set 'iris'"),
        ("reproduce stream --data . --sets splice", "no splice.csv"),
    ],
)
def test_mistakes_get_a_message(command, message):
    result = run(command)
    assert result.exit_code != 0
    assert message in result.output


def test_reproduce_runs_every_arm_on_the_authors_file_format(tmp_path):
    dump_svmlight_file(*make_blobs(80, cluster_std=2, random_state=0), "vehicle-svmstyle.txt")
    result = run("reproduce pool --data . --sets vehicle --trials 2 --slow-trials 1 --tried 3 -j 1")
    areas = pd.read_csv("reproduce-pool/aubc.csv")
    counts = areas.groupby("strategy", sort=False)["trial"].count()
    assert counts.index.tolist() == pool_paper.ARMS
    assert counts[["random", "expected-error+zhan"]].tolist() == [2, 1]
    assert f"{areas[areas['strategy'] == 'upal']['accuracy'].mean():.3f} (0.686)" in result.output
    assert set(pd.read_csv("reproduce-pool/curves.csv")["labels"]) == {20, 30, 32}
    assert (tmp_path / "reproduce-pool/figure-2.png").exists()


def test_published_figures_are_shown_only_beside_comparable_ones(tmp_path):
    dump_svmlight_file(*make_blobs(80, random_state=0), "ex8a-svmstyle.txt")
    protocol = pool_paper.Protocol(trials=1, budget=5)
    found = pool_paper.reproduce(tmp_path, protocol, sets=["ex8a"], arms=["random"])
    assert "(" not in found.areas().loc["random", "ex8a"]


@pytest.fixture
def two_classes(flowers):
    """One small table, under a name of each paper's."""
    frame = flowers[50:].rename(columns={"kind": "label"})
    for name in "parkinsons.csv", "ex8a.csv":
        frame.to_csv(name, index=False)


def test_reproduce_stream_matches_the_rates_and_draws_the_figures(tmp_path, two_classes):
    run("reproduce stream --data . --sets parkinsons --quick -j 1 -o out")
    rates = pd.read_csv("out/runs.csv")["rate"]
    assert len(rates) == 10
    assert np.ptp(rates) < 0.2
    assert len(list((tmp_path / "out").glob("*.png"))) == 3


@pytest.mark.parametrize(
    "command",
    [
        f"simulate iris.csv {QUICK.removesuffix(' -j 1')}",
        "reproduce pool --data . --sets ex8a --arms random,upal --trials 2",
        "reproduce stream --data . --sets parkinsons --trials 2",
    ],
)
def test_a_cluster_gives_the_curves_of_one_process(command, tmp_path, two_classes, loopback):
    run(f"{command} -o here -j 1")
    run(f"{command} -o there --dask {loopback.scheduler_address}")
    assert sum(worker.state.executed_count for worker in loopback.workers.values()) >= 2
    here, there = ((tmp_path / name / "curves.csv").read_text() for name in ("here", "there"))
    assert here == there
