"""Find and open the pictures that cells name.

A frame's `attrs["folder"]` says where its relative paths start; without it, the working folder.
"""

from __future__ import annotations

import io
import os
import re
import unicodedata
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
import pyarrow as pa

from fewlabels._parallel import threaded
from fewlabels._progress import track
from fewlabels.errors import FewLabelsError, InputError, examples
from fewlabels.features.columns.cells import Distinct, matches, spaced_sample, texts

if TYPE_CHECKING:
    from PIL.Image import Image

FILE_COLUMN = "file"
_NAME = r"(?i)^[^\n]+\.(?:jpe?g|jfif|png|gif|webp|bmp|avif|tiff?|hei[cf])$"
_FORMATS = ("JPEG", "PNG", "GIF", "WEBP", "BMP", "AVIF", "TIFF")
_MOST_PIXELS, _MOST_BYTES = 80_000_000, 2**29


class PictureError(InputError):
    """Says in a word or two why a file is of no use."""


def missing_extra() -> FewLabelsError:
    """The error for an install without PyTorch, transformers or Pillow."""
    return FewLabelsError(
        'Learning from pictures needs an extra: pip install "fewlabels[pictures]". '
        "To learn from a table's other columns alone, ignore the column of file names."
    )


def names_picture(name: str) -> bool:
    """Whether a text looks like a picture's file name."""
    return bool(re.match(_NAME, name))


def are_picture_names(distinct: Distinct) -> bool:
    """Whether most of a column's values do."""
    return len(distinct.values) > 0 and matches(spaced_sample(distinct.values), _NAME).mean() > 0.5


def any_found(distinct: Distinct, folder: Path) -> bool:
    """Whether some of the files that a column names are there."""
    names = spaced_sample(distinct.values).to_pylist()
    return any(os.path.isfile(picture_path(name, folder)) for name in names)  # noqa: PTH113


def picture_columns(frame: pd.DataFrame) -> list[str]:
    """The columns that name pictures which are there."""
    from fewlabels.features.columns.inputs import Columns

    table = Columns(frame)
    worded = (name for name in table.names if table.series(name).dtype.kind == "O")
    some = slice(None, None, max(1, len(frame) // 1_000))
    found = (
        (name, texts(pa.array(table.series(name).iloc[some].astype("str")))) for name in worded
    )
    return [name for name, d in found if are_picture_names(d) and any_found(d, table.folder)]


def picture_path(name: str, folder: Path) -> Path:
    """Systems differ in their slashes, and in whether an accent is a character of its own."""
    slashed = name.replace("\\", "/")
    spellings = (name, *(unicodedata.normalize(form, slashed) for form in ("NFC", "NFD")))
    paths = [folder / spelling for spelling in spellings]
    # Unlike `Path.is_file`, this takes a name that is too long for a missing one.
    return next(filter(os.path.isfile, paths), paths[0])


def picture_paths(distinct: Distinct, folder: Path) -> Distinct:
    """A column of file names as full paths."""
    paths = [str(picture_path(name, folder.absolute())) for name in distinct.values.to_pylist()]
    return Distinct(pa.array(paths, pa.large_string()), distinct.codes)


def check_folder(folder: Path) -> None:
    """Refuse work that needs a project's pictures, if their folder is gone."""
    if not folder.is_dir():
        raise InputError(f"The project's pictures were in {folder}. Move that folder back.")


def check_file(path: Path) -> None:
    """Raise a `PictureError` unless there is a file of a size that can be read."""
    if not os.path.isfile(path):  # noqa: PTH113
        raise PictureError("missing")
    if path.stat().st_size > _MOST_BYTES:
        raise PictureError("too large")
    if not os.access(path, os.R_OK):
        raise PictureError("not readable")


def open_picture(path: Path, side: int) -> Image:
    """The picture upright, in RGB on white, and decoded at no less than `side` pixels."""
    try:
        from PIL import Image, ImageOps
    except ImportError as error:
        raise missing_extra() from error

    check_file(path)
    try:
        with Image.open(path, formats=_FORMATS) as file:
            file.draft(None, (side, side))
            if file.width * file.height > _MOST_PIXELS:
                raise Image.DecompressionBombError
            image = _eight_bits(ImageOps.exif_transpose(file))
        if not image.has_transparency_data:
            return image.convert("RGB")
        white = Image.new("RGBA", image.size, "white")
        return Image.alpha_composite(white, image.convert("RGBA")).convert("RGB")
    except Image.DecompressionBombError as error:
        raise PictureError("too large") from error
    except Exception as error:  # Each decoder has errors of its own.
        if path.suffix.lower() in (".heic", ".heif"):
            raise PictureError("HEIC: save it as JPEG") from error
        raise PictureError("damaged, or of another format") from error


def as_jpeg(path: Path, side: int) -> bytes:
    """The picture upright and on white, no more than `side` pixels wide or high."""
    image, data = open_picture(path, side), io.BytesIO()
    image.thumbnail((side, side))
    image.save(data, "JPEG", quality=92)
    return data.getvalue()


def _eight_bits(image: Any) -> Image:
    """Scans and micrographs have more than 256 greys, which a plain conversion would clip."""
    if not image.mode.startswith(("I", "F")):
        return image
    image = image.convert("F")
    low, high = image.getextrema()
    return image.point(lambda grey: (grey - low) * (255 / (high - low or 1)))


def named_problems(problems: dict[str, str]) -> str:
    """List files, each with what is wrong with it."""
    listed = [f"{name!r} ({why})" for name, why in sorted(problems.items())]
    return ", ".join(listed[:20]) + f" and {len(listed) - 20:,} more" * (len(listed) > 20)


def picture_table(folder: Path) -> tuple[pd.DataFrame, list[str]]:
    """The paths of the pictures in and under a folder, and a note of any that were passed over."""

    def is_listed(path: Path) -> bool:
        """Links to folders are not followed, so they are listed to be named as passed over."""
        return path.is_symlink() if path.is_dir() else names_picture(path.name)

    found = (path.relative_to(folder) for path in folder.rglob("*") if is_listed(path))
    names = sorted(p.as_posix() for p in found if not any(s.startswith(".") for s in p.parts))

    def problem(name: str) -> str:
        if (folder / name).is_dir():
            return "a link to a folder"
        try:
            name.encode()
            open_picture(folder / name, 1)
        except (PictureError, UnicodeError) as error:
            return str(error) if isinstance(error, PictureError) else "its name is not UTF-8"
        return ""

    with warnings.catch_warnings(action="ignore"):  # Pillow warns of large files and odd tags.
        checked = track(threaded(problem, names), "Checking pictures", total=len(names))
        problems = {name: why for name, why in zip(names, checked, strict=True) if why}
    if len(problems) == len(names):
        others = named_problems(problems) or examples(path.name for path in folder.iterdir())
        raise InputError(
            f"{folder} holds no picture that can be read. It has: {others or 'nothing'}."
        )
    frame = pd.DataFrame({FILE_COLUMN: [name for name in names if name not in problems]})
    frame.attrs["folder"] = str(folder.resolve())
    return frame, [f"Passed over {named_problems(problems)}."] * bool(problems)
