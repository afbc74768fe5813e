"""The training set of a stream's refitted model, which is bounded, and when it is fitted."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from fewlabels._arrays import Floats, Ints, Matrix
from fewlabels.models.default_model import DefaultModel, restore
from fewlabels.models.pool_map import PoolMap, fit_map
from fewlabels.models.preparing import scales
from fewlabels.stream.rows import dense, is_sparse, widened

_MOST_LABELS, _MOST_ROWS = 1000, 1024
_KEPT_OF_A_CLASS = 5
# A fit is due when the labels have grown by this share. While they are few, a fit is quick and a
# stale model wastes many of them.
_EARLY_GROWTH, _LATE_GROWTH, _FEW_LABELS = 0.2, 0.4, 100
_WIDEST_DENSE = 2048


def stacked(blocks: Sequence[Matrix]) -> Matrix:
    """Rows from a stream that may have widened, as one matrix."""
    width = max(block.shape[1] for block in blocks)
    blocks = [widened(block, width) for block in blocks]
    if width > _WIDEST_DENSE and any(map(is_sparse, blocks)):
        return sparse.vstack([sparse.csr_matrix(b) for b in blocks], format="csr", dtype=float)
    return np.concatenate([dense(block) for block in blocks])


class Refitter:
    """Keeps the latest labelled rows, and fits `DefaultModel` as they grow.

    `mapped` rows stand in for a pool: they give the columns' scales and the model's map. `fresh`
    rows have gone by since. `vectors` are ranges of columns that are embeddings, and stay as is.
    """

    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.rows: list[Matrix] = []
        self.classes: list[int] = []
        self.mapped: list[Matrix] = []
        self.fresh: list[Matrix] = []
        self.vectors: list[tuple[int, int]] = []
        self.fitted: DefaultModel | None = None
        self.scales: tuple[Floats | None, Floats] = None, np.empty(0)
        self.unfitted = self._fresh_rows = 0
        self._map: PoolMap | None = None

    @property
    def trained(self) -> Ints:
        """The classes that the fitted model knows."""
        return self.fitted.classes_ if self.fitted else np.empty(0, int)

    @property
    def wait(self) -> int:
        """The labels until the next fit."""
        fitted = len(self.classes) - self.unfitted
        growth = _EARLY_GROWTH if fitted < _FEW_LABELS else _LATE_GROWTH
        return max(int(growth * fitted), 2) - self.unfitted

    def see(self, X: Matrix) -> None:
        self.fresh.append(X[-_MOST_ROWS:].copy())
        self._fresh_rows += self.fresh[-1].shape[0]
        while self._fresh_rows - self.fresh[0].shape[0] >= _MOST_ROWS:
            self._fresh_rows -= self.fresh.pop(0).shape[0]

    def note(self, cells: Matrix, number: int) -> None:
        """Add a labelled row. The oldest makes room, unless it is among the last of its class."""
        self.rows.append(cells.copy())
        self.classes.append(number)
        self.unfitted += 1
        if len(self.classes) > _MOST_LABELS:
            counts = Counter(self.classes)
            enough = min(_KEPT_OF_A_CLASS + 1, max(counts.values()))
            oldest = next(at for at, each in enumerate(self.classes) if counts[each] >= enough)
            del self.rows[oldest], self.classes[oldest]
        # Of many classes, one is new at nearly every label, and can wait a little.
        if self.wait <= 0 or (number not in self.trained and len(self.trained) < 8):
            self.refit()

    def forget_all_but(self, count: int) -> None:
        """After an abrupt change. The next label makes a fit due."""
        del self.rows[: -max(count, 1)], self.classes[: -max(count, 1)]
        self.unfitted = len(self.classes) + 1

    def refit(self) -> None:
        """Fit, unless there is no new label or only one class."""
        if not self.unfitted:
            return
        self.unfitted, self.fitted = 0, None
        if len(set(self.classes)) < 2:
            return
        X = stacked(self.rows)
        mapped = self.mapped[0].shape if self.mapped else (0, 0)
        if self._fresh_rows >= mapped[0] or X.shape[1] > mapped[1]:
            self.mapped = [stacked([X[:0], *self.mapped, *self.fresh])[-_MOST_ROWS:].copy()]
            self.fresh, self._fresh_rows, self._map = [], 0, None
        if self._map is None:
            self.scales = centre, spread = scales(self.mapped[0])
            vectors = [(start, stop) for start, stop in self.vectors if stop <= len(spread)]
            for start, stop in vectors:
                spread[start:stop] = 1
                if centre is not None:
                    centre[start:stop] = 0
            self._map = fit_map(self._scaled(self.mapped[0]), vectors)
        model = DefaultModel(scale=False, pool_map=self._map, random_state=self.seed % 2**32)
        self.fitted = model.fit(self._scaled(X), np.array(self.classes))

    def _scaled(self, X: Matrix) -> Any:
        centre, spread = self.scales
        X = X[:, : len(spread)] if X.shape[1] > len(spread) else widened(X, len(spread))
        if centre is None:
            return (sparse.csr_matrix(X) @ sparse.diags(1 / spread)).astype(np.float32)
        with np.errstate(over="ignore"):
            return ((dense(X) - centre) / spread).clip(-1e6, 1e6).astype(np.float32)

    def parts(self) -> list[Any]:
        """The arguments of `restore`. The fitted model is data, and is not trained again."""
        blocks = [[stacked(each)] if each else [] for each in (self.rows, self.mapped, self.fresh)]
        fitted = self.fitted and [self.fitted.classes_, self.fitted.ensemble_]
        return [*blocks, self.classes, self.vectors, self.unfitted, self.scales, fitted]

    def restore(self, rows: Any, mapped: Any, fresh: Any, *rest: Any) -> None:
        self.classes, self.vectors, self.unfitted, self.scales, fitted = rest
        self.rows = [block[at : at + 1] for block in rows for at in range(block.shape[0])]
        self.mapped, self.fresh = mapped, fresh
        self._fresh_rows = sum(block.shape[0] for block in fresh)
        if fitted:
            classes, ensemble = fitted
            self.fitted = restore(
                len(self.scales[1]), classes, np.arange(len(classes)), None, ensemble
            )

    def probabilities(self, X: Matrix, classes: int) -> Floats | None:
        """A column for each of the stream's classes, or None while there is no model."""
        if self.fitted is None:
            return None
        result = np.zeros((X.shape[0], classes))
        if X.shape[0]:
            result[:, self.trained] = self.fitted.predict_proba(self._scaled(X))
        return result
