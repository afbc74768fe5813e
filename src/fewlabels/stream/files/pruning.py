"""Pruning a table, a libsvm file or a folder of Parquet files, chunk by chunk."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from copy import deepcopy
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fewlabels._parallel import spread
from fewlabels._progress import track
from fewlabels.errors import InputError
from fewlabels.features.growing import GrowingFeatures
from fewlabels.io.parts import Part, folder_parts
from fewlabels.io.writing import atomic_write, write_table
from fewlabels.labels.column import LabelColumn
from fewlabels.stream.files.frames import FrameEncoder, beside
from fewlabels.stream.files.labels import check_labels
from fewlabels.stream.files.source import Chunk, Source
from fewlabels.stream.order import Order
from fewlabels.stream.pruning import Guide, Pruned, check_order


class Pruner:
    """One pass. It counts the rows `seen`, `unlabeled` and `kept`. Options are those of `prune`."""

    def __init__(self, labels: LabelColumn, kinds: dict[str, str], **options: Any) -> None:
        self.labels, self._kinds, self._options = labels, kinds, options
        self.seen = self.unlabeled = self.kept = 0
        self.order = Order()

    def _pruned(self, chunks: Iterable[Chunk]) -> Iterator[tuple[Any, Pruned, int]]:
        """Each chunk as it was read, what is kept of it, and the number of its first row."""
        guide = Guide(**self._options)
        for chunk in chunks:
            labeled = np.flatnonzero(chunk.labels.keys >= 0)
            kept = guide.keep(chunk.X[labeled], chunk.labels.of(labeled))
            yield chunk.original, kept._replace(rows=labeled[kept.rows]), self.seen
            self.unlabeled += chunk.X.shape[0] - len(labeled)
            self.seen, self.kept = self.seen + chunk.X.shape[0], self.kept + len(kept.rows)
        self.order = guide.order()

    def _check_kept(self, *, is_libsvm: bool = False) -> None:
        check_labels(self.labels, is_libsvm=is_libsvm)
        if not self.kept:
            raise InputError("There is no row with a label, so there is nothing to prune.")
        check_order(self.order)

    def frames(self, chunks: Iterable[Chunk]) -> Iterator[pd.DataFrame]:
        for frame, kept, first in self._pruned(chunks):
            ours = {"row_id": first + kept.rows, "chance": kept.chances}
            yield beside(ours | {"sample_weight": kept.weights}, frame.iloc[kept.rows])

    def _write(self, frames: Iterable[pd.DataFrame], output: Path, force: bool) -> None:
        def checked() -> Iterator[pd.DataFrame]:
            yield from frames
            self._check_kept()

        write_table(checked(), output, force=force)

    def write_table(self, source: Source, output: Path, force: bool) -> None:
        encoder = FrameEncoder(self.labels, GrowingFeatures(self._kinds))
        chunks = track(source.table(encoder, keep_cells=True), "Pruning")
        self._write(self.frames(chunks), output, force)

    def write_folder(self, folder: Path, output: Path, force: bool) -> None:
        """Prune each part of a folder of Parquet files on its own, on a cluster if there is one."""
        parts = folder_parts(folder)
        results = spread(deepcopy(self)._prune_part, parts)

        def counted() -> Iterator[pd.DataFrame]:
            for frame, part in track(results, "Pruning", total=len(parts)):
                self.labels.add(part.labels.counts)
                self.seen, self.unlabeled = self.seen + part.seen, self.unlabeled + part.unlabeled
                self.kept, self.order = self.kept + part.kept, self.order + part.order
                yield frame

        self._write(counted(), output, force)

    def write_libsvm(self, source: Source, output: Path, weights: Path, force: bool) -> None:
        """Write the kept lines as they were. The format has no weights, so they get a file."""
        if output.suffix.lower() in (".csv", ".tsv", ".parquet", ".xlsx", ".jsonl", ".gz"):
            raise InputError(f"libsvm text is pruned to plain libsvm text, not to {output.suffix}.")
        with (
            atomic_write(output, force=force) as lines_path,
            atomic_write(weights, force=force) as weights_path,
            lines_path.open("wb") as lines,
            weights_path.open("wb") as numbers,
        ):
            for block, kept, _ in self._pruned(track(source.libsvm(self.labels), "Pruning")):
                lines.writelines(map(block.line, kept.rows))
                np.savetxt(numbers, kept.weights, "%.9g")
            self._check_kept(is_libsvm=True)

    def _prune_part(self, part: Part) -> tuple[pd.DataFrame, Pruner]:
        seeds = np.random.SeedSequence([self._options.get("seed", 0), part.start])
        options = self._options | {"seed": int(seeds.generate_state(1)[0])}
        pruner = Pruner(deepcopy(self.labels), self._kinds, **options)
        # Arrow's types keep a column's type the same in parts with gaps and parts without.
        frame = part.read().to_pandas(types_mapper=pd.ArrowDtype)
        encoder = FrameEncoder(pruner.labels, GrowingFeatures(self._kinds), first=part.start)
        kept = pd.concat(pruner.frames(encoder.chunks([frame])))
        return kept.assign(row_id=kept["row_id"] + part.start), pruner
