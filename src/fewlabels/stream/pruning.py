"""Subset selection: one pass over labelled rows, keeping the share that teaches most."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from fewlabels._arrays import Data, Floats, Ints, Matrix
from fewlabels.errors import InputError, unknown_name
from fewlabels.stream.engine import Engine
from fewlabels.stream.rows import as_matrix, is_sparse
from fewlabels.stream.settings import Settings, check_number


class Pruned(NamedTuple):
    """The positions of the rows kept, and the chance that each had."""

    rows: Ints
    chances: Floats

    @property
    def weights(self) -> Floats:
        """One over the chances: a weighted sum over the kept rows estimates the sum over all."""
        return 1 / self.chances


def prune_chunks(
    chunks: Iterable[tuple[Matrix, Any]], *, share: float = 0.1, **options: Any
) -> Iterator[Pruned]:
    """Prune an iterable of `(X, y)` in constant memory, giving positions within each chunk.

    A chunk may have more columns than those before it. The options are those of `prune`.

    >>> import numpy as np
    >>> chunk = np.arange(100.0)[:, None], np.arange(100) % 2
    >>> [len(kept.rows) for kept in prune_chunks([chunk, chunk], share=1)]
    [100, 100]
    """
    check_number("share", share, most=1)
    known = [name for name in Settings.__dataclass_fields__ if name not in ("rate", "simulate")]
    regressor, classes = options.pop("regressor", None), options.pop("classes", None)
    if unknown := [name for name in options if name not in known]:
        raise unknown_name("option", unknown[0], ["share", "regressor", "classes", *known])
    # A high floor bounds the weights, and so the harm of one row that the guide misjudged.
    defaults: dict[str, Any] = {"rule": "variance", "floor": share / 4}
    settings = Settings(rate=share, simulate=True, **defaults | options)
    engine = None
    for X, y in chunks:
        X = as_matrix(X, engine.count("seen") if engine else 0)
        engine = engine or Engine(settings, X.shape[1], sparse=is_sparse(X), regressor=regressor)
        engine.widen(X.shape[1])
        engine.declare(classes)
        outcome = engine.run(X, y)
        yield Pruned(outcome.bought, outcome.chances)


def prune(X: Data, y: Any, *, share: float = 0.1, seed: int = 0, **options: Any) -> Pruned:
    """Keep a `share` of labelled rows that trains nearly as well as all of them.

    A linear guide learns along the way, and rows near its boundary have the best chance to be kept.
    A classifier can be trained on them as they are; any estimate needs their `weights`.

    Parameters
    ----------
    X
        An array, a sparse matrix, a data frame with any kinds of column, or a list of texts.
    y
        A class for every row.
    options
        Any option of `StreamClassifier` but `rate` and `simulate`. The `rule` is "variance" unless
        given. One that reads the label, such as "absolute-error", keeps the guide's mistakes, and a
        model must then be trained with the weights.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.linear_model import LogisticRegression
    >>> X = np.random.default_rng(0).normal(size=(5000, 5))
    >>> y = X[:, 0] > X[:, 1]
    >>> kept = prune(X, y, share=0.05)
    >>> model = LogisticRegression().fit(X[kept.rows], y[kept.rows])
    >>> 225 <= len(kept.rows) <= 275, model.score(X, y) > 0.98
    (True, True)
    """
    import pandas as pd

    from fewlabels.features.growing import GrowingFeatures
    from fewlabels.features.pool import as_data

    if y is None:
        raise InputError("prune needs a label for every row.")
    X = as_data(X)
    if isinstance(X, pd.DataFrame):
        X = GrowingFeatures().transform(X)
    elif X.ndim == 1:
        X = GrowingFeatures({"text": "text"}).transform(pd.DataFrame({"text": X}))
    return next(prune_chunks([(X, y)], share=share, seed=seed, **options))
