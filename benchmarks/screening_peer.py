"""ASReview's default model on the reviews, and where buscarpy's rule stops it.

    python benchmarks/screening_peer.py DATA peer.json

Run it in an environment of its own with `asreview` and `buscarpy`. `screening.py` reads the file.
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd

REVIEWS = ["adhd", "nsaids", "triptans", "kitchenham", "review_screening"]
# No choice in the ranking or in the stopping rules was made by looking at these.
UNSEEN = ["incontinence", "ppi"]
SEEDS, BATCH, RECALL = 10, 10, 0.95


def review(name: str, folder: str) -> tuple[pd.DataFrame, np.ndarray]:
    """A review's texts, and 1 for each paper that it included."""
    subfolder = "text" if name == "review_screening" else "reviews"
    frame = pd.read_csv(Path(folder) / subfolder / f"{name}.csv.gz")
    return frame.drop(columns="label"), frame["label"].to_numpy()


def known_rows(y: np.ndarray, seed: int) -> list[int]:
    """The two papers that a run starts from: one included, and one not."""
    rng = np.random.default_rng(seed)
    return [int(rng.choice(np.flatnonzero(y == label))) for label in (1, 0)]


def _labels_in_order(texts: pd.DataFrame, y: np.ndarray, seed: int) -> np.ndarray:
    from asreview import ActiveLearningCycle, Simulate
    from asreview.models.models import get_ai_config

    np.random.seed(seed)  # noqa: NPY002 (the peer's SVM draws from it)
    cycle = ActiveLearningCycle.from_meta(get_ai_config()["value"])
    cycle.n_query = BATCH
    papers = texts.rename(columns={"text": "abstract"}).reindex(columns=["title", "abstract"])
    simulation = Simulate(papers.astype(object), y, [cycle], print_progress=False)
    simulation.label(known_rows(y, seed))
    simulation.review()
    read = simulation._results["label"].to_numpy(int)
    return np.pad(read, (0, len(y) - len(read)))  # It ends at the last included paper.


def _stop(labels: np.ndarray) -> int:
    from buscarpy import calculate_h0

    looks = range(2 + BATCH, len(labels), BATCH)
    stops = (n for n in looks if calculate_h0(labels[:n], len(labels), RECALL) < 0.05)
    return next(stops, len(labels))


def main(folder: str, output: str) -> None:
    runs: dict[str, list[dict]] = {}
    for name in REVIEWS + UNSEEN:
        texts, y = review(name, folder)
        for seed in range(SEEDS):
            labels = _labels_in_order(texts, y, seed)
            run = {"finds": (np.flatnonzero(labels) + 1).tolist(), "stop": _stop(labels)}
            runs.setdefault(name, []).append(run)
            Path(output).write_text(json.dumps(runs))


if __name__ == "__main__":
    main(*sys.argv[1:])
