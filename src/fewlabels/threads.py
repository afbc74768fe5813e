"""Keeping linear algebra on one thread where more would slow it down."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any


@contextmanager
def one_thread() -> Iterator[None]:
    """Limit BLAS within a block, or as a decorator within a function.

    NumPy and SciPy each bring a pool of threads that spin while they wait. Between many small
    products the pools starve each other, and a round takes four times as long as on one thread.
    """
    with _controller().limit(limits=1, user_api="blas"):
        yield


@cache
def _controller() -> Any:
    import scipy.linalg  # noqa: F401  The controller knows only the libraries loaded before it.
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
