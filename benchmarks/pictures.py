"""Labels saved on pictures against scikit-activeml, and the speed of embedding them.

    python benchmarks/pictures.py FOLDER [--rows 600] [--only labels speed]

FOLDER has NAME.csv.gz, with the columns `file` and `label`, and the pictures in NAME/.
Every learner has the same embeddings. The peer gets its best penalty for each strategy.
"""

import argparse
import os
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from curves import SEEDS, Protocol, averaged, geometric_mean, label_ratio, our_curve
from datasets import Split, split
from result_files import publish
from sklearn.linear_model import LogisticRegression

from fewlabels import Featurizer

SETS = ["cifar10", "clothing"]
PROTOCOL = Protocol(budget=90)
PENALTIES = [10, 100]
FEW_LABELS = ["TypiClust", "ProbCover", "MaxHerding", "DropQuery"]


def load(folder: Path, name: str, rows: int) -> tuple[list[Path], pd.Series]:
    table = pd.read_csv(folder / f"{name}.csv.gz", nrows=rows)
    return [folder / name / file for file in table["file"]], table["label"]


def peer_curve(parts: Split, name: str, penalty: float, seed: int) -> pd.DataFrame:
    from skactiveml import pool
    from skactiveml.classifier import SklearnClassifier

    X, test, classes = np.stack(parts.pool["e"]), np.stack(parts.test["e"]), np.unique(parts.pool_y)
    model = LogisticRegression(C=penalty, max_iter=1000)
    classifier = SklearnClassifier(model, classes=classes, random_state=seed)
    options = {"margin": {"method": "margin_sampling"}, "ProbCover": {"n_classes": len(classes)}}
    kind = pool.UncertaintySampling if name == "margin" else getattr(pool, name)
    strategy = kind(random_state=seed, **options.get(name, {}))
    given = {"clf": classifier, "fit_clf": False} if name in ("margin", "DropQuery") else {}
    y, points = np.full(len(X), np.nan), []
    classifier.fit(X, y)
    for done in range(PROTOCOL.batch, PROTOCOL.budget + 1, PROTOCOL.batch):
        rows = strategy.query(X, y, batch_size=PROTOCOL.batch, **given)
        y[rows] = parts.pool_y[rows]
        right = classifier.fit(X, y).predict(test) == parts.test_y
        points.append({"labels": done, "accuracy": right.mean()})
    return pd.DataFrame(points)


def labels(folder: Path, rows: int) -> pd.DataFrame:
    """Mean accuracy over the curve, and the label ratios."""
    table = {}
    for name in SETS:
        paths, truth = load(folder, name, rows)
        # As a column of vectors, the embeddings reach the model as the pictures' own would.
        frame = pd.DataFrame({"e": list(Featurizer().fit_transform(paths))})
        splits = list(enumerate(split(frame, truth, seed) for seed in range(SEEDS)))
        peers = {}
        for strategy in ["margin", *FEW_LABELS]:
            with warnings.catch_warnings(action="ignore"):
                curves = [[peer_curve(p, strategy, C, s) for s, p in splits] for C in PENALTIES]
            peers[strategy] = max((averaged(c).accuracy for c in curves), key=pd.Series.mean)
        best = max(FEW_LABELS, key=lambda strategy: peers[strategy].mean())
        table[name] = {f"mean, {key}": curve.mean() for key, curve in peers.items()}
        for note, audit in [("", 0), (" with the audit", 0.2)]:
            ours = averaged([our_curve(p, s, PROTOCOL, audit=audit) for s, p in splits]).accuracy
            table[name] |= {
                f"mean, ours{note}": ours.mean(),
                f"ratio to margin{note}": label_ratio(ours, peers["margin"]),
                f"ratio to the best for few labels{note}": label_ratio(ours, peers[best]),
            }
    ratios = pd.DataFrame(table).T.filter(like="ratio")
    return pd.DataFrame(table | {"all": ratios.apply(geometric_mean).to_dict()}).T


def speed(folder: Path, rows: int) -> pd.DataFrame:
    """Pictures a CPU second, against a plain loop over batches of 32. Both are loaded already."""
    import torch
    from PIL import Image
    from transformers import AutoModel, BitImageProcessorPil

    from fewlabels.features.encoders.pretrained import hub

    os.environ["FEWLABELS_CACHE"] = "off"
    paths, files = load(folder, SETS[1], 32)[0], hub.model_folder(hub.PICTURES)
    model, prepare = AutoModel.from_pretrained(files), BitImageProcessorPil.from_pretrained(files)

    @torch.inference_mode()
    def plain(paths: list[Path]) -> None:
        model(**prepare([Image.open(path) for path in paths], return_tensors="pt"))

    rates = {}
    for name, run in {"ours": Featurizer().fit, "plain loop": plain}.items():
        run(paths[:2])
        start = time.process_time()
        run(paths)
        rates[name] = len(paths) / (time.process_time() - start)
    return pd.DataFrame({SETS[1]: rates | {"ratio": rates["ours"] / rates["plain loop"]}}).T


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int, default=600)
    parser.add_argument("--only", nargs="+", default=["labels", "speed"])
    given = parser.parse_args()
    for part in (labels, speed):
        if part.__name__ in given.only:
            publish(f"pictures-{part.__name__}", part(given.folder, given.rows))
