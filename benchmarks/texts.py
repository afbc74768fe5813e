"""The default text features: against plainer ones, against SetFit, and their speed and size.

    python benchmarks/texts.py FOLDER [--only views language ...] [--release SRC]

`speed` needs sentence-transformers, and `cost` the `src` folder of a release to compare with.
`setfit` reads what `record_setfit.py` wrote.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import record_setfit
from curves import Protocol, answer
from datasets import UNSEEN_TEXT, load
from result_files import publish, published

import fewlabels
from fewlabels import Featurizer, Learner
from fewlabels.features.encoders import text
from fewlabels.features.encoders.pretrained import hub, three_views

SEEDS = 3
DESIGN_SETS = ["trec", "banking77", "ag_news", "guessed/stance", "guessed/misinfo"]
# A language model wrote these from the classes' definitions, once.
DESCRIPTIONS = {
    "trec": {
        "ABBR": "What an abbreviation stands for",
        "DESC": "Asks for a definition, a description, a reason or a manner",
        "ENTY": "Asks for a thing: an animal, a colour, a product, a food, a term",
        "HUM": "Asks who: a person or a group of people",
        "LOC": "Asks where: a city, a country or another place",
        "NUM": "Asks for a number: how many, how much, a date or a distance",
    },
    "ag_news": {
        "Business": "Companies, markets, the economy and prices",
        "Sci/Tech": "Science, space, computers, software and the internet",
        "Sports": "Games, matches, teams and athletes",
        "World": "International politics, war, elections and governments",
    },
}
# It runs under either release, so it keeps to what both have.
COST = """
import json, os, sys, tempfile, time
import numpy as np
from fewlabels import Project

texts, y = json.load(sys.stdin)
with tempfile.TemporaryDirectory() as folder:
    path, times = os.path.join(folder, "p.fl"), []
    with Project.create(path, texts, audit=0) as project:
        rows = np.arange(200)
        for _ in range(21):
            project.tell(rows, np.array(y)[rows])
            start = time.process_time()
            rows = project.ask(10)
            times.append(time.process_time() - start)
    print(json.dumps({"MB": os.path.getsize(path) / 1e6, "round": np.mean(times[1:])}))
"""


def sample(folder: Path, name: str, rows: int) -> pd.DataFrame:
    columns, labels = load(name, folder)
    table = columns[["text"]].assign(label=labels)
    return table.sample(min(rows, len(table)), random_state=0).reset_index(drop=True)


def accuracy(table: pd.DataFrame, embedding: str, labels: int, descriptions=None) -> float:
    """On the other rows, with random labels. The classes are numbers unless `descriptions`, which
    may be empty, are given."""
    texts, y, found = table["text"].to_numpy(), table["label"].to_numpy(), []
    classes, codes = np.unique(y, return_inverse=True)
    y, classes = (codes, None) if descriptions is None else (y, classes)
    for seed in range(SEEDS):
        told, others = np.split(np.random.default_rng(seed).permutation(len(y)), [labels])
        featurizer = Featurizer(embedding=embedding)
        learner = Learner(texts, classes=classes, featurizer=featurizer, audit=0)
        for label, description in (descriptions or {}).items():
            learner.describe_class(label, description)
        learner.tell(told, y[told])
        found.append(np.mean(learner.predict(texts[others]) == y[others]))
    return np.mean(found)


@contextmanager
def in_numpy():
    """Run the default models in 32 bits, as where there is no onnxruntime."""
    text._sentence_model.cache_clear()
    with patch.object(three_views, "onnxruntime", lambda: None):
        yield
    text._sentence_model.cache_clear()


def views(folder: Path) -> pd.DataFrame:
    """The last layer alone, and the three views in 8 bits and in 32."""
    sets = {name: sample(folder, name, 2_000) for name in [*DESIGN_SETS, UNSEEN_TEXT]}

    def measured(what: str, embedding: str) -> dict[str, dict[str, float]]:
        return {
            f"{what}, {n} labels": {
                name: accuracy(rows, embedding, n) for name, rows in sets.items()
            }
            for n in (100, 300)
        }

    found = measured("last layer", hub.ENGLISH_ONNX) | measured("auto", "auto")
    with in_numpy():
        table = pd.DataFrame(found | measured("auto in 32 bits", "auto"))
    table.loc["all design sets"] = table.loc[DESIGN_SETS].mean()
    return table


def language(folder: Path) -> pd.DataFrame:
    """Chinese reviews, at 100 labels."""
    rows = sample(folder, "waimai_zh", 1_000)
    choices = {
        "auto": "auto",
        "multilingual": hub.MULTILINGUAL,
        "English": hub.ENGLISH_ONNX,
        "tfidf": "tfidf",
    }
    found = {what: accuracy(rows, name, 100) for what, name in choices.items()}
    return pd.DataFrame({"waimai_zh": found}).T


def names(folder: Path) -> pd.DataFrame:
    """Classes as numbers, by name, and by name and description."""
    table = {}
    for name in ["banking77", *DESCRIPTIONS]:
        rows, cases = sample(folder, name, 2_000), {"numbers": None, "names": {}}
        cases |= {"descriptions": DESCRIPTIONS[name]} if name in DESCRIPTIONS else {}
        for labels in (10, 100):
            found = {case: accuracy(rows, "auto", labels, given) for case, given in cases.items()}
            table[f"{name}, {labels} labels"] = found
    return pd.DataFrame(table).T


def setfit(folder: Path) -> pd.DataFrame:
    """On SetFit's rows, and on rows that the defaults choose. Our time is a fit and a batch."""
    table = {}
    for case, peer in published(record_setfit.RECORD).iterrows():
        name, labels = case.split(", ")
        parts, labels = record_setfit.texts(name, folder), int(labels)
        same, own = Learner(parts.pool), Learner(parts.pool)
        list(answer(own, parts.pool_y, Protocol(budget=labels)))
        plain = Learner(parts.pool, audit=0)
        # The first round also maps the pool. Rows left waiting would be given again with no fit.
        plain.skip(plain.ask(10))
        for learner in (same, plain):
            learner.tell(range(labels), parts.pool_y[:labels])
        start = time.process_time()
        plain.ask(10)
        seconds = time.process_time() - start
        table[case] = {
            "SetFit": peer["accuracy"],
            "ours, same rows": np.mean(same.predict(parts.test) == parts.test_y),
            "ours, own rows": np.mean(own.predict(parts.test) == parts.test_y),
            "times cheaper": round(peer["CPU seconds"] / seconds),
        }
    return pd.DataFrame(table | {"all": pd.DataFrame(table).mean(axis=1)}).T


def speed(folder: Path) -> pd.DataFrame:
    """Texts a CPU second, the median of three turns, with each model loaded.

    The abstracts are cut to the 256 tokens that sentence-transformers reads, or we would read more.
    """
    from sentence_transformers import SentenceTransformer

    peer = SentenceTransformer(str(hub.model_folder(hub.ENGLISH)), device="cpu")
    ours = partial(text.embed, model=text.TextModel(hub.ENGLISH, "default"))

    def rate(run, texts: list[str]) -> float:
        run(texts[:2])
        start = time.process_time()
        run(texts)
        return len(texts) / (time.process_time() - start)

    def cut(whole: str) -> str:
        ends = peer.tokenizer(whole, truncation=True, return_offsets_mapping=True)["offset_mapping"]
        return whole[: ends[-2][1]]

    table = {}
    with patch.dict(os.environ, FEWLABELS_CACHE="off"):
        for name, count in [("trec", 768), ("ag_news", 256), ("review_screening", 32)]:
            texts = list(map(cut, sample(folder, name, count)["text"]))
            turns = [[rate(peer.encode, texts), rate(ours, texts)] for _ in range(3)]
            theirs, own = np.median(turns, axis=0)
            table[name] = {"sentence-transformers": theirs, "ours": own, "ratio": own / theirs}
            with in_numpy():
                table[name]["ratio in NumPy"] = rate(ours, texts) / theirs
    return pd.DataFrame(table).T


def cost(folder: Path, release: Path) -> pd.DataFrame:
    """A project of 3,000 texts: its file, and a round's mean CPU seconds from 200 labels to 400."""
    table, sources = {}, {"release": release, "now": Path(fewlabels.__file__).parents[1]}
    for name in ["trec", "banking77"]:
        rows = sample(folder, name, 3_000)
        job = json.dumps([rows["text"].tolist(), pd.factorize(rows["label"])[0].tolist()])
        for which, source in sources.items():
            where = os.environ | {"PYTHONPATH": str(source)}
            run = [sys.executable, "-c", COST]
            found = json.loads(subprocess.check_output(run, input=job, env=where, text=True))
            for what, value in found.items():
                table.setdefault(f"{name}, {what}", {})[which] = value
    return pd.DataFrame(table).T.eval("ratio = now / release")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (views, language, names, setfit, speed, cost)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--release", type=Path)
    given = parser.parse_args()
    parts["cost"] = partial(cost, release=given.release)
    for name in given.only:
        if name != "cost" or given.release:
            publish(f"texts-{name}", parts[name](given.folder))
