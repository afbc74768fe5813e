"""Features of numbers, of dates, and of vectors that the user brings."""

from typing import Any

import numpy as np

from fewlabels._arrays import Floats, Ints
from fewlabels.features.columns.column import Column
from fewlabels.features.columns.dates import cycles
from fewlabels.features.encoders.pieces import Piece, Settings

_FARTHEST = 1e6
"""Standard deviations, beyond which a new value is clipped so that its square stays finite."""


def encode_numbers(column: Column, values: Floats, settings: Settings) -> Piece:
    """Standardise, and flag the gaps if the pool had any. Reading the pool measured the scale."""
    learnt = column.encoding

    def piece(block: Ints | slice) -> Floats:
        part = _standardized(values[block], learnt)
        return np.column_stack([part, np.isnan(values[block])]) if learnt["gaps"] else part[:, None]

    return piece


def in_own_units(usual: float) -> dict[str, Any]:
    """The encoding of a stream's numbers or dates, which its models scale as they go.

    Less the `usual` value, a gap is 0, as were all rows before a column began.
    """
    scale = {"centre": usual, "fill": usual, "spread": 1.0, "range": [usual, usual]}
    return scale | {"farthest": 1e300, "gaps": True, "cycles": [1.0, 7.0, 365.2425]}


def encode_dates(column: Column, days: Floats, settings: Settings) -> Piece:
    """The time as a number, and the sine and cosine of its place in the year, week and day."""
    if settings.fit:
        column.encoding["cycles"] = cycles(days, *column.encoding["range"], only=column.rising)
    time, lengths = encode_numbers(column, days, settings), np.array(column.encoding["cycles"])

    def piece(block: Ints | slice) -> Floats:
        angles = days[block, None] % lengths * (2 * np.pi / lengths)
        places = np.nan_to_num(np.hstack([np.sin(angles), np.cos(angles)]))
        return places if column.rising else np.hstack([time(block), places])

    return piece


def encode_vectors(column: Column, vectors: Floats, settings: Settings) -> Piece:
    """Scale all alike, to a typical length of one, as a text's embedding has. A gap is zeros."""
    if settings.fit:
        lengths = np.linalg.norm(vectors, axis=1)
        column.encoding = {"length": float(np.median(lengths[lengths > 0])) if lengths.any() else 1}
    return lambda block: vectors[block] / column.encoding["length"]


def array_piece(X: np.ndarray, columns: list[Column]) -> Piece | None:
    """The whole matrix in one step, where an array's columns are numbers with no gaps or bounds."""
    used = [position for position, column in enumerate(columns) if column.kind != "ignore"]
    if any(columns[at].kind != "number" for at in used) or any(
        columns[at].encoding["gaps"] or "bounds" in columns[at].encoding for at in used
    ):
        return None
    learnt = {
        name: np.array([columns[at].encoding[name] for at in used]).T
        for name in ("centre", "spread", "fill", "range")
    }
    keep = slice(None) if len(used) == len(columns) else used
    return lambda rows: _standardized(X[rows][:, keep], learnt)


def _standardized(values: Floats, learnt: dict[str, Any]) -> Floats:
    """A gap takes the mean, and an infinity the pool's extreme."""
    part = values.astype(np.float64)
    if not np.isfinite(values).all():
        extremes = np.where(np.isnan(part), learnt["fill"], part.clip(*learnt["range"]))
        part = np.where(np.isfinite(part), part, extremes)
    if "bounds" in learnt:
        part.clip(*learnt["bounds"], out=part)
    part -= learnt["centre"]
    part /= learnt["spread"]
    farthest = learnt.get("farthest", _FARTHEST)
    return part.clip(-farthest, farthest, out=part)
