"""A file or a pipe as chunks of features and labels, in constant memory.

pandas and Arrow load only for tables, as they would slow the start of a libsvm run.
"""

from __future__ import annotations

import gzip
import re
import zlib
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
from scipy import sparse

from fewlabels.errors import InputError
from fewlabels.io.byte_scanning import whole_lines
from fewlabels.io.libsvm import read_libsvm
from fewlabels.io.pipes import joined
from fewlabels.labels.gaps import spelled
from fewlabels.stream.files.chunk import Chunk
from fewlabels.stream.files.labels import coded

if TYPE_CHECKING:
    import pandas as pd

    from fewlabels.stream.files.frames import FrameEncoder

_HEAD_BYTES = 2**16
_LIBSVM_START = re.compile(
    rb"(?:\xef\xbb\xbf)?(?:[ \t]*(?:[-+.\d?]+[ \t]*)?(?:#.*)?\r?\n)*+"
    rb"[ \t]*(?:[^\s,;]+[ \t]+)?(?:qid:\S+[ \t]+)?\d+:[^\s,;]+(?:[ \t]+\d+:|[ \t]*(?:[#\r\n]|\Z))"
)


class Source:
    """An open file or pipe, unpacked if it is gzipped, and whether it holds libsvm text."""

    def __init__(self, file: BinaryIO, **reading: str | None) -> None:
        self.name, self._reading = str(getattr(file, "name", "the input")), reading
        self._head, self._file = self._peek(file)
        if self._head.startswith(b"\x1f\x8b"):
            self._head, self._file = self._peek(gzip.GzipFile(fileobj=self._file), rewind=False)
        self.is_libsvm = bool(_LIBSVM_START.match(self._head))

    def _peek(self, file: Any, *, rewind: bool = True) -> tuple[bytes, BinaryIO]:
        start = file.tell() if rewind and file.seekable() else None
        pieces = self._intact(iter(lambda: file.read(_HEAD_BYTES), b""))
        head = next(pieces, b"")
        if start is None:
            return head, self._joined(chain([head], pieces))
        file.seek(start)
        return head, file

    def _intact(self, pieces: Iterator[bytes]) -> Iterator[bytes]:
        try:
            yield from pieces
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise InputError(f"{self.name} is damaged or cut short ({error}).") from error

    def _joined(self, pieces: Iterable[bytes]) -> BinaryIO:
        return joined(pieces, self.name)

    def libsvm(self, width: int = 0) -> Iterator[Chunk]:
        """Chunks at least `width` wide."""
        for block in read_libsvm(self._file):
            needed = int(block.columns.max(initial=0)) + 1
            # Growing by doubling keeps the copies of a wide model few.
            width = max(width, needed if needed <= 256 else 1 << (needed - 1).bit_length())
            X = sparse.csr_matrix((len(block.labels), width))
            # The constructor would look at every index again.
            X.data, X.indices, X.indptr = block.values, block.columns, block.starts.astype(np.int32)
            values, codes = np.unique(block.labels, return_inverse=True)
            yield Chunk(X, coded(codes, [spelled(value) for value in values.tolist()]), block)

    def table(self, encoder: FrameEncoder, *, keep_cells: bool) -> Iterator[Chunk]:
        """Chunks of a table. Without `keep_cells`, plain numbers may skip the general reader."""
        from fewlabels.io.reading import read_chunks

        layout = (
            None
            if keep_cells or set(self._reading.values()) - {None}
            else self._plain_layout(encoder)
        )
        if layout is None:
            yield from encoder.chunks(read_chunks(self._file, **self._reading))
        else:
            yield from self._plain_table(encoder, layout)

    def _plain_layout(self, encoder: FrameEncoder) -> Mapping[str, Any] | None:
        from fewlabels.io.plain_csv import parse_plain

        header, _, body = self._head.partition(b"\n")
        body = body[: body.rfind(b"\n") + 1]
        for separator in ",;\t":
            names = header.decode("latin-1").rstrip("\r").split(separator)
            if header.isascii() and body and encoder.label in names:
                layout = {"separator": separator, "width": len(names)}
                if parse_plain(body, label=names.index(encoder.label), **layout):  # type: ignore[arg-type]
                    return layout | {"label": names.index(encoder.label)}
        return None

    def _plain_table(self, encoder: FrameEncoder, layout: Mapping[str, Any]) -> Iterator[Chunk]:
        """The general reader takes the first rows, to settle the kinds, and any not plain."""
        from fewlabels.features.growing import DECIDING_ROWS
        from fewlabels.io.plain_csv import parse_plain
        from fewlabels.io.reading import read_chunks

        header = self._file.readline()
        names = header.decode().rstrip("\r\n").split(layout["separator"])
        del names[layout["label"]]
        first = b"".join(self._file.readline(2**20) for _ in range(DECIDING_ROWS))
        blocks = _without_total(whole_lines(self._file), first, layout["separator"])
        if not (first.endswith(b"\n") and parse_plain(first, **layout)):
            yield from encoder.chunks(read_chunks(self._joined(chain([header, first], blocks))))
            return
        yield from encoder.chunks(read_chunks(self._joined([header, first])))
        plain = encoder.features.takes_plain_numbers() and encoder.features.names == names
        lines = first.count(b"\n")
        for block in blocks:
            if not (rows := plain and parse_plain(block, **layout)):
                rest = self._joined(chain([header, block], blocks))
                frames = read_chunks(rest, separator=layout["separator"])
                yield from encoder.chunks(_counted_from(frames, lines))
                return
            lines += rows.lines
            yield encoder.plain_chunk(rows, names)


def _without_total(blocks: Iterator[bytes], first: bytes, separator: str) -> Iterator[bytes]:
    """Drop a closing line of totals, which the short cut would take for a row of a new class."""
    from fewlabels.io.filler import totals_title

    last = next(blocks, b"")
    for block in blocks:
        yield last
        last = block
    body, newline, line = last.rstrip(f" \r\n{separator}".encode()).rpartition(b"\n")
    title = totals_title([cell.strip() for cell in line.decode("latin-1").split(separator)])
    if title and title.encode() not in first + body:
        last = body + newline
    if last:
        yield last


def _counted_from(frames: Iterator[pd.DataFrame], skipped: int) -> Iterator[pd.DataFrame]:
    """Put right the line numbers of a reader that started `skipped` lines into the file."""

    def moved(match: re.Match[str]) -> str:
        return f"Line {int(match[1].replace(',', '')) + skipped:,}"

    try:
        yield from frames
    except InputError as error:
        raise InputError(re.sub(r"Line (\d(?:[\d,]*\d)?)", moved, str(error), count=1)) from error
