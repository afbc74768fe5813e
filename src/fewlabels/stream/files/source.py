"""A file or a pipe as chunks of features and labels, in constant memory.

pandas and Arrow load only for tables, as they would slow the start of a libsvm run.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple

import numpy as np
from scipy import sparse

from fewlabels._arrays import Matrix
from fewlabels.io.byte_scanning import whole_lines
from fewlabels.io.libsvm import Block, read_libsvm
from fewlabels.io.pipes import joined
from fewlabels.io.sources import opened
from fewlabels.labels.column import LabelColumn
from fewlabels.stream.files.labels import chunk_labels
from fewlabels.stream.labels import Labels

if TYPE_CHECKING:
    import pandas as pd

    from fewlabels.stream.files.frames import FrameEncoder

_HEAD_BYTES = 2**16
_LIBSVM_START = re.compile(
    rb"(?:\xef\xbb\xbf)?(?:[ \t]*(?:[-+.\d?]+[ \t]*)?(?:#.*)?\r?\n)*+"
    rb"[ \t]*(?:(?:[^\s,;]+|[\d,]+(?= \d+:\S+ \d+:))[ \t]+)?(?:qid:\S+[ \t]+)?"
    rb"\d+:[^\s,;]+(?:[ \t]+\d+:|[ \t]*(?:[#\r\n]|\Z))"
)


class Chunk(NamedTuple):
    """Rows for the learner, and the same rows as they were read, where those were kept."""

    X: Matrix
    labels: Labels
    original: pd.DataFrame | Block | None


class Source:
    """An open file or pipe, and whether it holds libsvm text."""

    def __init__(self, file: BinaryIO, **reading: Any) -> None:
        with opened(file) as self._opened:
            self.name, self._head = self._opened.name, self._opened.head[:_HEAD_BYTES]
        self.is_libsvm, self._reading = bool(_LIBSVM_START.match(self._head)), reading

    def _libsvm_blocks(self) -> Iterator[Block]:
        with opened(self._opened) as source:
            yield from read_libsvm(source.unread())

    def _line_blocks(self, first_lines: int) -> Iterator[bytes]:
        """The header, then the first lines, then blocks of the rest."""
        with opened(self._opened) as source:
            file = source.unread()
            yield file.readline()
            yield b"".join(file.readline(2**20) for _ in range(first_lines))
            yield from whole_lines(file)

    def libsvm(self, labels: LabelColumn, width: int = 0) -> Iterator[Chunk]:
        """Chunks at least `width` wide."""
        for block in self._libsvm_blocks():
            needed = int(block.columns.max(initial=0)) + 1
            # Growing by doubling keeps the copies of a wide model few.
            width = max(width, needed if needed <= 256 else 1 << (needed - 1).bit_length())
            X = sparse.csr_matrix((len(block.labels), width))
            # The constructor would look at every index again.
            X.data, X.indices, X.indptr = block.values, block.columns, block.starts.astype(np.int32)
            values, codes = np.unique(block.labels, return_inverse=True)
            yield Chunk(X, chunk_labels(labels, codes, values.tolist()), block)

    def table(self, encoder: FrameEncoder, *, keep_cells: bool) -> Iterator[Chunk]:
        """Chunks of a table. Without `keep_cells`, plain numbers may skip the general reader."""
        from fewlabels.io.reading import read_chunks

        layout = (
            None
            if keep_cells or set(self._reading.values()) - {None}
            else self._plain_layout(encoder)
        )
        if layout is None:
            yield from encoder.chunks(read_chunks(self._opened, **self._reading))
        else:
            yield from self._plain_table(encoder, layout)

    def _plain_layout(self, encoder: FrameEncoder) -> Mapping[str, Any] | None:
        from fewlabels.io.plain_csv import parse_plain

        label = str(encoder.labels.name)
        header, _, body = self._head.partition(b"\n")
        body = body[: body.rfind(b"\n") + 1]
        for separator in ",;\t":
            names = header.decode("latin-1").rstrip("\r").split(separator)
            if header.isascii() and body and label in names:
                layout = {"separator": separator, "width": len(names)}
                if parse_plain(body, label=names.index(label), **layout):  # type: ignore[arg-type]
                    return layout | {"label": names.index(label)}
        return None

    def _plain_table(self, encoder: FrameEncoder, layout: Mapping[str, Any]) -> Iterator[Chunk]:
        """The general reader takes the first rows, to settle the kinds, and any not plain."""
        from fewlabels.features.growing import DECIDING_ROWS
        from fewlabels.io.plain_csv import parse_plain
        from fewlabels.io.reading import read_chunks

        blocks, separator = self._line_blocks(DECIDING_ROWS), layout["separator"]
        header, first = next(blocks), next(blocks)
        names = header.decode().rstrip("\r\n").split(separator)
        del names[layout["label"]]
        rows = parse_plain(first, **layout) if first.endswith(b"\n") else None
        if not rows or not (second := next(blocks, b"")):
            yield from encoder.chunks(self._rest([header, first], blocks, rows=0, lines=0))
            return
        start = joined([header, first], self.name)
        yield from encoder.chunks(read_chunks(start, keep_last=True))
        plain = encoder.features.takes_plain_numbers() and encoder.features.names == names
        count, lines, labels = len(rows.codes), rows.lines, set(rows.spellings)
        for block in chain([second], blocks):
            rows = parse_plain(block, **layout) if plain else None
            if not rows or _may_end_in_summary(block, separator, labels):
                yield from encoder.chunks(self._rest([header, block], blocks, count, lines))
                return
            count, lines = count + len(rows.codes), lines + rows.lines
            yield encoder.plain_chunk(rows, names)

    def _rest(
        self, start: list[bytes], blocks: Iterable[bytes], rows: int, lines: int
    ) -> Iterator[pd.DataFrame]:
        """The general reader goes on. It starts a file over, in case it has to add the rows up."""
        from fewlabels.io.reading import read_chunks

        if self._opened.is_pipe:
            yield from read_chunks(joined(chain(start, blocks), self.name), lines_gone=lines)
            return
        for frame in read_chunks(self._opened.again()):
            if frame.index[-1] >= rows:
                yield frame.loc[rows:]


def _may_end_in_summary(block: bytes, separator: str, labels: set[str]) -> bool:
    """The short cut would take a closing line of totals for a row of a new class."""
    from fewlabels.io.filler import summary_title

    line = block.rstrip(f" \r\n{separator}".encode()).rpartition(b"\n")[2].decode("latin-1")
    title = summary_title([cell.strip() for cell in line.split(separator)])
    return title is not None and title not in labels
