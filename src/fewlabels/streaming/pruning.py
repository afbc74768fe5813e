"""Pruning a table or a libsvm file, chunk by chunk."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fewlabels.errors import InputError
from fewlabels.features.growing import GrowingFeatures
from fewlabels.progress import track
from fewlabels.stream.pruning import Pruned, prune_chunks
from fewlabels.streaming.chunks import Chunk, Source
from fewlabels.streaming.frames import FrameEncoder, beside
from fewlabels.streaming.labels import Spellings
from fewlabels.tables.writing import atomic_write, write_table


class Pruner:
    """One pass. It counts the rows `seen`, `unlabeled` and `kept`. Options are those of `prune`."""

    def __init__(self, **options: Any) -> None:
        self._options = options
        self.seen = self.unlabeled = self.kept = 0

    def _pruned(self, chunks: Iterable[Chunk]) -> Iterator[tuple[Any, Pruned, int]]:
        """Each chunk as it was read, what is kept of it, and the number of its first row."""
        spellings, current = Spellings(), []

        def pairs() -> Iterator[tuple[Any, Any]]:
            for chunk in chunks:
                labeled = np.flatnonzero(chunk.labels.keys >= 0)
                current.append((chunk, labeled))
                self.unlabeled += chunk.X.shape[0] - len(labeled)
                labels = chunk.labels._replace(keys=chunk.labels.keys[labeled])
                yield chunk.X[labeled], spellings.over(labels)

        for kept in prune_chunks(pairs(), **self._options):
            chunk, labeled = current.pop()
            yield chunk.original, kept._replace(rows=labeled[kept.rows]), self.seen
            self.seen, self.kept = self.seen + chunk.X.shape[0], self.kept + len(kept.rows)
        if not self.kept:
            raise InputError("There is no row with a label, so there is nothing to prune.")

    def frames(self, chunks: Iterable[Chunk]) -> Iterator[pd.DataFrame]:
        for frame, kept, first in self._pruned(chunks):
            ours = {"row_id": first + kept.rows, "chance": kept.chances}
            yield beside(ours | {"sample_weight": kept.weights}, frame.iloc[kept.rows])

    def write_table(self, source: Source, encoder: FrameEncoder, output: Path, force: bool) -> None:
        chunks = track(source.table(encoder, keep_cells=True), "Pruning")
        write_table(self.frames(chunks), output, force=force)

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


def prune_frames(
    frames: Iterable[pd.DataFrame],
    *,
    label: str,
    kinds: dict[str, str] | None = None,
    **options: Any,
) -> Iterator[pd.DataFrame]:
    """The kept rows of each frame, after the columns `row_id`, `chance` and `sample_weight`.

    >>> frame = pd.DataFrame({"town": ["Ayr", "Ely"] * 50, "sold": ["yes", "no"] * 50})
    >>> list(next(prune_frames([frame], label="sold", share=0.2)))
    ['row_id', 'chance', 'sample_weight', 'town', 'sold']
    """
    return Pruner(**options).frames(FrameEncoder(label, GrowingFeatures(kinds)).chunks(frames))
