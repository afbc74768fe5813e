"""One-hot features of categories."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fewlabels.features.columns.cells import Distinct, without_stops
from fewlabels.features.columns.column import Column
from fewlabels.features.encoders.pieces import Piece, Settings
from fewlabels.features.encoders.rare import LEAST_ROWS, as_kept

_MOST_LEVELS = 100


def encode_categories(column: Column, distinct: Distinct, settings: Settings) -> Piece:
    """Give the commonest values a matrix column each; the others share one, as do the gaps."""
    if settings.fit:
        column.encoding = _learn(distinct)
    learnt = column.encoding
    levels = learnt["levels"]
    width = len(levels) + learnt["others"] + learnt["gaps"]
    # The last line is for what the pool never had, and is equally far from all that it had.
    lines = np.eye(width + 1, width, dtype=np.float32)
    if width == 2:
        lines = np.array([[0.0], [1.0], [0.5]], np.float32)

    def places(values: pa.Array) -> pa.Array:
        if learnt.get("hashed"):
            values = pa.array(as_kept(values.to_pylist(), learnt), values.type)
        return pc.index_in(values, pa.array(levels, values.type))

    known = places(distinct.values)
    if learnt.get("few", not learnt["others"]):
        # No two rows of the pool had this value, so a full stop at its end is a slip.
        known = known.fill_null(places(without_stops(distinct.values)))
    known = known.fill_null(len(levels) if learnt["others"] else width).to_numpy()
    line_of_value = np.append(known, width - learnt["gaps"])
    return lambda block: lines[line_of_value[distinct.codes[block]]]


def _learn(distinct: Distinct) -> dict[str, Any]:
    counts = distinct.counts()
    commonest = np.argsort(-counts, kind="stable")[:_MOST_LEVELS]
    commonest = commonest[counts[commonest] >= LEAST_ROWS]
    return {
        "levels": sorted(distinct.values.take(commonest).to_pylist()),
        "others": len(commonest) < len(counts),
        "gaps": bool((distinct.codes < 0).any()) or not len(counts),
        "few": len(counts) <= _MOST_LEVELS,
        "least_rows": LEAST_ROWS,
    }
