"""Some rows of a stream's file."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from fewlabels._arrays import Matrix
from fewlabels.io.libsvm import Block
from fewlabels.stream.rows import Labels

if TYPE_CHECKING:
    import pandas as pd


class Chunk(NamedTuple):
    """Rows for the learner, and the same rows as they were read, where those were kept."""

    X: Matrix
    labels: Labels
    original: pd.DataFrame | Block | None
