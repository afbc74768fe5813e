"""People's labels until the goal `right` is met, against PAC labelling; and whether it holds.

    python benchmarks/goal_right.py --data FOLDER [--only guessed unguessed misses rounds]

The peer's counts are cached in benchmarks/.cache; ours are always computed.
"""

import argparse
import time

import numpy as np
import pandas as pd
from curves import cached, peer_features, peer_model
from datasets import Split, load
from pac import batch_size, margin_sampling, pac_labels
from result_files import RESULTS

from fewlabels import Learner
from fewlabels._progress import quiet

TARGETS = 0.95, 0.9
GUESSED = ["misinfo", "stance", "imagenet_v2", "tweet_sentiment"]
TABLE_MODELS, TEXT_MODELS = ["SVM", "forest", "XGBoost"], ["logistic, C=10", "logistic, C=100"]
UNGUESSED = dict.fromkeys(["spambase", "satimage", "letter"], TABLE_MODELS)
UNGUESSED |= dict.fromkeys(["ag_news", "banking77"], TEXT_MODELS)
LARGE, FINISHES = 7_000, 1_000
STOPS = 300, 1_000, 3_000


def finish(learner: Learner, truth: np.ndarray, target: float, size=batch_size) -> dict:
    """Label what is asked until the goal is met, noting each forecast from 100 labels on."""
    forecasts = {}
    learner.set_goal(right=target)
    while not (goal := learner.goal).met:
        if (done := len(learner.labels)) >= 100:
            forecasts[done] = goal.labels_left
        rows = learner.ask(size(done))
        learner.tell(rows, truth[rows])
    told, export = learner.labels, learner.machine_labels().labels
    export[list(told)] = list(told.values())
    factors = np.array([left / (len(told) - done) for done, left in forecasts.items()])
    near = np.abs(np.log(factors)) <= np.log(1.5)
    return {
        "ours": len(told),
        "right": np.mean(export == truth),
        "first forecast within 1.5": float(near[0]) if len(near) else np.nan,
        "forecasts within 1.5": near.mean() if len(near) else np.nan,
    }


def compared(name: str, rows, truth, peer: dict[float, float], seeds: int, **guesses) -> list[dict]:
    lines = []
    for target in TARGETS:
        for seed in range(seeds if len(truth) < LARGE else 1):
            run = finish(Learner(rows, seed=seed, **guesses), truth, target)
            lines.append({"set": name, "rows": len(truth), "target": target, "seed": seed})
            lines[-1] |= {"peer": peer[target], **run, "ratio": peer[target] / run["ours"]}
            print(lines[-1], flush=True)
    return lines


def guessed(folder: str, seeds: int, sets: list[str]) -> pd.DataFrame:
    """From a machine's guesses."""
    lines = []
    for name in sets or GUESSED:
        rows, truth = load(f"guessed/{name}", folder)
        guesses, sure = rows.pop("guess"), rows.get("guess_confidence")
        ranking = np.ones(len(truth)) if sure is None else sure.to_numpy()
        peer = {t: pac_labels(ranking, (guesses != truth).to_numpy(), 1 - t) for t in TARGETS}
        rows = rows[["text"]] if "text" in rows else np.zeros((len(truth), 1))
        lines += compared(name, rows, truth, peer, seeds, guesses=guesses, guess_confidence=sure)
    return pd.DataFrame(lines)


def peer_without_guesses(name: str, folder: str) -> dict[float, float]:
    """Margin sampling and then PAC labelling, with the model and the stop that turn out best."""

    def totals(model: str) -> list[list[float]]:
        rows, truth = load(name, folder)
        codes = np.unique(truth, return_inverse=True)[1]
        kind = "embeddings" if "text" in rows else "columns"
        X = peer_features(Split(rows, codes, rows[:1], codes[:1]), kind)[0]
        stages = margin_sampling(X, codes, peer_model(model, 0), STOPS, 0)
        # The allowance is over all rows, so the rest may hold the whole of it.
        return [
            [stop + pac_labels(*rest, (1 - t) * len(X) / (len(X) - stop)) for t in TARGETS]
            for stop, rest in zip(STOPS, stages, strict=True)
        ]

    found = [cached(("pac", name, model), lambda m=model: totals(m)) for model in UNGUESSED[name]]
    return dict(zip(TARGETS, np.min(found, axis=(0, 1)), strict=True))


def unguessed(folder: str, seeds: int, sets: list[str]) -> pd.DataFrame:
    """From nothing."""
    lines = []
    for name in sets or UNGUESSED:
        lines += compared(name, *load(name, folder), peer_without_guesses(name, folder), seeds)
    return pd.DataFrame(lines)


def misses(folder: str, seeds: int, sets: list[str]) -> pd.DataFrame:
    """1,000 finishes on made-up guesses, whose confidence is true, useless or misleading."""
    lines = []
    for run in range(FINISHES):
        rng, kind = np.random.default_rng(run), ["true", "useless", "misleading", "hidden"][run % 4]
        count, target = int(rng.integers(400, 1_000)), float(rng.choice(TARGETS))
        chance = rng.beta(0.6, rng.uniform(2, 8), count) / 2
        sure = {"useless": 1 - rng.permutation(chance), "misleading": 0.5 + chance}.get(
            kind, 1 - chance
        )
        # Hidden errors lie among the surest rows alone, and are just too many.
        if kind == "hidden":
            chance = (chance < np.median(chance)) * 2.4 * (1 - target)
        truth = rng.integers(2, size=count)
        guesses = truth ^ (rng.random(count) < chance)
        learner = Learner(np.zeros((count, 1)), guesses=guesses, guess_confidence=sure, seed=run)
        found = finish(learner, truth, target, size=lambda done: 60)
        lines.append({"confidence": kind, "missed": found["right"] < target - 1e-9})
    table = pd.DataFrame(lines).groupby("confidence").missed.agg(finishes="size", missed="sum")
    return table.reset_index()


def rounds(folder: str, seeds: int, sets: list[str]) -> pd.DataFrame:
    """CPU seconds for a round of 20 under the goal, and for a plain one, from 100 labels on."""
    lines = []
    for count in (5_000, 1_000_000):
        rng = np.random.default_rng(0)
        X = rng.standard_normal((count, 20), np.float32)
        truth = (X[:, :3].prod(axis=1) + X[:, 3] + 0.3 * rng.standard_normal(count) > 0).astype(int)
        seconds = {}
        for arm in ("plain", "goal"):
            learner, times = Learner(X), []
            if arm == "goal":
                learner.set_goal(right=0.95)
            for _ in range(20):
                start = time.process_time()
                rows = learner.ask(20)
                learner.tell(rows, truth[rows])
                times.append(time.process_time() - start)
            seconds[arm] = np.mean(times[5:])
        lines.append({"rows": count, **seconds, "ratio": seconds["goal"] / seconds["plain"]})
    return pd.DataFrame(lines)


def main() -> None:
    parts = {part.__name__: part for part in (guessed, unguessed, misses, rounds)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--sets", nargs="+", default=[], help="Some sets only; nothing is written.")
    parser.add_argument("--seeds", type=int, default=2, help=f"For sets under {LARGE:,} rows.")
    given = parser.parse_args()
    for name in given.only:
        with quiet():
            table = parts[name](given.data, given.seeds, given.sets)
        print(f"\n{parts[name].__doc__}\n{table.round(3).to_string(index=False)}")
        if "set" in table:
            means = table.groupby(["set", "target"])[["peer", "ours"]].mean()
            ratios = means.peer / means.ours
            print(f"Geometric mean {np.exp(np.log(ratios).mean()):.2f}, least {ratios.min():.2f}")
            print(table.filter(like="forecast").mean().round(2).to_string())
        if not given.sets:
            table.round(4).to_csv(RESULTS / f"goal-right-{name}.csv", index=False)


if __name__ == "__main__":
    main()
