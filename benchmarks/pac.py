"""PAC labelling (Candès, Ilyas and Zrnic, 2025), written from its description.

Rows are ranked by the machine's confidence, and a uniform sample is labelled. People then get every
row past the point at which a betting bound on the error exceeds the allowance.
"""

import warnings

import numpy as np

DRAWS = 200, 500, 1_000
REPEATS = 40


def rules_out(losses: np.ndarray, error: float, tail: float) -> bool:
    """Whether Waudby-Smith and Ramdas's bets, tuned to this many draws, rule out a mean `error`."""
    count = np.arange(2, len(losses) + 2)
    means = (0.5 + np.cumsum(losses)) / count
    variances = np.append(0.25, (0.25 + np.cumsum((losses - means) ** 2)) / count)[:-1]
    stakes = np.minimum(
        np.sqrt(2 * np.log(1 / tail) / (len(losses) * variances)), 0.75 / (1 - error)
    )
    return np.cumsum(np.log1p(stakes * (error - losses))).max() >= np.log(1 / tail)


def labels_needed(confidence, wrong, error: float, draws: int, tail: float, rng) -> int:
    """People's labels in one run. `error` is the share of these rows that may stay wrong."""
    wrong = wrong[np.lexsort([rng.random(len(wrong)), -confidence])]
    sample, kept = rng.integers(len(wrong), size=draws), 0
    # Only a sampled error changes the bound, so only those are tried as thresholds.
    for end in [*np.unique(sample[wrong[sample]]), len(wrong)]:
        if not rules_out((wrong[sample] & (sample < end)).astype(float), error, tail):
            break
        kept = end
    return len(wrong) - kept + len(np.unique(sample[sample < kept]))


def pac_labels(confidence, wrong, error: float, tail: float = 0.05) -> float:
    """The mean of people's labels, with the number of draws that turns out best."""
    rng = np.random.default_rng(0)
    return min(
        np.mean([labels_needed(confidence, wrong, error, draws, tail, rng) for _ in range(REPEATS)])
        for draws in DRAWS
    )


def margin_sampling(X, y, model, stops, seed: int):
    """Scikit-activeml's margin sampling. At each stop, yields the other rows' confidences and
    errors. Batches grow as ours do in this benchmark."""
    from skactiveml.classifier import SklearnClassifier
    from skactiveml.pool import UncertaintySampling

    known, classes = np.full(len(y), np.nan), np.unique(y)
    first = np.random.default_rng(seed).choice(len(y), 20, replace=False)
    known[first] = y[first]
    strategy = UncertaintySampling("margin_sampling", random_state=seed)
    classifier = SklearnClassifier(model, classes=classes, random_state=seed)
    with warnings.catch_warnings(action="ignore"):
        for stop in stops:
            while (done := int(np.sum(~np.isnan(known)))) < stop:
                size = min(batch_size(done), stop - done)
                rows = strategy.query(X, known, classifier, batch_size=size)
                known[rows] = y[rows]
            rest = np.isnan(known)
            chances = classifier.fit(X, known).predict_proba(X[rest])
            yield chances.max(axis=1), classes[chances.argmax(axis=1)] != y[rest]


def batch_size(labels: int) -> int:
    """Twenty rows, or an eighth of the labels so far, which keeps long runs affordable."""
    return max(20, labels // 8)
