"""Pruning a table, a libsvm file or a folder of Parquet files, chunk by chunk."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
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
from fewlabels.labels.gaps import Gaps
from fewlabels.stream.files.chunk import Chunk
from fewlabels.stream.files.frames import FrameEncoder, beside
from fewlabels.stream.files.labels import Spellings
from fewlabels.stream.files.source import Source
from fewlabels.stream.order import Order
from fewlabels.stream.pruning import Guide, Pruned, check_order


class Pruner:
    """One pass. It counts the rows `seen`, `unlabeled` and `kept`. Options are those of `prune`."""

    def __init__(self, **options: Any) -> None:
        self._options = options
        self.seen = self.unlabeled = self.kept = 0
        self.order = Order()

    def _pruned(self, chunks: Iterable[Chunk]) -> Iterator[tuple[Any, Pruned, int]]:
        """Each chunk as it was read, what is kept of it, and the number of its first row."""
        guide, spellings = Guide(**self._options), Spellings()
        for chunk in chunks:
            labeled = np.flatnonzero(chunk.labels.keys >= 0)
            kept = guide.keep(chunk.X[labeled], spellings.over(chunk.labels.of(labeled)))
            yield chunk.original, kept._replace(rows=labeled[kept.rows]), self.seen
            self.unlabeled += chunk.X.shape[0] - len(labeled)
            self.seen, self.kept = self.seen + chunk.X.shape[0], self.kept + len(kept.rows)
        self.order = guide.order()

    def _check_kept(self) -> None:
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

    def write_table(self, source: Source, encoder: FrameEncoder, output: Path, force: bool) -> None:
        chunks = track(source.table(encoder, keep_cells=True), "Pruning")
        self._write(self.frames(chunks), output, force)

    def write_folder(
        self, folder: Path, label: str, kinds: dict[str, str], gaps: Gaps, output: Path, force: bool
    ) -> None:
        """Prune each part of a folder of Parquet files on its own, on a cluster if there is one."""
        parts = folder_parts(folder)
        results = spread(partial(_prune_part, label, kinds, gaps.declared, self._options), parts)

        def counted() -> Iterator[pd.DataFrame]:
            for frame, part, met in track(results, "Pruning", total=len(parts)):
                gaps.names(met)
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
            for block, kept, _ in self._pruned(track(source.libsvm(), "Pruning")):
                lines.writelines(map(block.line, kept.rows))
                np.savetxt(numbers, kept.weights, "%.9g")
            self._check_kept()


def _prune_part(
    label: str, kinds: dict[str, str], classes: list[str], options: dict[str, Any], part: Part
) -> tuple[pd.DataFrame, Pruner, list[str]]:
    seed = np.random.SeedSequence([options.get("seed", 0), part.start]).generate_state(1)[0]
    pruner = Pruner(**options | {"seed": int(seed)})
    # Arrow's types keep a column's type the same in parts with gaps and parts without.
    frame = part.read().to_pandas(types_mapper=pd.ArrowDtype)
    gaps = Gaps(classes)
    encoder = FrameEncoder(label, GrowingFeatures(kinds), gaps, first=part.start)
    kept = pd.concat(pruner.frames(encoder.chunks([frame])))
    return kept.assign(row_id=kept["row_id"] + part.start), pruner, gaps.met
