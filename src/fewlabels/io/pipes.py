"""Putting bytes that were taken from a pipe back in front of the rest."""

import io
from collections.abc import Iterable
from typing import Any, BinaryIO


def joined(pieces: Iterable[bytes], name: str = "the input") -> BinaryIO:
    """Blocks of bytes as one stream, which takes each block when it is wanted.

    >>> joined([b"he", b"", b"ad"]).read()
    b'head'
    """
    return io.BufferedReader(_Pieces(pieces, name))


class _Pieces(io.RawIOBase):
    def __init__(self, pieces: Iterable[bytes], name: str) -> None:
        self._pieces, self._piece, self.name = iter(pieces), io.BytesIO(), name

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not (count := self._piece.readinto(buffer)):
            if (piece := next(self._pieces, None)) is None:
                break
            self._piece = io.BytesIO(piece)
        return count
