"""Labels saved on pictures against scikit-activeml, and the speed of embedding them.

    python benchmarks/pictures.py FOLDER [--rows 1500] [--only labels speed]

FOLDER has NAME.csv.gz, with the columns `file` and `label`, and the pictures in NAME/.
Every learner has the same embeddings. Each of the peer's strategies gets its best settings.
"""

import argparse
import os
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from curves import Protocol, averaged, cached, geometric_mean, label_ratio, our_curve
from datasets import Split, split
from result_files import publish
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import euclidean_distances

from fewlabels import Featurizer
from fewlabels.experiments.metrics import calibration_error

SETS = ["clothing", "cifar10"]
SEEDS, PROTOCOL = 5, Protocol()
BUDGETS = [100, PROTOCOL.budget]
PENALTIES = [10, 100]
FEW_LABELS = ["TypiClust", "ProbCover", "MaxHerding", "UHerding", "DropQuery"]


def load(folder: Path, name: str, rows: int) -> tuple[list[Path], pd.Series]:
    table = pd.read_csv(folder / f"{name}.csv.gz", nrows=rows)
    return [folder / name / file for file in table["file"]], table["label"]


def uncertainty_herding(X: np.ndarray, y: np.ndarray, *, clf, batch_size: int) -> list[int]:
    """UHerding (Bae, Oliveira and Sutherland, 2025), which scikit-activeml 1.0.1 lacks.

    Kernel coverage is weighted by one less the margin. The kernel's radius is the least distance
    between labelled rows, and the temperature is the best calibrated on a held-out third of them.
    """
    known, squares = np.flatnonzero(~np.isnan(y)), euclidean_distances(X, squared=True)
    unsure, radius = np.ones(len(X)), 1.0
    held, kept = known[::3], np.delete(known, np.s_[::3])
    if len(np.unique(y[kept])) > 1:
        model = LogisticRegression(**clf.estimator.get_params()).fit(X[kept], y[kept])
        logits, right = model.predict_log_proba(X[held]), model.predict(X[held]) == y[held]
        sharpness = min(
            np.geomspace(0.1, 10, 21),
            key=lambda s: calibration_error(softmax(s * logits, axis=1).max(axis=1), right),
        )
        top = np.sort(softmax(sharpness * np.log(clf.predict_proba(X) + 1e-12), axis=1), axis=1)
        unsure = 1 - top[:, -1] + top[:, -2]
        radius = squares[np.ix_(known, known)][np.triu_indices(len(known), 1)].min() + 1e-6
    kernel, picks = np.exp(-squares / radius), []
    covered = kernel[known].max(axis=0, initial=0)
    for _ in range(batch_size):
        gain = np.maximum(kernel - covered, 0) @ unsure
        gain[[*known, *picks]] = -1
        picks.append(int(gain.argmax()))
        covered = np.maximum(covered, kernel[picks[-1]])
    return picks


def queries(name: str, classes: int, seed: int) -> list[Callable]:
    """A strategy at each of its settings. Those that need a classifier take it as `clf`."""
    from skactiveml import pool

    if name == "UHerding":
        return [uncertainty_herding]
    settings = {
        "margin": [{"method": "margin_sampling"}],
        "TypiClust": [{"k": 5}, {"k": 20}],
        "ProbCover": [{"n_classes": classes}, {"deltas": [0.75]}],
        "MaxHerding": [{}, {"metric_dict": {"gamma": 1}}],
        "DropQuery": [{}],
    }
    kind = getattr(pool, "UncertaintySampling" if name == "margin" else name)
    return [kind(random_state=seed, **options).query for options in settings[name]]


def peer_curves(parts: Split, name: str, seed: int) -> list[list[float]]:
    """The accuracy after each batch, for each setting of the strategy and each penalty."""
    from skactiveml.classifier import SklearnClassifier

    X, test, classes = np.stack(parts.pool["e"]), np.stack(parts.test["e"]), np.unique(parts.pool_y)
    steered, curves = name in ("margin", "UHerding", "DropQuery"), []
    for query in queries(name, len(classes), seed):
        batches: list = []
        for penalty in PENALTIES:
            model = LogisticRegression(C=penalty, max_iter=1000)
            y, curve = np.full(len(X), np.nan), []
            classifier = SklearnClassifier(model, classes=classes, random_state=seed).fit(X, y)
            given = {"clf": classifier} | ({} if name == "UHerding" else {"fit_clf": False})
            batches = [] if steered else batches
            for turn in range(PROTOCOL.budget // PROTOCOL.batch):
                if turn == len(batches):
                    batches.append(
                        query(X, y, batch_size=PROTOCOL.batch, **given if steered else {})
                    )
                y[batches[turn]] = parts.pool_y[batches[turn]]
                curve.append(float(np.mean(classifier.fit(X, y).predict(test) == parts.test_y)))
            curves.append(curve)
    return curves


def compare(name: str, vectors: np.ndarray, truth: pd.Series) -> dict[str, dict[str, object]]:
    """Mean accuracies and label ratios for each budget. The smaller is the start of the larger."""
    # As a column of vectors, the embeddings reach the model as the pictures' own would.
    splits = [split(pd.DataFrame({"e": list(vectors)}), truth, seed) for seed in range(SEEDS)]
    ours = {
        audit: averaged([our_curve(p, s, PROTOCOL, audit=audit) for s, p in enumerate(splits)])
        for audit in ("auto", 0)
    }
    tried, table = {}, {}
    for strategy in ["margin", *FEW_LABELS]:
        runs = [
            cached((name, len(truth), strategy, seed), partial(peer_curves, parts, strategy, seed))
            for seed, parts in enumerate(splits)
        ]
        tried[strategy] = pd.DataFrame(np.mean(runs, axis=0).T, ours[0].index)
    for budget in BUDGETS:
        peers = {key: c.loc[:budget, c.loc[:budget].mean().idxmax()] for key, c in tried.items()}
        best = max(FEW_LABELS, key=lambda strategy: peers[strategy].mean())
        row = {"best": best} | {f"mean, {key}": curve.mean() for key, curve in peers.items()}
        for audit, curves in ours.items():
            curve = curves.accuracy.loc[:budget]
            row[f"mean, ours, audit={audit}"] = curve.mean()
            row[f"ratio to margin, audit={audit}"] = label_ratio(curve, peers["margin"])
            row[f"ratio to the best, audit={audit}"] = label_ratio(curve, peers[best])
        table[f"{name}, {budget} labels"] = row
    return table


def labels(folder: Path, rows: int) -> pd.DataFrame:
    """Each set's comparison, and the ratios' geometric means."""
    table = {}
    for name in SETS:
        paths, truth = load(folder, name, rows)
        table |= compare(name, Featurizer().fit_transform(paths), truth)
    ratios = pd.DataFrame(table).T.filter(like="ratio").astype(float)
    for budget in BUDGETS:
        part = ratios.filter(like=f"{budget} labels", axis=0)
        table[f"all, {budget} labels"] = part.apply(geometric_mean).to_dict()
    return pd.DataFrame(table).T


def speed(folder: Path, rows: int) -> pd.DataFrame:
    """Pictures a CPU second, against a plain loop over batches of 32. Both are loaded already."""
    import torch
    from PIL import Image
    from transformers import AutoModel, BitImageProcessorPil

    from fewlabels.features.encoders.pretrained import hub

    os.environ["FEWLABELS_CACHE"] = "off"
    paths, files = load(folder, SETS[0], 32)[0], hub.model_folder(hub.PICTURES)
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
    return pd.DataFrame({SETS[0]: rates | {"ratio": rates["ours"] / rates["plain loop"]}}).T


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int, default=1500)
    parser.add_argument("--only", nargs="+", default=["labels", "speed"])
    given = parser.parse_args()
    for part in (labels, speed):
        if part.__name__ in given.only:
            publish(f"pictures-{part.__name__}", part(given.folder, given.rows))
