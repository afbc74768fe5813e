"""Whether scoring only a sample of a large pool hides a class of 0.1%.

python benchmarks/rare_class.py
"""

import argparse

import numpy as np
from sklearn.linear_model import LogisticRegression
from timing import clusters

from fewlabels import Learner

BUDGET, RARE = 200, 10


def labels_to_meet(learner: Learner, y: np.ndarray) -> str:
    for done in range(10, BUDGET + 1, 10):
        rows = learner.ask(10)
        if RARE in y[rows]:
            return str(done)
        learner.tell(rows, y[rows])
    return f"over {BUDGET}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    count = parser.parse_args().rows
    print("| rare class's distance | defaults | margin over every row |\n|---|---|---|")
    for distance in (12, 6):
        X, y = clusters(count)
        rng = np.random.default_rng(distance)
        rare, direction = rng.choice(count, count // 1_000, replace=False), rng.normal(size=50)
        centre = distance * direction / np.linalg.norm(direction)
        X[rare] = centre + rng.normal(size=(len(rare), 50))
        y[rare] = RARE
        cells = [
            ", ".join(labels_to_meet(Learner(X, *how, seed=seed), y) for seed in range(3))
            for how in ((), (LogisticRegression(), "margin"))
        ]
        print(f"| {distance} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
