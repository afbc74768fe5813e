"""A row is its position and its id, whatever index pandas gave it on the way."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fewlabels import Project


def table(rng, start, count):
    """Rows whose id and class can be told from their cells, shuffled and filtered."""
    numbers = np.arange(start, start + 2 * count)
    x = np.sin(numbers).round(5)
    frame = pd.DataFrame({"key": [f"k{n}" for n in numbers], "x": x, "n": numbers % 7})
    frame["seen"] = np.where(numbers % 3, None, np.where(x > 0, "up", "down"))
    return frame.sample(count, random_state=rng.integers(2**31))


INDEXES = {
    "shuffled": lambda frame: frame,
    "ascending with gaps": lambda frame: frame.set_axis(np.sort(frame.index)),
    "a range from 5": lambda frame: frame.set_axis(range(5, 5 + 2 * len(frame), 2)),
    "repeated": lambda frame: frame.set_axis(frame.index % 4),
    "texts": lambda frame: frame.set_axis(frame.index.map("r{}".format)),
    "the ids": lambda frame: frame.set_index("key"),
    "two levels": lambda frame: frame.set_index("key", append=True),
}


def job(run, name, seed, index, form):
    """Run every command that reads rows, and give all that they wrote."""
    rng, here = np.random.default_rng(seed), Path(name)
    here.mkdir()
    path = here / "p.fl"

    def saved(frame, stem, folder=False):
        file = here / stem / "rows.parquet"
        file.parent.mkdir()
        index(frame).to_parquet(file)
        return file.parent if folder else file

    first, more, new = table(rng, 0, 60), table(rng, 200, 20), table(rng, 400, 15)
    if form == "frame":
        with Project.create(path, index(first), id="key", label="seen", strategy="random") as made:
            made.append(index(more))
            made.export_predictions(index(new), here / "early.csv")
    else:
        data = saved(first, "first", form == "folder")
        run("init", path, data, "--id", "key", "--label", "seen", "--strategy", "random")
        if form == "file":
            run("append", path, saved(more, "more"))
    run("next", path, "-n", 10, "-o", here / "batch.parquet")
    batch = pd.read_parquet(here / "batch.parquet").sample(8, random_state=seed)
    batch = batch.assign(label=np.where(batch["x"] > 0, "up", "down"))
    run("add", path, saved(batch, "filled"))
    run("withdraw", path, "--from", saved(first[:3], "gone"))
    run("export", path, "-o", here / "export.csv")
    run("predict", path, saved(new, "new", form == "folder"), "-o", here / "predicted.csv")
    return {file.name: pd.read_csv(file) for file in here.glob("*.csv")}


@pytest.mark.parametrize("form", ["file", "folder", "frame"])
def test_no_index_changes_any_output(run, form):
    seed = len(form)
    plain = job(run, "plain", seed, lambda frame: frame.reset_index(drop=True), form)
    out = plain["export.csv"]
    assert out["row_id"].equals(out["key"])
    assert np.allclose(np.sin(out["key"].str[1:].astype(int)), out["x"], atol=1e-5)
    told = out[out["source"] == "person"]
    assert (
        len(told) > 20 and told["label"].tolist() == np.where(told["x"] > 0, "up", "down").tolist()
    )
    for name, index in INDEXES.items():
        found = job(run, name, seed, index, form)
        for file, expected in plain.items():
            pd.testing.assert_frame_equal(found[file], expected, check_like=True, obj=name)
