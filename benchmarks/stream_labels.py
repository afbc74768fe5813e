"""Labels that the stream learner needs to match river, Vowpal Wabbit and scikit-activeml.

    python benchmarks/stream_labels.py --data FOLDER

Each setting of each peer is tuned to buy a tenth of the labels. A label ratio is the labels that
it bought over those that we need for the same accuracy. A peer's ratio on a set is that of its
best setting there, picked in hindsight; ours runs with its defaults.
"""

import argparse
import json
import warnings
from pathlib import Path

import numpy as np
from stream_peers import Run, peer_runs, scored
from stream_sets import DRIFTING, OTHERS, PAPER, Split, load, split

from fewlabels.stream.engine import Engine
from fewlabels.stream.settings import Settings

RATE = 0.1
RATES = [0.0125, 0.018, 0.025, 0.035, 0.05, 0.07, RATE, 0.14, 0.2, 0.28, 0.4]
PEERS = ["river", "Vowpal Wabbit", "scikit-activeml"]
# Other ways to run our own learner, each with the step sizes that it may choose from in hindsight.
VARIANTS = {
    "default": ({}, [0.5]),
    "uniform rule": ({"rule": "uniform"}, [0.5]),
    "AdaGrad": ({"step": "adagrad"}, [0.5]),
    "uncertainty, Polyak": ({"rule": "uncertainty", "step": "polyak"}, [0.003, 0.01, 0.03, 0.1]),
    "uniform, constant": ({"rule": "uniform", "step": "constant"}, [0.01, 0.03, 0.1, 0.3, 1]),
}


def our_run(data: Split, settings: Settings) -> Run:
    engine = Engine(settings, data.X.shape[1])
    outcome = engine.run(data.X, data.y, trace=True)
    classes = np.array([*engine.classes, -1])
    held_out = classes[engine.final_scores(data.X_test).argmax(axis=1)]
    return scored(data, len(outcome.bought), classes[outcome.trace[:, 1].astype(int)], held_out)


def ours(splits: list[Split], **options) -> Run:
    runs = [our_run(data, Settings(seed=seed, **options)) for seed, data in enumerate(splits)]
    return Run(*np.mean(runs, axis=0))


def label_ratio(curve: list[Run], peer: Run, measure: str) -> float:
    """Interpolated along our running maximum, and held at the ends of `RATES`."""
    reached = np.maximum.accumulate([getattr(run, measure) for run in curve])
    reached += 1e-9 * np.arange(len(curve))
    needed = np.interp(getattr(peer, measure), reached, np.log([run.labels for run in curve]))
    return peer.labels / np.exp(needed)


def compare(splits: list[Split], peers: dict[str, Run]) -> dict[str, float]:
    curve = [ours(splits, rate=rate) for rate in RATES]
    best = max(peers.values(), key=lambda run: run.held_out)
    row = {"our labels": curve[RATES.index(RATE)].labels, "ours": curve[RATES.index(RATE)].held_out}
    row |= {"peer's labels": best.labels, "best peer": best.held_out}
    for peer in [*PEERS, ""]:
        runs = [run for name, run in peers.items() if name.startswith(peer)]
        ratios = [label_ratio(curve, run, "held_out") for run in runs]
        row[f"ratio: {peer or 'best'}"] = min(ratios, default=np.nan)
    row["ratio: best, running"] = min(label_ratio(curve, run, "running") for run in peers.values())
    return row


def main() -> None:
    import pandas as pd

    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True, help="holds streams/ and tables/")
    parser.add_argument("--sets", nargs="+", default=PAPER + DRIFTING + OTHERS)
    parser.add_argument("--peer-cache", type=Path, help="a JSON file that keeps the peers' runs")
    parser.add_argument("--draws", type=int, default=1, help="our runs on each shuffle")
    options = parser.parse_args()
    warnings.filterwarnings("ignore", "The number of unique classes")
    cache = options.peer_cache
    kept = json.loads(cache.read_text()) if cache and cache.exists() else {}
    ratios, variants = {}, {}
    for name in options.sets:
        rows = len(load(options.data, name)[1])
        seeds = 20 if rows < 1000 else 10 if rows < 2000 else 5
        splits = [split(options.data, name, seed) for seed in range(seeds)]
        if name not in kept:
            kept[name] = peer_runs(splits, RATE)
            if cache:
                cache.write_text(json.dumps(kept))
        peers = {key: Run(*run) for key, run in kept[name].items()}
        ratios[name] = compare(splits * options.draws, peers)
        variants[name] = {
            title: max(ours(splits, step_size=size, **settings).held_out for size in sizes)
            for title, (settings, sizes) in VARIANTS.items()
        }
    table = pd.DataFrame(ratios).T
    logs = np.log(table.filter(like="ratio"))
    for title, names in (
        ("paper and drift", PAPER + DRIFTING),
        ("others", OTHERS),
        ("all", table.index),
    ):
        table.loc[f"geometric mean, {title}"] = np.exp(logs[logs.index.isin(names)].mean())
    print(table.round(3).to_string(na_rep=""))
    print(f"\nAccuracy at a rate of {RATE}\n{pd.DataFrame(variants).T.round(3).to_string()}")


if __name__ == "__main__":
    main()
