"""Spreading independent runs over this machine's cores, or over a Dask cluster."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import nullcontext
from typing import Any, TypeVar

import joblib

from fewlabels.progress import quiet, track
from fewlabels.workers import cluster_client

Result = TypeVar("Result")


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
    client = cluster_client()
    with joblib.parallel_config("dask", client=client) if client else nullcontext():
        parallel = joblib.Parallel(jobs, return_as="generator_unordered", batch_size=1)
    done = parallel(joblib.delayed(_keyed)(key, function, *run) for key, run in runs.items())
    return track(done, description, total=len(runs))


def _keyed(key: int, function: Callable[..., Result], *arguments: Any) -> tuple[int, Result]:
    # Otherwise a forest inside a run would send each tree to Dask, and add them up in any order.
    with quiet(), joblib.parallel_config("threading", n_jobs=1):
        return key, function(*arguments)
