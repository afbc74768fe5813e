"""How each kind of column becomes matrix columns: what is learnt from the pool, and its use."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from fewlabels._arrays import Floats, Ints, Matrix
from fewlabels.errors import InputError
from fewlabels.features.columns.cells import Distinct, without_stops
from fewlabels.features.columns.kinds import Column
from fewlabels.features.encoders.text import counts_words, embed
from fewlabels.features.encoders.words import fit_words, word_vectors

_MOST_LEVELS = 100
_CYCLE_DAYS = {"year": 365.2425, "week": 7.0, "day": 1.0}
_FARTHEST = 1e6
"""Standard deviations, beyond which a new value is clipped so that its square stays finite."""

Piece = Callable[[Ints | slice], Matrix]
"""Gives some columns of the matrix, for some rows."""


def column_piece(column: Column, values: Any, embedding: str, *, fit: bool) -> Piece:
    """One column's part of the matrix. With `fit`, its encoding is learnt from these values."""
    if column.kind == "text":
        return _text_piece(column, values, embedding, fit=fit)
    if column.kind == "category":
        if fit:
            column.encoding = _learn_category(values)
        return _category_piece(values, column.encoding)
    # The scale of numbers and dates was measured when they were read.
    if column.kind == "number":
        return _number_piece(values, column.encoding)
    if fit:
        column.encoding["cycles"] = _cycles(values, *column.encoding["range"])
    return _date_piece(values, column.encoding)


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
    return part.clip(-_FARTHEST, _FARTHEST, out=part)


def _number_piece(values: Floats, learnt: dict[str, Any]) -> Piece:
    """Standardise, and flag the gaps if the pool had any."""

    def piece(block: Ints | slice) -> Floats:
        part = _standardized(values[block], learnt)
        return np.column_stack([part, np.isnan(values[block])]) if learnt["gaps"] else part[:, None]

    return piece


def _cycles(days: Floats, low: float, high: float) -> list[float]:
    """The cycles that the dates go round at least once, and in which they differ."""
    present = days[np.isfinite(days)]
    return [
        length
        for length in _CYCLE_DAYS.values()
        if high - low >= 0.9 * length
        and any(np.ptp(part % length) > 1e-6 for part in (present[:100], present))
    ]


def _date_piece(days: Floats, learnt: dict[str, Any]) -> Piece:
    time = _number_piece(days, learnt)

    def piece(block: Ints | slice) -> Floats:
        angles = days[block, None] * (2 * np.pi / np.array(learnt["cycles"]))
        return np.hstack([time(block), np.nan_to_num(np.hstack([np.sin(angles), np.cos(angles)]))])

    return piece


def _learn_category(distinct: Distinct) -> dict[str, Any]:
    """Give the commonest values a matrix column each; the others share one, as do the gaps."""
    counts = distinct.counts()
    commonest = np.argsort(-counts, kind="stable")[:_MOST_LEVELS]
    if len(counts) > _MOST_LEVELS:
        commonest = commonest[counts[commonest] > 1]
    return {
        "levels": sorted(distinct.values.take(commonest).to_pylist()),
        "others": len(commonest) < len(counts),
        "gaps": bool((distinct.codes < 0).any()) or not len(counts),
    }


def _category_piece(distinct: Distinct, learnt: dict[str, Any]) -> Piece:
    levels = learnt["levels"]
    width = len(levels) + learnt["others"] + learnt["gaps"]
    # The last line is for what the pool never had, and is equally far from all that it had.
    lines = np.eye(width + 1, width, dtype=np.float32)
    if width == 2:
        lines = np.array([[0.0], [1.0], [0.5]], np.float32)
    spelled = pa.array(levels, distinct.values.type)
    known = pc.index_in(distinct.values, spelled)
    if not learnt["others"]:
        # The pool never had this value, so a full stop at its end is a slip.
        known = known.fill_null(pc.index_in(without_stops(distinct.values), spelled))
    known = known.fill_null(len(levels) if learnt["others"] else width).to_numpy()
    line_of_value = np.append(known, width - learnt["gaps"])
    return lambda block: lines[line_of_value[distinct.codes[block]]]


def _text_piece(column: Column, distinct: Distinct, model: str, *, fit: bool) -> Piece:
    """Give each text a vector of length one, and a gap zeros."""
    texts = distinct.values.to_pylist()
    if counts_words(model):
        if fit:
            column.encoding, words = fit_words(texts)
        else:
            words = word_vectors(texts, column.encoding)
        words = sparse.vstack([words, sparse.csr_matrix((1, words.shape[1]))], format="csr")
        return lambda block: words[distinct.codes[block]]
    vectors = embed(texts or [""], model)
    if not fit and vectors.shape[1] != column.stop - column.start:
        raise InputError(f"The embedding model {model!r} is not the one that read the pool.")
    return lambda block: vectors[distinct.codes[block]] * (distinct.codes[block, None] >= 0)
