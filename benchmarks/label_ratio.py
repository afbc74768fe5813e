"""How many labels the defaults save against scikit-activeml, and how they hold up.

    python benchmarks/label_ratio.py --data FOLDER [--only tables text ...]

Each part writes docs/benchmarks/results/labels-PART.csv. The peer's curves are cached in
benchmarks/.cache; ours are always computed. `--same-peers` runs only the peer's model that the
part's file names as the best, which takes a quarter of the time.
"""

import argparse
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from ablation import ablation
from curves import (
    DIVERSE,
    PEER_MODELS,
    SEEDS,
    Protocol,
    averaged,
    best_peer,
    cut,
    geometric_mean,
    label_ratio,
    our_curve,
    peer_curve,
    peer_curves,
)
from datasets import FURTHER, RARE, TABLES, TEXTS, UNSEEN, UNSEEN_TEXT, load, split
from model_checks import confidence, many_labels, mistakes, speed
from result_files import publish, published

from fewlabels.experiments import pool_paper

USUAL = Protocol()
# The default penalty is heavy for vectors of length one.
LOGISTIC = ["logistic", "logistic, C=10", "logistic, C=100"]
# Forests and boosting are too slow for 3,000 embeddings of 77 classes.
TEXT_MODELS = [*LOGISTIC, "SVM"]
PAPERS_BEST = [0.849, 0.949, 0.979, 0.968, 0.815, 0.795, 0.768, 0.692]


SHIPPED_AUDIT = "auto"
best_models: dict[str, str] = {}
"""For each set, the only model that the peer tries; see `--same-peers`."""


@cache
def ours(
    name: str, folder: str, protocol: Protocol = USUAL, seeds: int = SEEDS, audit: float | str = 0
) -> pd.DataFrame:
    """The defaults' mean curve."""
    splits = enumerate(cut(name, folder, seed, protocol) for seed in range(seeds))
    return averaged([our_curve(parts, seed, protocol, audit=audit) for seed, parts in splits])


def peer_of(name: str, folder: str, protocol: Protocol = USUAL, seeds: int = SEEDS):
    """The peer's best model and its accuracies. On texts it has our embeddings."""
    is_text = name in (*TEXTS, UNSEEN_TEXT)
    models, features = (TEXT_MODELS, "embeddings") if is_text else (PEER_MODELS, "columns")
    models = [best_models[name]] if name in best_models else models
    return best_peer(name, folder, protocol, seeds, models, features)


def against_best(names, folder: str, protocol=USUAL, seeds: int = SEEDS, *, audits=(0,)):
    table = {}
    for name in names:
        model, peer = peer_of(name, folder, protocol, seeds)
        row = {"best peer model": model, "peer's mean": peer.mean(), "peer's last": peer.iloc[-1]}
        for audit in audits:
            curve, suffix = ours(name, folder, protocol, seeds, audit).accuracy, f", audit={audit}"
            row["our mean" + suffix], row["our last" + suffix] = curve.mean(), curve.iloc[-1]
            row["label ratio" + suffix] = label_ratio(curve, peer)
        table[name] = row
    ratios = pd.DataFrame(table).T.filter(like="label ratio").astype(float)
    return pd.DataFrame(table | {"all": ratios.apply(geometric_mean).to_dict()}).T


def tables(folder: str) -> pd.DataFrame:
    """The twelve tables."""
    return against_best(TABLES, folder, audits=[SHIPPED_AUDIT, 0])


def further(folder: str) -> pd.DataFrame:
    """Twelve more tables, mostly small or noisy."""
    return against_best(FURTHER, folder)


def unseen(folder: str) -> pd.DataFrame:
    """Tables that played no part in designing the model."""
    return against_best(UNSEEN, folder, audits=[SHIPPED_AUDIT])


def peer_on_texts(name: str, folder: str) -> tuple[str, dict[str, pd.Series]]:
    """The peer's best model, and its accuracies with margin sampling and with the best of the
    `DIVERSE` strategies. Those are slow, so that one is chosen on the first seed."""
    model, margin = peer_of(name, folder)

    def curve(strategy: str, seeds: int) -> pd.Series:
        runs = [
            peer_curve(name, folder, s, USUAL, model, "embeddings", strategy) for s in range(seeds)
        ]
        return averaged(runs).accuracy

    best = max(DIVERSE, key=lambda strategy: curve(strategy, 1).mean())
    return model, {"margin": margin, best: curve(best, SEEDS)}


def text(folder: str) -> pd.DataFrame:
    """Texts, against the strategy that leaves us the lowest ratio as shipped.

    The calibration error is at the last label.
    """
    table = {}
    for name in [*TEXTS, UNSEEN_TEXT]:
        model, peers = peer_on_texts(name, folder)
        shipped = ours(name, folder, USUAL, SEEDS, SHIPPED_AUDIT).accuracy
        strategy, peer = min(peers.items(), key=lambda item: label_ratio(shipped, item[1]))
        row = {"best peer model": model, "best strategy": strategy}
        row |= {"peer's mean": peer.mean(), "peer's last": peer.iloc[-1]}
        for audit in (SHIPPED_AUDIT, 0):
            curve = ours(name, folder, USUAL, SEEDS, audit)
            found = {
                "our mean": curve.accuracy.mean(),
                "our last": curve.accuracy.iloc[-1],
                "label ratio": label_ratio(curve.accuracy, peer),
                "label ratio to margin": label_ratio(curve.accuracy, peers["margin"]),
                "calibration error": curve.calibration_error.iloc[-1],
            }
            row |= {f"{what}, audit={audit}": value for what, value in found.items()}
        table[name] = row
    ratios = pd.DataFrame(table).T.loc[TEXTS].filter(like="label ratio").astype(float)
    return pd.DataFrame(table | {"all design sets": ratios.apply(geometric_mean).to_dict()}).T


def noise(folder: str) -> pd.DataFrame:
    """The twelve tables with 10% of labels wrong."""
    return against_best(TABLES, folder, Protocol(wrong=0.1))


def long(folder: str) -> pd.DataFrame:
    """3,000 labels in batches of 100 from a pool of 6,000, one seed."""
    protocol = Protocol(budget=3000, batch=100, most_pool=6000)
    return against_best(["letter", "banking77", "adult"], folder, protocol, 1)


def mixed(folder: str) -> pd.DataFrame:
    """Mean accuracy on the columns of adult, alone and beside texts of ag_news; two seeds."""
    rng = np.random.default_rng(0)
    people, income = (part[:4500] for part in load("adult", folder))
    news, topic = load("ag_news", folder)
    about = [rng.choice(np.flatnonzero(topic == name), 4500) for name in ["Business", "Sci/Tech"]]
    texts = {
        "no text": news.iloc[:4500, :0],
        "a useless text": news.iloc[rng.permutation(len(news))[:4500]],
        "a telling text": news.iloc[np.where(income == ">50K", *about)],
    }
    table = {}
    for case, rows in texts.items():
        frame = people.join(rows.reset_index(drop=True))
        curves = [our_curve(split(frame, income, s), s, USUAL).accuracy for s in (0, 1)]
        table[case] = {"mean accuracy": np.mean(curves)}
    return pd.DataFrame(table).T


def rare(folder: str) -> pd.DataFrame:
    """Macro-F1 with a rare class. The peer's model is the best for each number of labels."""
    table = {}
    for name, features in zip(RARE, ["columns", "embeddings"], strict=True):
        peers = peer_curves(name, folder, USUAL, SEEDS, PEER_MODELS, features)
        scores = pd.DataFrame({model: curve.macro_f1 for model, curve in peers.items()})
        for labels in (100, 200, 300):
            table[f"{name}, {labels} labels"] = {
                "best peer model": scores.loc[labels].idxmax(),
                "peer": scores.loc[labels].max(),
                "ours": ours(name, folder, USUAL, SEEDS).macro_f1[labels],
            }
    return pd.DataFrame(table).T


def paper(folder: str) -> pd.DataFrame:
    """Area under the accuracy curve by the pool paper's protocol, three trials."""
    protocol = pool_paper.Protocol(trials=3)
    found = pool_paper.reproduce(Path(folder), protocol, arms=["our-defaults"], jobs=1)
    areas = {name: run.aubc()["accuracy"] for name, run in found.simulations.items()}
    table = pd.DataFrame(areas).agg(["mean", "std"]).T
    return table.set_axis(["ours", "deviation"], axis=1).assign(**{"best of Table 1": PAPERS_BEST})


PARTS = [tables, further, unseen, text, mixed, rare, paper, noise, mistakes, confidence]
PARTS += [long, many_labels, speed, ablation]


def main() -> None:
    parts = {part.__name__: part for part in PARTS}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", required=True, metavar="FOLDER")
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--same-peers", action="store_true")
    options = parser.parse_args()
    for name in options.only:
        if options.same_peers:
            best_models.update(published(f"labels-{name}").get("best peer model", {}))
        publish(f"labels-{name}", parts[name](options.data))


if __name__ == "__main__":
    main()
