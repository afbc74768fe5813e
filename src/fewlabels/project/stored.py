"""A pool whose rows, and whose cached features, are in the project file."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property, partial
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from fewlabels._arrays import Data, Floats, Ints, Matrix
from fewlabels._parallel import threaded
from fewlabels._progress import track
from fewlabels.errors import InputError, ProjectError, examples
from fewlabels.features.copies import find_originals
from fewlabels.features.pool import Pool
from fewlabels.io.layout import Layout
from fewlabels.io.names import with_columns
from fewlabels.io.parts import Part, conformed, unpacked
from fewlabels.project import feature_cache
from fewlabels.project.ledger import Ledger
from fewlabels.project.old_embeddings import check_same_vectors, unprobed
from fewlabels.project.results import from_bytes, sealed, to_bytes
from fewlabels.project.sources import as_frame

if TYPE_CHECKING:
    from fewlabels.features.columns.column import Column
    from fewlabels.features.table import TableEncoder
    from fewlabels.labels.guesses import Guesses

# Raise this when a stored featurizer would give other features: old caches are then made anew.
_CACHE_VERSION = b"1"
_CHECKED_ROWS = 8
_RUN_ROWS = 32_768


class Computed(NamedTuple):
    """All that is worked out from the rows alone."""

    featurizer: TableEncoder
    features: Matrix
    originals: Ints


class StoredPool(Pool):
    """Reads no more of the file than each job needs."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self.settings = ledger.settings()
        self.layout = Layout.of(self.settings)
        pictures = self.settings.get("pictures")
        self.picture_folder = pictures and (ledger.path.parent / pictures).resolve()
        self.parts = [self._part(*found) for found in ledger.parts()]
        self._starts = np.array([part.start for part in self.parts])

    def __len__(self) -> int:
        return self.parts[-1].start + self.parts[-1].count

    def identity(self) -> str:
        """Differs between pools whose features or vectors may differ, given the same entries."""
        return json.dumps(self.settings, sort_keys=True)

    @cached_property
    def schema(self) -> pa.Schema:
        """The columns and their types, which the latest part has in full."""
        return unpacked(self._ledger.part_rows(self.parts[-1].start)).schema

    @property
    def first_columns(self) -> list[str]:
        """The columns that the project was made with."""
        return self.settings.get("first_columns", self.layout.columns)

    def check_output(self, path: Path) -> None:
        """Refuse a file to write that would become part of the pool."""

    def table(self, positions: Ints | slice, columns: list[str] | None = None) -> pa.Table:
        """Rows as they came, in the order of `positions`."""
        if isinstance(positions, slice):
            positions = np.arange(*positions.indices(len(self)))
        if not len(positions):
            return self._reader(self.parts[0], columns)()[:0]
        order = np.argsort(positions, kind="stable")
        shares = ((self._reader(part, columns), at) for part, at in self._cut(positions[order]))
        pieces = threaded(lambda share: share[0]().take(share[1]), shares)
        return pa.concat_tables(pieces).take(np.argsort(order))

    def frame(self, positions: Ints | slice, columns: list[str]) -> pd.DataFrame:
        """Some columns of `table`, or none: a pool with guesses needs no other."""
        if columns:
            return self._located(self.table(positions, columns).to_pandas())
        return pd.DataFrame(index=range(len(np.arange(len(self))[positions])))

    def runs(self, description: str) -> Iterator[pa.Table]:
        """All rows in order, in runs that are worth handling at once."""
        runs = [list(run) for _, run in groupby(self.parts, lambda part: part.start // _RUN_ROWS)]
        readers = (list(map(self._reader, run)) for run in track(runs, description))
        return threaded(
            lambda run: pa.concat_tables(read() for read in run).combine_chunks(), readers
        )

    def rows(self, positions: Ints | slice) -> Data:
        if isinstance(positions, slice):
            positions = np.arange(*positions.indices(len(self)))
        return self.featurizer.typed(self.frame(positions, self.layout.inputs), positions=positions)

    def alike(self, X: Data) -> Data:
        return self.featurizer.typed(self.inputs_of(X))

    def new_features(self, X: Data) -> Matrix:
        self.check_model()
        return self.featurizer.transform(self.inputs_of(X))

    def check_model(self) -> None:
        """Before anything new is embedded: refuse another model than the one that read the rows."""
        if unprobed(self.featurizer):
            some = slice(_CHECKED_ROWS)
            rows = self.frame(some, self.layout.inputs)
            check_same_vectors(self.featurizer, rows, self.features[some])

    def embedded(self, texts: list[str]) -> Floats:
        """They are kept in the file, so that a copy of it needs no embedding model either."""
        kept = {text: self._ledger.cache(f"text {text}") or b"" for text in texts}
        if missing := [text for text, data in kept.items() if not data]:
            self.check_model()
            vectors = super().embedded(missing)
            kept |= dict(zip(missing, map(to_bytes, vectors), strict=True))
            for text in missing:
                self._ledger.offer_cache(f"text {text}", kept[text])
        return np.array([from_bytes(kept[text])[0] for text in texts])

    def kept(self, name: str, compute: Callable[[], Any], key: str = "") -> Any:
        from fewlabels.models.parts import pack, unpack

        def basis() -> bytes:
            return json.dumps([len(self), self.identity(), key]).encode() + _CACHE_VERSION

        name = f"{feature_cache.NAME} {name}"  # So that it is dropped with them.
        return unpack(sealed(self._ledger, name, basis, lambda: pack(compute())))

    def inputs_of(self, X: Data) -> pd.DataFrame:
        """New rows as a frame, once it is known that they have every column in use."""
        frame = with_columns(as_frame(X), self.layout)
        self.check_vectors(frame)
        if missing := [name for name in self.used_columns if name not in frame]:
            raise InputError(f"The new rows lack these columns: {examples(missing, most=20)}.")
        return frame

    def check_vectors(self, frame: pd.DataFrame) -> None:
        """Refuse new rows that do not have as many of the user's own features as the pool."""
        wanted, given = len(self.layout.vectors), len(Layout(list(frame)).vectors)
        if given != wanted:
            raise InputError(
                f"The project's rows have {wanted} features from a .npy file, and the new rows "
                f"have {given}. Give them with --features (in Python, to export_predictions)."
            )

    @property
    def is_prepared(self) -> bool:
        """Whether the featurizer has been fitted, here or by another process."""
        return "featurizer" in self.__dict__ or self._ledger.has_stored("featurizer")

    @cached_property
    def columns(self) -> list[Column]:
        """How each input is read. That can be told before any feature has been worked out."""
        if self.is_prepared:
            return self.featurizer.columns_
        from fewlabels.features.columns.inputs import Columns
        from fewlabels.features.columns.kinds import read_pool

        table = Columns(self.frame(slice(None), self.layout.inputs))
        return [column for column, _ in read_pool(table, self._new_featurizer().kinds)]

    @property
    def used_columns(self) -> list[str]:
        return _used(self.columns)

    @cached_property
    def guesses(self) -> Guesses | None:
        if not (layout := self.layout).guesses:
            return None
        from fewlabels.labels.guesses import read_guesses

        frame = self.frame(slice(None), list(dict.fromkeys([*layout.guesses, *layout.confidences])))
        return read_guesses(*layout.guesses_in(frame), len(self))

    @property
    def guess_columns(self) -> Layout | None:
        if not (layout := self.layout).guesses:
            return None
        return Layout.of_guesses(layout.guesses, layout.confidences, layout.has_tags)

    @cached_property
    def texts(self) -> pd.DataFrame:
        names = [column.name for column in self.columns if column.kind == "text"]
        return self.frame(slice(None), names) if names else pd.DataFrame()

    @cached_property
    def featurizer(self) -> TableEncoder:
        with self._ledger.transaction(writing=False):
            if self._caches_fit() and (stored := self._stored_featurizer()):
                return stored
        return self._renewed("featurizer")

    @cached_property
    def features(self) -> Matrix:
        with self._ledger.transaction(writing=False):
            if self._caches_fit():
                return feature_cache.loaded(self._cache)
        return self._renewed("features")

    @cached_property
    def originals(self) -> Ints:
        with self._ledger.transaction(writing=False):
            if self._caches_fit():
                copies, firsts = from_bytes(self._cache("copies"))
                found = np.arange(len(self))
                found[copies] = firsts
                return found
        if not self.is_prepared:
            return _originals(self.frame(slice(None), self.used_columns), self.columns)
        return self._renewed("originals")

    def compute(self, frame: pd.DataFrame | None = None) -> None:
        """Work out the features and find the copies, from all rows. `frame` may hold them."""
        if frame is None:
            frame = self.frame(slice(None), self.layout.inputs)
        frame = self._located(frame[self.layout.inputs])
        if featurizer := self._stored_featurizer():
            features = featurizer.refit_transform(frame)
        else:
            featurizer = self._new_featurizer()
            features = featurizer.fit_transform(frame)
        self.adopt(Computed(featurizer, features, _originals(frame, featurizer.columns_)))

    def grown(self, frame: pd.DataFrame) -> Computed:
        """What `compute` is to find once the pool has become `frame`. Nothing here changes."""
        self.check_model()
        featurizer = type(self.featurizer).from_json(self.featurizer.to_json(private=True))
        features = featurizer.refit_transform(self._located(frame), start=len(self))
        return Computed(featurizer, features, _originals(frame, featurizer.columns_))

    def adopt(self, computed: Computed) -> None:
        self.featurizer, self.features, self.originals = computed

    def save_caches(self) -> None:
        """Keep what `compute` found in the file."""
        copies = np.flatnonzero(self.originals != np.arange(len(self.originals)))
        with self._ledger.transaction():
            self._ledger.drop_caches(feature_cache.NAME)
            self._ledger.save_cache("version", _CACHE_VERSION)
            self._ledger.store("featurizer", self.featurizer.to_json(private=True).encode())
            self._ledger.save_cache("copies", to_bytes(copies, self.originals[copies]))
            self._save_features()

    def _located(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Stored rows, marked with where their pictures are."""
        if self.picture_folder:
            frame.attrs["folder"] = str(self.picture_folder)
        return frame

    def _save_features(self) -> None:
        for name, data in feature_cache.entries(self.features):
            self._ledger.save_cache(name, data)

    def _new_featurizer(self) -> TableEncoder:
        from fewlabels.features.table import TableEncoder

        kinds = self.settings["kinds"] | dict.fromkeys(self.layout.vectors, "number")
        return TableEncoder(
            kinds=kinds, embedding=self.settings["embedding"], allow_empty=bool(self.layout.guesses)
        )

    def _stored_featurizer(self) -> TableEncoder | None:
        from fewlabels.features.table import TableEncoder

        data = self._ledger.stored("featurizer")
        return None if data is None else TableEncoder.from_json(data.decode())

    def _is_latest(self) -> bool:
        """Whether no rows have been appended since this pool was opened."""
        return self._ledger.row_count() == len(self)

    def _caches_fit(self) -> bool:
        return self._is_latest() and self._ledger.cache("version") == _CACHE_VERSION

    def prepare(self) -> None:
        """Work out the features and keep them, unless the file has them."""
        if not self._caches_fit():
            self._renewed("featurizer")

    def _renewed(self, name: str) -> Any:
        """One of the results of `compute`, where the file's caches cannot give it."""
        self.compute()
        # A read-only project works all the same, only slower.
        with suppress(ProjectError), self._ledger.transaction():
            if self._is_latest():
                self.save_caches()
        return self.__dict__[name]

    def _cache(self, name: str) -> Any:
        if (data := self._ledger.cache(name)) is None:
            raise ProjectError(f"{self._ledger.path} is damaged; restore it from a copy.")
        return data

    def _part(self, start: int, count: int, source: dict[str, Any] | None) -> Part:
        return Part(start, count)

    def _reader(self, part: Part, columns: list[str] | None = None) -> Callable[[], pa.Table]:
        """What is left of reading a part once the ledger has done its share. Any thread may."""
        read = partial(unpacked, self._ledger.part_rows(part.start), columns)
        if "first_columns" not in self.settings:
            return read
        # An append may have added columns since, or widened their types.
        schema = self.schema if columns is None else pa.schema(map(self.schema.field, columns))
        return lambda: conformed(read(), schema, part.count)

    def _cut(self, rows: Ints) -> list[tuple[Part, Ints]]:
        """Divide ascending rows among the parts, as positions within each."""
        pieces = np.split(rows, np.searchsorted(rows, self._starts[1:]))
        return [(p, at - p.start) for p, at in zip(self.parts, pieces, strict=True) if len(at)]


def _used(columns: list[Column]) -> list[str]:
    return [column.name for column in columns if column.kind != "ignore"]


def _originals(frame: pd.DataFrame, columns: list[Column]) -> Ints:
    return find_originals(frame[used]) if (used := _used(columns)) else np.arange(len(frame))
