"""Split users' rows, however they are held, into named columns."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from fewlabels._arrays import Data
from fewlabels.errors import InputError, examples
from fewlabels.io.headers import unique_names


class Columns:
    """The columns of a frame, an array or a list of texts.

    Indexing by name gives the cells: a NumPy array of numbers, or Arrow text or timestamps.
    `bare` says that the rows came as one plain list, and `named` that they came with names.
    Paths among the cells start at `folder`.
    """

    def __init__(self, rows: Data) -> None:
        if isinstance(rows, str | bytes) or not hasattr(rows, "__len__"):
            raise InputError(
                "The rows should be a data frame, an array, a sparse matrix or a list of texts; "
                f"got {type(rows).__name__}."
            )
        if hasattr(rows, "to_pandas"):
            rows = rows.to_pandas()
        if isinstance(rows, Mapping) or (
            isinstance(rows, Sequence) and rows and isinstance(rows[0], Mapping)
        ):
            rows = pd.DataFrame(rows)
        self.named = isinstance(rows, pd.DataFrame)
        if not self.named:
            rows = _frame(rows)
        self.folder = Path(rows.attrs.get("folder", ""))
        self.bare = rows.ndim == 1
        self._frame = rows.to_frame("text") if self.bare else rows
        self.names = unique_names(map(str, self._frame.columns))
        self._positions = {name: position for position, name in enumerate(self.names)}

    def __len__(self) -> int:
        return len(self._frame)

    def __contains__(self, name: str) -> bool:
        return name in self._positions

    def __getitem__(self, name: str) -> Any:
        return _cells(self.series(name))

    def series(self, name: str) -> pd.Series:
        """A column as it came."""
        return self._frame.iloc[:, self._positions[name]]

    def match(self, fitted: Sequence[str], needed: Sequence[str]) -> None:
        """Answer to the `fitted` names of the pool, of which `needed` must be here."""
        numbered = list(fitted) == [str(position) for position in range(len(fitted))]
        if not set(needed) <= set(self.names) and (
            not self.named or numbered or list(fitted) == ["text"]
        ):
            names = fitted if len(self.names) == len(fitted) else needed
            if len(self.names) == len(names):
                self._positions = {name: position for position, name in enumerate(names)}
        if not self.named and len(self.names) not in (len(fitted), len(needed)):
            raise InputError(
                f"The new rows have {len(self.names)} column(s), but the pool has {len(fitted)}: "
                f"{examples(fitted)}."
            )
        loosely = {
            _loose(name): self._positions[name] for name in set(self._positions) - set(fitted)
        }
        for name in needed:
            if name not in self._positions and _loose(name) in loosely:
                self._positions[name] = loosely[_loose(name)]
        if missing := [name for name in needed if name not in self._positions]:
            raise InputError(
                f"The new rows lack the columns {examples(missing, most=10)}. "
                f"They have {examples(self.names, most=10)}."
            )


def _loose(name: str) -> str:
    return "".join(name.casefold().replace("_", " ").split())


def _frame(rows: Data) -> pd.DataFrame | pd.Series:
    if isinstance(rows, pd.Series):
        return rows
    # As objects, texts are not padded to the length of the longest.
    array = np.asarray(rows) if hasattr(rows, "dtype") else np.array(rows, dtype=object)
    if array.ndim == 2:
        return pd.DataFrame(array, copy=False)
    if array.ndim != 1 or (len(array) and isinstance(array[0], list | tuple | np.ndarray)):
        raise InputError("The rows should form a table: two dimensions, rows of equal length.")
    return pd.Series(array)


def _cells(values: pd.Series) -> Any:
    if isinstance(values.dtype, pd.CategoricalDtype):
        values = values.astype(object)
    if values.dtype == object:
        values = values.infer_objects()
    kind = values.dtype.kind
    if kind in "iuf":
        if isinstance(values.dtype, np.dtype):
            return values.to_numpy()
        return values.to_numpy(np.float64, na_value=np.nan)
    if kind == "m":
        return values.dt.total_seconds().to_numpy(np.float64, na_value=np.nan)
    if kind == "M":
        stamps = pa.array(values)
        return stamps.cast(pa.timestamp("s")) if pa.types.is_date(stamps.type) else stamps
    try:
        return pa.array(values.astype("str"), pa.large_string())
    except UnicodeError as error:
        raise InputError(f"Column {values.name!r} holds broken text: {error}.") from error
