"""A pool that stays in a folder of Parquet files, and may be larger than memory."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import pyarrow as pa

from fewlabels._arrays import Data, Floats, Ints, Matrix, stacked
from fewlabels._parallel import spread
from fewlabels._progress import track
from fewlabels.errors import InputError
from fewlabels.features.copies import fingerprints, originals
from fewlabels.features.pool import joined_results, scan_blocks
from fewlabels.io.parts import Part, check_unchanged
from fewlabels.project.ledger import Ledger
from fewlabels.project.stored import StoredPool

if TYPE_CHECKING:
    from fewlabels.features.table import TableEncoder

_SAMPLE_ROWS = 100_000
_FEW_ROWS = 50_000
_REMEMBERED_ROWS = 100_000


class OutsidePool(StoredPool):
    """Features are worked out a part at a time, when they are wanted, and are not stored."""

    def __init__(self, ledger: Ledger) -> None:
        self._folder = ledger.path.parent / ledger.settings()["folder"]
        super().__init__(ledger)
        check_unchanged(self._folder, self.settings["files"])

    def identity(self) -> str:
        """Texts are embedded when they are wanted, so the model's weights count too."""
        return super().identity() + self.featurizer.model_identity()

    @property
    def is_prepared(self) -> bool:
        """Always: the rows may be too many to read in any other way."""
        return True

    def check_output(self, path: Path) -> None:
        if path.suffix == ".parquet" and path.resolve().is_relative_to(self._folder.resolve()):
            raise InputError(f"{path} is among the project's own rows. Choose another place.")

    @cached_property
    def features(self) -> Matrix:
        return _Features(self)

    def scan(
        self,
        function: Callable[..., Any],
        rows: Ints,
        *,
        features: bool,
        threads: bool = False,
        beside: Callable[[Ints], tuple[Any, ...]] | None = None,
    ) -> Floats:
        if features and len(rows) <= _FEW_ROWS:
            # So few rows are likely to be wanted again, by the next fold or the next model.
            known, further = self.features[rows], beside(rows) if beside else ()
            return _in_blocks(function, known.__getitem__, len(rows), further, threads)
        work = partial(_apply, function, self.featurizer, features, threads)
        order = np.argsort(rows, kind="stable")
        results = self._by_part(work, rows[order], self.used_columns, "Scoring rows", beside)
        return stacked(results, len(rows))[np.argsort(order, kind="stable")]

    def compute(self, frame: pd.DataFrame | None = None) -> None:
        """Fit the featurizer on a random sample, and find the copies among all rows."""
        rng = np.random.default_rng(self.settings["seed"])
        sample = np.sort(rng.choice(len(self), min(len(self), _SAMPLE_ROWS), replace=False))
        frames = self._by_part(pd.DataFrame, sample, self.layout.inputs, "Sampling rows")
        self.featurizer = self._stored_featurizer() or self._new_featurizer().fit(
            pd.concat(frames, ignore_index=True)
        )
        self.originals = everything = np.arange(len(self))
        if not self.used_columns:
            return
        prints = self._by_part(fingerprints, everything, self.used_columns, "Finding copies")
        self.originals = originals(stacked(prints, len(self)))

    def _by_part(
        self,
        work: Callable[..., Any],
        rows: Ints,
        columns: list[str],
        doing: str,
        beside: Callable[[Ints], tuple[Any, ...]] | None = None,
    ) -> Any:
        """Apply `work` to each part's share of ascending `rows`, on the cluster if there is one."""
        cut = self._cut(rows)
        shares = [(part, at, beside(part.start + at) if beside else ()) for part, at in cut]
        return track(spread(partial(_on_share, work, columns), shares), doing, total=len(shares))

    def _save_features(self) -> None:
        """They are as large as the rows."""

    def _part(self, start: int, count: int, source: dict[str, Any] | None) -> Part:
        assert source is not None
        file = (self._folder / source["file"]).resolve()
        return Part(start, count, file, tuple(source["groups"]), source.get("schema"))

    def _reader(self, part: Part, columns: list[str] | None = None) -> Callable[[], pa.Table]:
        return partial(part.read, columns)


@dataclass
class _Features:
    """Stands in for the feature matrix. Each fetch reads files, so recent rows are remembered."""

    pool: OutsidePool

    def __post_init__(self) -> None:
        self._rows: Ints = np.zeros(1, dtype=np.intp)
        self._known = self._fetch(self._rows)
        self.shape = (len(self.pool), self._known.shape[1])
        self.dtype = self._known.dtype

    def __getitem__(self, rows: Ints | slice) -> Matrix:
        if isinstance(rows, slice):
            rows = np.arange(*rows.indices(len(self.pool)))
        if len(new := np.setdiff1d(rows, self._rows)):
            keep = np.isin(self._rows, rows) | (len(self._rows) < _REMEMBERED_ROWS)
            held = np.concatenate([self._rows[keep], new])
            known = stacked([self._known[keep], self._fetch(new)], len(held))
            order = np.argsort(held)
            self._rows, self._known = held[order], known[order]
        return self._known[np.searchsorted(self._rows, rows)]

    def _fetch(self, rows: Ints) -> Matrix:
        pool = self.pool
        pieces = pool._by_part(pool.featurizer.transform, rows, pool.used_columns, "Reading rows")
        return stacked(pieces, len(rows))


def _on_share(
    work: Callable[..., Any], columns: list[str], share: tuple[Part, Ints, tuple[Any, ...]]
) -> Any:
    part, rows, further = share
    if not columns:
        return work(pd.DataFrame(index=range(len(rows))), *further)
    return work(part.read(columns).take(rows).to_pandas(), *further)


def _apply(
    function: Callable[..., Any],
    featurizer: TableEncoder,
    features: bool,
    threads: bool,
    frame: pd.DataFrame,
    *further: Any,
) -> Floats:
    prepare = featurizer.transform if features else featurizer.typed
    return _in_blocks(
        function, lambda block: prepare(frame.iloc[block]), len(frame), further, threads
    )


def _in_blocks(
    function: Callable[..., Any],
    fetch: Callable[[slice], Data],
    count: int,
    further: tuple[Any, ...],
    threads: bool,
) -> Floats:
    cut = scan_blocks(count, threads=threads)
    calls = ((fetch(block), *(values[block] for values in further)) for block in cut)
    return joined_results(lambda arguments: function(*arguments), calls, threads=threads)
