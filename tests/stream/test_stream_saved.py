"""States of format 2, as release 0.3.0 wrote them. The files in saved/ never change.

Each is what `stream --state --model` left of rows 0 to 599 of `rows()`, answered, and of rows 600
to 799, whose filled answers are beside it. The guesses are that release's for the next 200 rows.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

SAVED = Path(__file__).with_name("saved")


def rows(model):
    """Numbers with gaps, dates, a town that comes late and, for the linear model, words."""
    rng, count = np.random.RandomState(0), 1400  # This generator's draws are fixed for good.
    size, days = rng.normal(size=count).round(3), rng.randint(700, size=count)
    late = np.arange(count) >= 650
    town = np.where(late & (rng.rand(count) < 0.3), "Rye", rng.choice(["Ayr", "Ely"], count))
    frame = pd.DataFrame({"size": np.where(days % 20, size * 1e4, np.nan), "town": town})
    frame["day"] = np.datetime64("2020-01-01") + days.astype("timedelta64[D]")
    if model == "refitted":
        return frame, np.where(np.abs(size) > 0.5 + (town == "Ely") / 2, "yes", "no")
    words = rng.choice(["the", "parcel", "was", "late", "again", "for", "us", "today"], (count, 7))
    score = size + (town == "Ely") + 2 * (words == "late").any(axis=1)
    return frame.assign(note=list(map(" ".join, words))), np.where(score > 1.7, "yes", "no")


@pytest.mark.parametrize("model", ["linear", "refitted"])
def test_it_opens_whole_and_goes_on(model, run):
    frame, y = rows(model)
    shutil.copy(SAVED / f"{model}-2.state", "s")
    answers = SAVED / f"{model}-2-wanted.csv"
    then = json.loads((SAVED / f"{model}-2.json").read_text())

    def guesses(part):
        frame[part].to_csv("rows.csv", index=False)
        run("stream", "rows.csv", "--state", "s", "--all-rows", "-o", f"{part.start}.csv")
        return pd.read_csv(f"{part.start}.csv")["guess"].to_numpy()

    found = json.loads(run("stream", "--state", "s", "--json"))
    for name in "model", "rows", "wanted", "labeled", "pending", "columns":
        assert found[name] == then[name]
    assert found["prevalence"]["yes"]["value"] == pytest.approx(then["share of yes"])
    assert "".join(guess[0] for guess in guesses(slice(800, 1000))) == then["guesses"]
    assert f"Took {then['pending']} labels" in run("stream", "--state", "s", "--answers", answers)
    assert np.mean(guesses(slice(1000, None)) == y[1000:]) > 0.85
