"""Knowing the embedding model of a project from 0.2.0 or earlier, which recorded only its name."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from fewlabels._arrays import Matrix
from fewlabels.errors import EmbeddingError

if TYPE_CHECKING:
    import pandas as pd

    from fewlabels.features.columns.column import Column
    from fewlabels.features.table import TableEncoder

_TOLERANCE = 0.05


def unprobed(featurizer: TableEncoder) -> list[Column]:
    """The text columns whose model the featurizer cannot check by itself."""
    return [column for column in featurizer.embedded_columns if "probe" not in column.encoding]


def check_same_vectors(featurizer: TableEncoder, rows: pd.DataFrame, stored: Matrix) -> None:
    """Refuse a model that no longer gives these rows their `stored` features."""
    fresh = featurizer.transform(rows)
    for column in unprobed(featurizer):
        before, now = (each[:, column.start : column.stop] for each in (stored, fresh))
        if np.linalg.norm(now - before) > _TOLERANCE * np.linalg.norm(before):
            raise EmbeddingError(
                f"The model {str(featurizer.embedding)!r} is not the one that read the pool's "
                f"column {column.name!r}: it gives other vectors. Put the first model back."
            )
