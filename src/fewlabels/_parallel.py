"""Parallel work: on threads, on processes or on a Dask cluster, and the limit on BLAS threads."""

import ctypes
import os
import platform
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, nullcontext
from contextvars import ContextVar, copy_context
from functools import cache
from itertools import chain, islice
from typing import Any, TypeVar

from fewlabels._progress import quiet, track
from fewlabels.errors import FewLabelsError, InputError

Item = TypeVar("Item")
Result = TypeVar("Result")

_client: ContextVar[Any] = ContextVar("client", default=None)
_on_a_thread = ContextVar("on a thread", default=False)
# Each thread holds a block in memory, and beyond a few they only queue for the interpreter.
_MOST_THREADS = 8
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _GLIBC_MMAP_THRESHOLD = -1, -3, 2**17


@contextmanager
def cluster(where: Any = "local") -> Iterator[None]:
    """Within this block, work that goes by parts or by trials runs on Dask.

    `where` is a scheduler's address, a `distributed.Client`, or "local", which starts a cluster on
    this machine's loopback address. Workers must see the same files under the same paths.

    Examples
    --------
    >>> with cluster("local"):
    ...     list(spread(abs, [-1, 2]))
    [1, 2]
    """
    try:
        from distributed import Client, LocalCluster
    except ImportError as error:
        raise FewLabelsError("This needs Dask: install fewlabels with its `dask` extra.") from error

    with ExitStack() as stack:
        if where == "local":
            local = LocalCluster(host="127.0.0.1", dashboard_address=None, threads_per_worker=1)
            where = stack.enter_context(local)
        if not isinstance(where, Client):
            try:
                where = stack.enter_context(Client(where, timeout=10))
            except (OSError, ValueError) as error:
                raise InputError(f"No Dask scheduler answers at {where}: {error}") from error
        stack.callback(_client.reset, _client.set(where))
        yield


def cluster_client() -> Any:
    """The client of the enclosing `cluster`, or None."""
    return _client.get()


def spread(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like `map`, on the cluster if there is one. Results come in order, a few at a time."""
    client = cluster_client()
    if client is None:
        yield from map(function, items)
        return
    # A task, unlike scattered data, is computed again when the worker that held it dies.
    shared = client.submit(_identity, _Opaque(function), pure=False)
    ahead = 2 * max(1, sum(client.nthreads().values()))
    running: deque[Any] = deque()
    for item in items:
        running.append(client.submit(_call, shared, _Opaque(item), pure=False))
        if len(running) > ahead:
            yield running.popleft().result()
    while running:
        yield running.popleft().result()


def thread_count() -> int:
    """As many as Arrow uses: one for each core, or `OMP_NUM_THREADS`."""
    import pyarrow as pa

    return 1 if _on_a_thread.get() else min(pa.cpu_count(), _MOST_THREADS)


def threaded(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like `map`, on threads, a few items ahead. `items` is read on the caller's thread.

    >>> list(threaded(abs, [-1, 2, -3]))
    [1, 2, 3]
    """
    items, threads = iter(items), thread_count()
    first = list(islice(items, 2)) if threads > 1 else []
    if len(first) < 2:
        yield from map(function, chain(first, items))
        return

    def call(item: Item) -> Result:
        _on_a_thread.set(True)
        return function(item)

    running: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads) as executor:
        for item in chain(first, items):
            running.append(executor.submit(copy_context().run, call, item))
            if len(running) > threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


@contextmanager
def meanwhile(work: Callable[[], Result]) -> Iterator[Callable[[], Result]]:
    """Do `work` on another thread during the block, which is given a function that awaits it.

    >>> with meanwhile(lambda: 6 * 7) as result:
    ...     result()
    42
    """
    if thread_count() == 1:
        yield work
        return
    with ThreadPoolExecutor(1) as executor:
        yield executor.submit(copy_context().run, work).result


def in_parallel(
    function: Callable[..., Result],
    runs: Mapping[int, tuple[Any, ...]],
    *,
    jobs: int | None,
    description: str,
) -> Iterator[tuple[int, Result]]:
    """Call `function` on each run's arguments, and give its key and result as soon as it ends.

    Within `fewlabels.cluster`, joblib sends the calls to Dask.

    >>> dict(in_parallel(pow, {0: (2, 3), 1: (3, 2)}, jobs=1, description="Raising"))
    {0: 8, 1: 9}
    """
    import joblib

    client = cluster_client()
    with joblib.parallel_config("dask", client=client) if client else nullcontext():
        parallel = joblib.Parallel(jobs, return_as="generator_unordered", batch_size=1)
    done = parallel(joblib.delayed(_keyed)(key, function, *run) for key, run in runs.items())
    return track(done, description, total=len(runs))


def _keyed(key: int, function: Callable[..., Result], *arguments: Any) -> tuple[int, Result]:
    import joblib

    # Otherwise a forest inside a run would send each tree to Dask, and add them up in any order.
    with quiet(), joblib.parallel_config("threading", n_jobs=1):
        return key, function(*arguments)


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


class _Opaque:
    """Keeps Dask from taking a tuple or a callable for a task of its own."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _identity(function: _Opaque) -> _Opaque:
    return function


def _call(function: _Opaque, item: _Opaque) -> Any:
    with _reusing_memory():
        return function.value(item.value)


@contextmanager
def _reusing_memory() -> Iterator[None]:
    """Let glibc keep freed blocks for a while, although Dask tells its workers to return them.

    Otherwise each temporary array is mapped afresh, and scoring rows takes twice as long.
    """
    usual = os.environ.get("MALLOC_TRIM_THRESHOLD_", "")
    if not usual.isdigit() or platform.libc_ver()[0] != "glibc":
        yield
        return
    mallopt = ctypes.CDLL(None).mallopt
    mallopt(_M_MMAP_THRESHOLD, 2**25)
    mallopt(_M_TRIM_THRESHOLD, 2**26)
    try:
        yield
    finally:
        mallopt(_M_MMAP_THRESHOLD, _GLIBC_MMAP_THRESHOLD)
        mallopt(_M_TRIM_THRESHOLD, int(usual))
