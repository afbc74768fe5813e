"""Open a file or a pipe: unpack it, and turn its bytes into text."""

import gzip
import io
import os
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import BinaryIO, TextIO, TypeAlias

from fewlabels.errors import InputError
from fewlabels.io.pipes import joined

Source: TypeAlias = "str | os.PathLike[str] | BinaryIO | Opened"

WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
PARQUET = b"PAR1\x15"

_HEAD_BYTES, _SAMPLE_BYTES = 1 << 22, 1 << 18
_ENCODINGS = [
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874"),
    *("cp932", "cp949", "euc-jp", "gb18030", "big5", "mac-roman", "iso8859-2", "koi8-r"),
]
# Below this confidence, the detector takes some Western files for other code pages.
_SETTLED = 0.1
_NAME_IT = (
    "Save it as UTF-8, or name the encoding of its language with --encoding: cp1252 (Western), "
    "cp1250 (Central European), cp1251 (Cyrillic), cp1253 (Greek), cp1255 (Hebrew), cp874 (Thai), "
    "cp932 (Japanese), cp949 (Korean), gb18030 or big5 (Chinese)."
)


def _peek(stream: BinaryIO) -> tuple[bytes, BinaryIO]:
    head = stream.read(_HEAD_BYTES)
    return head, joined(chain([head], iter(partial(stream.read, 1 << 20), b"")))


class Opened:
    """A source's unpacked bytes as `stream`, of which `head` shows the first."""

    def __init__(self, stream: BinaryIO, *, whole: bool = False) -> None:
        self.name = str(getattr(stream, "name", ""))
        self._whole = whole
        self._file = stream if stream.seekable() and stream.tell() == 0 else None
        self._packed = self._file
        self.head, self.stream = _peek(stream)
        if self.head.startswith(b"\x1f\x8b"):
            self._file = None
            self.head, self.stream = _peek(gzip.GzipFile(fileobj=self.stream))  # type: ignore[arg-type]

    @property
    def is_binary(self) -> bool:
        """Whether it is a workbook or Parquet."""
        return self.head.startswith((*WORKBOOKS, PARQUET))

    @property
    def is_pipe(self) -> bool:
        """Whether it can be read only once."""
        return self._packed is None

    def again(self) -> "Opened":
        """Start a file over, which ends this reading."""
        assert self._packed is not None
        self._packed.seek(0)
        return Opened(self._packed)

    def unread(self) -> BinaryIO:
        """The same bytes as a `stream` that has not been read yet, with no copying for a file."""
        return self.stream if self._file is None else self.seekable()

    def seekable(self) -> BinaryIO:
        """Give the bytes for a format that keeps its index at the end."""
        if self._file is None:
            return io.BytesIO(self.stream.read())
        self._file.seek(0)
        return self._file

    def start(self, encoding: str) -> str:
        """Give the first lines of the text, to tell its format by."""
        text = self.head[: 1 << 18].decode(encoding, errors="replace")
        return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")

    def _sample(self) -> bytes:
        """The first lines that go beyond ASCII. The others would only thin out the evidence."""
        if b"\0" in self.head[:64]:
            return self.head  # UTF-16 has other line ends.
        # The first accent of a large file may come late.
        file, sample = self.seekable() if self._whole else io.BytesIO(self.head), b""
        while len(sample) < _SAMPLE_BYTES and (block := file.read(_SAMPLE_BYTES) + file.readline()):
            if not block.isascii():
                lines = block.splitlines(keepends=True)
                sample += b"".join(line for line in lines if not line.isascii())
        if self._whole:
            file.seek(0)
            _, self.stream = _peek(file)
        return sample

    def text(self, encoding: str | None) -> tuple[TextIO, str]:
        """Give the text, with every line end as a line feed, and its encoding."""
        if encoding is None:
            import chardet

            sample = self._sample()
            found = chardet.detect(
                sample,
                max_bytes=len(sample) + 1,
                include_encodings=_ENCODINGS,
                no_match_encoding="utf-8",
            )
            encoding = (found["encoding"] or "ascii").lower().replace("ascii", "utf-8")
            if sample.decode(encoding, "replace") != sample.decode("cp1252", "replace"):
                if found["confidence"] < _SETTLED:
                    raise InputError(f"It is not UTF-8, and its encoding is unclear. {_NAME_IT}")
            elif not sample.isascii():
                encoding = "windows-1252"  # The commonest of the code pages that read it alike.
        try:
            # This codec also reads UTF-8 that has no byte-order mark.
            codec = "utf-8-sig" if encoding.lower() in ("utf-8", "utf8") else encoding
            return io.TextIOWrapper(self.stream, codec), encoding
        except LookupError as error:
            raise InputError(f"Unknown encoding {encoding!r}. Try utf-8 or cp1252.") from error


def _damage() -> tuple[type[Exception], ...]:
    """Arrow is loaded only on an error, since libsvm text is read without it."""
    from pyarrow import ArrowException

    return EOFError, zlib.error, gzip.BadGzipFile, ArrowException


@contextmanager
def opened(source: Source, *, whole: bool = False) -> Iterator[Opened]:
    """Open a path or take a binary stream. What goes wrong inside is told with its name.

    With `whole`, all of a text decides its encoding, so a pipe is held in memory.
    """
    is_path = isinstance(source, str | os.PathLike)
    name = source if is_path else getattr(source, "name", "") or "the input"
    try:
        with ExitStack() as stack:
            if isinstance(source, str | os.PathLike):
                source = stack.enter_context(Path(source).open("rb"))
            yield source if isinstance(source, Opened) else Opened(source, whole=whole)
    except InputError as error:
        raise InputError(f"Cannot read {name}. {error}") from error
    except UnicodeError as error:
        raise InputError(f"Cannot read {name} as text ({error}). {_NAME_IT}") from error
    except _damage() as error:
        raise InputError(f"Cannot read {name}. It is damaged or cut short ({error}).") from error
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror or error}.") from error
