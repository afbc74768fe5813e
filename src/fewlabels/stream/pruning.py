"""Subset selection: one pass over labelled rows, keeping the share that teaches most."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from fewlabels._arrays import Data, Floats, Ints, Matrix, blocks
from fewlabels.errors import InputError, unknown_name
from fewlabels.labels.no_classes import check_are_classes
from fewlabels.stream.engine import Engine
from fewlabels.stream.labels import as_labels, plain_label
from fewlabels.stream.order import Order
from fewlabels.stream.rows import as_matrix, check_finite, is_sparse
from fewlabels.stream.settings import Settings, check_number

_BLOCK_ROWS = 2**14


class Pruned(NamedTuple):
    """The positions of the rows kept, and the chance that each had."""

    rows: Ints
    chances: Floats

    @property
    def weights(self) -> Floats:
        """One over the chances: a weighted sum over the kept rows estimates the sum over all."""
        return 1 / self.chances


class Guide:
    """The linear model that learns along the pass, and decides what is kept."""

    def __init__(self, *, share: float = 0.1, **options: Any) -> None:
        check_number("share", share, most=1)
        known = [n for n in Settings.__dataclass_fields__ if n not in ("rate", "model", "simulate")]
        self._regressor, self._classes = (
            options.pop("regressor", None),
            options.pop("classes", None),
        )
        if unknown := [name for name in options if name not in known]:
            raise unknown_name("option", unknown[0], ["share", "regressor", "classes", *known])
        # A high floor bounds the weights, and so the harm of one row that the guide misjudged.
        defaults: dict[str, Any] = {"rule": "variance", "floor": share / 4}
        self._settings = Settings(rate=share, simulate=True, **defaults | options)
        self._engine: Engine | None = None

    def keep(self, X: Data, y: Any) -> Pruned:
        """Positions within the next chunk."""
        X = as_matrix(X, self._engine.count("seen") if self._engine else 0)
        engine = self._engine = self._engine or Engine(
            self._settings, X.shape[1], sparse=is_sparse(X), regressor=self._regressor
        )
        engine.widen(X.shape[1])
        engine.declare(self._classes)
        outcome = engine.run(X, y)
        return Pruned(outcome.bought, outcome.chances)

    def check_classes(self) -> None:
        """Refuse tags and measurements among the kept rows' labels."""
        if self._engine:
            declared = [] if self._classes is None else self._classes
            check_are_classes(+self._engine.order().bought.counts, declared)

    def order(self) -> Order:
        """Of the kept rows' labels. Where all rows are kept, their order does no harm."""
        return self._engine.order() if self._engine and self._settings.rate != 1 else Order()


def check_order(order: Order) -> None:
    order.refuse_if_sorted(
        "Shuffle them, or use fewlabels.prune in Python, which takes rows in any order."
    )


def prune_chunks(
    chunks: Iterable[tuple[Matrix, Any]], *, share: float = 0.1, **options: Any
) -> Iterator[Pruned]:
    """Prune an iterable of `(X, y)` in constant memory, giving positions within each chunk.

    A chunk may have more columns than those before it. The options are those of `prune`.
    Rows that were sorted by class raise an error after the last chunk.

    >>> import numpy as np
    >>> chunk = np.arange(100.0)[:, None], np.arange(100) % 2
    >>> [len(kept.rows) for kept in prune_chunks([chunk, chunk], share=1)]
    [100, 100]
    """
    guide = Guide(share=share, **options)
    for X, y in chunks:
        yield guide.keep(X, y)
    guide.check_classes()
    check_order(guide.order())


def prune(X: Data, y: Any, *, share: float = 0.1, seed: int = 0, **options: Any) -> Pruned:
    """Keep a `share` of labelled rows that trains nearly as well as all of them.

    A linear guide learns from the rows in random order, and keeps mostly those near its boundary.
    A classifier can be trained on them as they are; any estimate needs their `weights`.

    Parameters
    ----------
    X
        An array, a sparse matrix, a data frame with any kinds of column, or a list of texts.
    y
        A class for every row.
    options
        Any option of `StreamClassifier` but `rate`, `model` and `simulate`. The `rule` is
        "variance" unless given. One that reads the label, such as "absolute-error", keeps the
        guide's mistakes, and a model must then be trained with the weights.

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
    guide, X = Guide(share=share, seed=seed, **options), as_matrix(X)
    labels = as_labels(y, X.shape[0])
    # The guide would name a bad row by its place in the shuffled order.
    check_finite(X)
    for row in np.sort(np.unique(labels.keys, return_index=True)[1]).tolist():
        if plain_label(labels.at(row), row) is None:
            raise InputError(f"Row {row} has no label, and every row needs one.")
    order, chances = np.random.default_rng(seed).permutation(X.shape[0]), np.zeros(X.shape[0])
    for rows in (order[block] for block in blocks(len(order), _BLOCK_ROWS)):
        kept = guide.keep(X[rows], labels.of(rows))
        chances[rows[kept.rows]] = kept.chances
    guide.check_classes()
    return Pruned(np.flatnonzero(chances), chances[chances > 0])
