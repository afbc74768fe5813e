"""What the default text encoder gains over plainer ones, and how fast it is.

    python benchmarks/texts.py FOLDER [--only layers language speed]

Accuracies are of the default model on labels drawn at random, so only the features differ.
`speed` needs sentence-transformers.
"""

import argparse
import os
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from result_files import publish

from fewlabels import Featurizer, Learner
from fewlabels.features.encoders.pretrained import hub, layout
from fewlabels.features.encoders.text import embed

SEEDS = 3
CHOSEN_ON = ["text/trec", "text/ag_news", "guessed/stance", "guessed/misinfo"]
UNSEEN = ["text/banking77"]


def load(folder: Path, name: str, rows: int) -> pd.DataFrame:
    table = pd.read_csv(folder / f"{name}.csv.gz")
    return table.sample(min(rows, len(table)), random_state=0).reset_index(drop=True)


def fits(table: pd.DataFrame, embedding: str, labels: int):
    """For each seed, a learner with so many labels, the other texts, and their classes' numbers."""
    texts, y = table["text"].to_numpy(), np.unique(table["label"], return_inverse=True)[1]
    for seed in range(SEEDS):
        told, others = np.split(np.random.default_rng(seed).permutation(len(y)), [labels])
        learner = Learner(texts, featurizer=Featurizer(embedding=embedding), audit=0)
        learner.tell(told, y[told])
        yield learner, texts[others], y[others]


def accuracy(table: pd.DataFrame, embedding: str, labels: int) -> float:
    return np.mean([np.mean(fit.predict(X) == y) for fit, X, y in fits(table, embedding, labels)])


def layers(folder: Path) -> pd.DataFrame:
    """The last layer alone, and with the inner one."""
    table = {}
    for name in CHOSEN_ON + UNSEEN:
        rows = load(folder, name, 2_000)
        table[name] = {
            f"{what}, {labels} labels": accuracy(rows, embedding, labels)
            for labels in (100, 300)
            for what, embedding in [("last layer", hub.ENGLISH_ONNX), ("auto", "auto")]
        }
    return pd.DataFrame(table | {"all": pd.DataFrame(table).mean(axis=1)}).T


def language(folder: Path) -> pd.DataFrame:
    """Chinese reviews, at 100 labels."""
    rows = load(folder, "text/waimai_zh", 1_000)
    choices = {
        "auto": "auto",
        "multilingual": hub.MULTILINGUAL,
        "English": hub.ENGLISH_ONNX,
        "tfidf": "tfidf",
    }
    found = {what: accuracy(rows, name, 100) for what, name in choices.items()}
    return pd.DataFrame({"text/waimai_zh": found}).T


def speed(folder: Path) -> pd.DataFrame:
    """Texts a CPU second, with each model loaded. All read the first 256 tokens."""
    from sentence_transformers import SentenceTransformer

    os.environ["FEWLABELS_CACHE"] = "off"
    peer = SentenceTransformer(str(hub.model_folder(hub.ENGLISH)), device="cpu")

    def in_numpy(texts: list[str]) -> None:
        with patch.object(layout, "onnxruntime", lambda: None):
            embed(texts)

    runs = {"sentence-transformers": peer.encode, "onnxruntime": embed, "NumPy": in_numpy}
    table = {}
    for name, count in [("text/trec", 768), ("text/review_screening", 32)]:
        texts, table[name] = load(folder, name, count)["text"].tolist(), {}
        for what, run in runs.items():
            run(texts[:2])
            start = time.process_time()
            run(texts)
            table[name][what] = count / (time.process_time() - start)
    return pd.DataFrame(table).T


if __name__ == "__main__":
    parts = {part.__name__: part for part in (layers, language, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    given = parser.parse_args()
    for name in given.only:
        publish(f"texts-{name}", parts[name](given.folder))
