"""How the per-row code is compiled."""

from typing import Any

from numba.extending import register_jitable

from fewlabels._compiled import compiled

# Sums may be reordered, which lets them use vector instructions, but NaN must keep its meaning:
# a NaN score is how a bad row is noticed. Nothing here allocates, and without Numba's runtime no
# time goes on counting references to arrays.
_OPTIONS: dict[str, Any] = {
    "fastmath": {"reassoc", "contract", "nsz"},
    "error_model": "numpy",
    "_nrt": False,
    "no_cfunc_wrapper": True,
}

entry: Any = compiled(nogil=True, **_OPTIONS)
"""For functions that Python calls."""
inner = register_jitable(**_OPTIONS)
"""For functions that compiled code calls. From Python they stay plain functions."""
per_row = register_jitable(forceinline=True, **_OPTIONS)
"""As `inner`, for functions that run for every row, where a call would cost more than the work."""
