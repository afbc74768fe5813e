"""What every encoder takes and gives."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from fewlabels._arrays import Ints, Matrix
from fewlabels.features.columns.column import Column

Piece = Callable[[Ints | slice], Matrix]
"""Gives some columns of the matrix, for some rows."""


@dataclass(frozen=True)
class Settings:
    """With `fit`, an encoder first learns the column's `encoding` from the values."""

    fit: bool
    embedding: str


Encoder = Callable[[Column, Any, Settings], Piece]
"""Turns the values of one kind of column into its part of the matrix."""
