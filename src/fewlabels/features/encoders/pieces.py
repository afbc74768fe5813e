"""What every encoder takes and gives."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from fewlabels._arrays import Ints, Matrix
from fewlabels.features.columns.column import Column

Piece = Callable[[Ints | slice], Matrix]
"""Gives some columns of the matrix, for some rows."""


@dataclass(frozen=True)
class Settings:
    """With `fit`, an encoder first learns the column's `encoding` from the values.

    It may then look at the `pool`: all the columns, with their values.
    """

    fit: bool
    embedding: str
    pool: Sequence[tuple[Column, Any]] = ()


Encoder = Callable[[Column, Any, Settings], Piece]
"""Turns the values of one kind of column into its part of the matrix."""
