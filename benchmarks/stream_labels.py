"""Labels that a stream needs to match the best of river, Vowpal Wabbit and scikit-activeml.

    python benchmarks/stream_labels.py --data FOLDER [--peers]

Each setting of each peer is tuned to buy a tenth of the labels, and the most accurate on a set is
picked in hindsight. That takes long, so without --peers their recorded results are used. A label
ratio is the labels that the peer bought over those that our defaults need for its accuracy.
"""

import argparse
import time
import warnings
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from result_files import publish, published
from stream_peers import Run, peer_runs, scored
from stream_sets import DRIFTING, OTHERS, PAPER, Split, load, split

from fewlabels.stream.live import new_stream
from fewlabels.stream.settings import MODELS, Settings

RATE = 0.1
RATES = [0.0125, 0.018, 0.025, 0.035, 0.05, 0.07, RATE, 0.14, 0.2, 0.28, 0.4]
SETS = PAPER + DRIFTING + OTHERS


def our_run(data: Split, settings: Settings) -> Run:
    engine = new_stream(settings, data.X.shape[1], sparse=False).engine
    outcome = engine.run(data.X, data.y, trace=True)
    engine.catch_up(len(outcome.bought))
    classes = np.array([*engine.classes, -1])
    held_out = classes[engine.final_scores(data.X_test).argmax(axis=1)]
    return scored(data, len(outcome.bought), classes[outcome.trace[:, 1].astype(int)], held_out)


def compare(splits: list[Split], model: str, labels: float, accuracy: float) -> dict[str, float]:
    """Bisect `RATES` for the two that straddle the peer, and interpolate; held at the ends."""

    @cache
    def ours(step: int) -> Run:
        settings = {"rate": RATES[step], "model": model}
        runs = [our_run(data, Settings(seed=seed, **settings)) for seed, data in enumerate(splits)]
        return Run(*np.mean(runs, axis=0))

    step, low, high, began = RATES.index(RATE), -1, len(RATES), time.process_time()
    usual = ours(step)
    speed = sum(len(data.y) for data in splits) / (time.process_time() - began)
    while high - low > 1:
        low, high = (low, step) if ours(step).held_out >= accuracy else (step, high)
        step = (low + high) // 2 if high < len(RATES) else low + 1
    ends = [ours(step) for step in (low, high) if 0 <= step < len(RATES)]
    needed = np.interp(accuracy, [e.held_out for e in ends], np.log([e.labels for e in ends]))
    figures = {"accuracy": usual.held_out, "ratio": labels / np.exp(needed)}
    figures["rows a second"] = round(speed, -2)
    return {f"{model}, {name}": figure for name, figure in figures.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True, help="holds streams/ and tables/")
    parser.add_argument("--peers", action="store_true", help="run the peers again")
    options = parser.parse_args()
    warnings.filterwarnings("ignore", "The number of unique classes")
    peers, table = published("streams-peers"), {}
    for name in SETS:
        rows = len(load(options.data, name)[1])
        seeds = 20 if rows < 1000 else 10 if rows < 2000 else 5
        splits = [split(options.data, name, seed) for seed in range(seeds)]
        if options.peers:
            best = max(peer_runs(splits, RATE).values(), key=lambda run: run.held_out)
            peers.loc[name] = round(best.labels), best.held_out
        table[name] = {f"peer's {what}": value for what, value in peers.loc[name].items()}
        for model in MODELS:
            table[name] |= compare(splits, model, *peers.loc[name])
        print(name, *(f"{value:.3f}" for value in table[name].values()), flush=True)
    table = pd.DataFrame(table).T
    table.loc["geometric mean"] = np.exp(np.log(table.filter(regex="ratio|second")).mean())
    if options.peers:
        publish("streams-peers", peers)
    publish("streams-labels", table)


if __name__ == "__main__":
    main()
