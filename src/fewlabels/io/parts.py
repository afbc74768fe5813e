"""A table in parts: as Parquet bytes to store, or as a folder of Parquet files that stays put."""

import hashlib
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from fewlabels._arrays import blocks
from fewlabels._parallel import threaded
from fewlabels.errors import InputError, ProjectError, examples

# Small stored parts let a batch fetch its few rows without decoding many others.
_STORED_ROWS = 2_048
_STORED_BYTES = 2**25
_OUTSIDE_ROWS = 65_536


@dataclass(frozen=True)
class Part:
    """A run of rows. `file` and `groups` name Parquet row groups outside the project file."""

    start: int
    count: int
    file: Path | None = None
    groups: tuple[int, ...] = ()

    def read(self, columns: list[str] | None = None) -> pa.Table:
        """The rows of an outside part."""
        with pq.ParquetFile(self.file) as file:
            return file.read_row_groups(self.groups, columns, use_threads=False)


def packed(table: pa.Table) -> Iterator[tuple[int, bytes]]:
    """Cut a table into parts to store: each one's row count, and its rows as Parquet."""
    size = max(1, min(_STORED_ROWS, _STORED_BYTES * len(table) // max(1, table.nbytes)))
    return threaded(_packed, (table[block] for block in blocks(len(table), size)))


def _packed(table: pa.Table) -> tuple[int, bytes]:
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, compression="zstd", use_dictionary=False, write_statistics=False)
    return len(table), sink.getvalue().to_pybytes()


def unpacked(data: bytes, columns: list[str] | None = None) -> pa.Table:
    """The rows of a stored part."""
    try:
        return pq.ParquetFile(pa.BufferReader(data)).read(columns, use_threads=False)
    except (pa.ArrowException, OSError) as error:
        raise ProjectError("The project's rows are damaged; restore it from a copy.") from error


def as_written(table: pa.Table) -> pd.DataFrame:
    """A frame to show or to write out: gaps do not turn its whole numbers into rounded floats."""
    return table.to_pandas(
        types_mapper=lambda kind: pd.ArrowDtype(kind) if pa.types.is_integer(kind) else None
    )


def parquet_files(folder: Path) -> list[Path]:
    """The folder's Parquet files, subfolders included, in order of name."""
    return sorted(path for path in folder.rglob("*.parquet") if path.is_file())


def folder_parts(folder: Path) -> list[Part]:
    """Divide a folder's Parquet files into parts of whole row groups."""
    parts: list[Part] = []
    schema, start = None, 0
    for path in parquet_files(folder):
        try:
            metadata = pq.read_metadata(path)
        except pa.ArrowException as error:
            raise InputError(f"{path} is not a whole Parquet file: {error}") from error
        schema = schema or metadata.schema.to_arrow_schema()
        if not schema.equals(metadata.schema.to_arrow_schema()):
            raise InputError(f"{path} has other columns or types than the files before it.")
        groups, count = [], 0
        for group in range(metadata.num_row_groups):
            groups.append(group)
            count += metadata.row_group(group).num_rows
            if count and (count >= _OUTSIDE_ROWS or group == metadata.num_row_groups - 1):
                parts.append(Part(start, count, path.resolve(), tuple(groups)))
                groups, count, start = [], 0, start + count
    if not parts:
        raise InputError(f"{folder} holds no .parquet file with rows.")
    return parts


def stamp(path: Path) -> dict[str, Any]:
    """What tells later whether a file has changed."""
    status = path.stat()
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return {"size": status.st_size, "modified": status.st_mtime_ns, "sha256": digest}


def check_unchanged(folder: Path, stamps: dict[str, dict[str, Any]]) -> None:
    """Refuse a folder whose files are not the stamped ones, as labels would land on other rows."""
    found = {relative(path, folder): path for path in parquet_files(folder)}
    changes = {
        "missing": stamps.keys() - found.keys(),
        "new": found.keys() - stamps.keys(),
        "changed": [name for name in stamps.keys() & found if _differs(found[name], stamps[name])],
    }
    if told := [f"{what}: {examples(sorted(names))}" for what, names in changes.items() if names]:
        raise ProjectError(
            f"The project's rows are in {folder}, which is not as it was ({'; '.join(told)}). "
            "Put the files back as they were. The labels are safe in the project file."
        )


def relative(path: Path, folder: Path) -> str:
    """The way from `folder` to `path`, so that both can move together."""
    return Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix()


def _differs(path: Path, old: dict[str, Any]) -> bool:
    status = path.stat()
    if status.st_size != old["size"]:
        return True
    return status.st_mtime_ns != old["modified"] and stamp(path)["sha256"] != old["sha256"]
