"""Know a pretrained model again by what it makes of one fixed input.

Unlike a hash of its files, that survives a change of format, runtime or processor.
"""

import numpy as np

from fewlabels._arrays import Floats
from fewlabels.errors import EmbeddingError
from fewlabels.features.columns.column import Column

_NUMBERS = 16
_TOLERANCE, _TOLERANCE_IN_8_BITS = 0.01, 0.3


def check_probe(column: Column, vector: Floats, name: str, *, rounded: bool) -> None:
    """Record the probe's vector in a new column; in a fitted one, refuse a different one.

    A `rounded` model runs in 8 bits or in 32, as the machine allows.
    """
    found = vector[:_NUMBERS].astype(np.float64)
    if not column.stop:
        column.encoding["probe"] = found.round(6).tolist()
        return
    known = column.encoding.get("probe", found)  # Releases up to 0.2 recorded none.
    fits = len(vector) == column.stop - column.start
    tolerance = _TOLERANCE_IN_8_BITS if rounded else _TOLERANCE
    if not fits or np.linalg.norm(found - known) > tolerance * np.linalg.norm(found):
        raise EmbeddingError(
            f"The model {name!r} is not the one that read the pool's column {column.name!r}: it "
            "gives other vectors. Put the first model back, or start a new project with this one."
        )
