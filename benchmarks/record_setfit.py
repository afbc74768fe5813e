"""Record SetFit's accuracy and training time, for `texts.py --only setfit` to compare with.

    python benchmarks/record_setfit.py FOLDER --python PYTHON_WITH_SETFIT

It takes about an hour on one core. Cases that are recorded already are passed over.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from datasets import Split, load, split
from result_files import RESULTS, publish, published

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
SETS = ["trec", "banking77", "guessed/stance", "ag_news"]
RECORD = "texts-setfit-recorded"
LABELS = (100, 300)


def texts(name: str, folder: str | Path) -> Split:
    """A set's texts alone. The pool is shuffled, so its first rows are a random sample."""
    rows, labels = load(name, folder)
    return split(rows[["text"]], labels, 0)


def run(python: str, parts: Split, labels: int) -> dict[str, float]:
    job = {
        "encoder": ENCODER,
        "texts": parts.pool["text"][:labels].tolist(),
        "labels": parts.pool_y[:labels].tolist(),
        "test": parts.test["text"].tolist(),
    }
    with tempfile.TemporaryDirectory() as scratch:
        peer, answer = Path(__file__).with_name("setfit_peer.py"), Path(scratch, "answer.json")
        subprocess.run([python, "-P", peer, answer], input=json.dumps(job), text=True, check=True)
        found = json.loads(answer.read_text())
    accuracy = max(np.mean(predicted == parts.test_y) for predicted in found["predicted"])
    return {"accuracy": accuracy, "CPU seconds": round(found["seconds"])}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--python", default=sys.executable)
    given = parser.parse_args()
    table = published(RECORD).to_dict("index") if (RESULTS / f"{RECORD}.csv").exists() else {}
    for labels in LABELS:
        for name in SETS:
            if (case := f"{name}, {labels}") not in table:
                table[case] = run(given.python, texts(name, given.folder), labels)
                publish(RECORD, pd.DataFrame(table).T)
