"""A stream's whole state in one file: NumPy arrays and a JSON header, and no pickles."""

from __future__ import annotations

import json
import secrets
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np
from scipy import sparse

from fewlabels.errors import InputError
from fewlabels.stream.cold_start import ColdStart
from fewlabels.stream.live import LiveStream, new_stream
from fewlabels.stream.locking import locked
from fewlabels.stream.rows import widened
from fewlabels.stream.settings import Settings
from fewlabels.stream.state import blank_model

if TYPE_CHECKING:
    from fewlabels.stream.refitted import RefittedEngine

FORMAT, VERSION = "fewlabels-stream", 2
_LEARNED = ("control", "per_class", "weights", "lag", "units", "spread", "trend")
_PARTS = ("data", "indices", "indptr", "shape")


class Saved(NamedTuple):
    """A stream and the notes that it was saved with. `revision` names that one saving."""

    live: LiveStream
    notes: dict[str, Any]
    revision: str


def _stored(name: str, rows: list[Any], width: int) -> dict[str, Any]:
    blocks = [sparse.csr_matrix(widened(block, width), dtype=float) for block in rows]
    matrix = sparse.vstack([sparse.csr_matrix((0, width)), *blocks], format="csr")
    return {f"{name}_{part}": getattr(matrix, part) for part in _PARTS}


def _restored(name: str, arrays: Any) -> Any:
    *parts, shape = (arrays[f"{name}_{part}"] for part in _PARTS)
    matrix = sparse.csr_matrix(tuple(parts), shape=tuple(shape))
    matrix.check_format()
    return matrix


def save(
    live: LiveStream, path: str | PathLike[str], notes: dict[str, Any], *, replacing: str | None
) -> str:
    """Write the file whole or not at all, and return its revision. `notes` is any JSON.

    `replacing` is the revision last read from this path or written to it, if there was one.
    """
    from fewlabels.io.writing import atomic_write

    engine, waiting = live.engine, live.waiting
    header = {"format": FORMAT, "version": VERSION, "notes": notes, "sparse": engine.sparse}
    header |= {"settings": vars(engine.settings), "classes": engine.classes}
    header["revision"] = revision = secrets.token_hex(8)
    arrays = {name: getattr(engine.model, name) for name in _LEARNED}
    arrays["history"] = engine.history()
    arrays |= {"bought": np.array(live.bought), "chances": np.array(live.chances)}
    arrays["waiting"] = np.array([(row, *each[1:]) for row, each in waiting.items()], float)
    arrays |= _stored("waiting", [each[0] for each in waiting.values()], engine.width)
    if engine.cold_start:
        # Format 1 gave the cold start's arrays these names.
        arrays |= {f"review_{name}": value for name, value in vars(engine.cold_start).items()}
    if predictor := engine.predictor:
        header["predictor"] = {"classes": predictor.classes, "wait": predictor.wait}
        header["own_regressor"] = predictor.regressor is not None
        arrays |= _stored("predictor", predictor.rows, engine.width)
        if predictor.training:
            rows, arrays["lesson_probabilities"], arrays["lesson_classes"] = predictor.training
            arrays |= _stored("lesson", [rows], rows.shape[1])
    if engine.settings.model == "refitted":
        arrays["refitted"] = np.frombuffer(cast("RefittedEngine", engine).to_bytes(), np.uint8)
    text = json.dumps(header, default=lambda number: number.item())
    with locked(path):
        if replacing is not None and Path(path).is_file() and _revision(path) != replacing:
            raise InputError(
                f"{path} has changed since this stream was read from it or saved to it, and may "
                "hold labels that this one lacks. Load it again, or save under another name."
            )
        with atomic_write(path, force=True) as temporary, temporary.open("wb") as file:
            np.savez_compressed(file, header=np.frombuffer(text.encode(), np.uint8), **arrays)
    return revision


@contextmanager
def _opened(path: str | PathLike[str]) -> Iterator[tuple[dict[str, Any], Any]]:
    """The header and the arrays."""
    try:
        with np.load(path, allow_pickle=False) as arrays:
            header = json.loads(arrays["header"].tobytes())
            if header["format"] != FORMAT:
                raise ValueError(header["format"])
            if header["version"] > VERSION:
                raise InputError(f"{path} was saved by a newer fewlabels. Upgrade to open it.")
            yield {"revision": ""} | header, arrays
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path} is not a saved stream, or is damaged.") from error


def _revision(path: str | PathLike[str]) -> str:
    with _opened(path) as (header, _):
        return header["revision"]


def load(path: str | PathLike[str], *, regressor: Any = None) -> Saved:
    """What `save` was given."""
    with _opened(path) as (header, arrays):
        if header.get("own_regressor") and regressor is None:
            raise InputError(f"{path} was saved with a regressor of yours. Pass it to load.")
        return Saved(_live(header, arrays, regressor), header["notes"], header["revision"])


def _fill(target: Any, stored: Any) -> None:
    """Records are filled by the names of their fields, since an earlier format had fewer."""
    if not target.dtype.names:
        target[...] = stored
        return
    for name in set(target.dtype.names) & set(stored.dtype.names):
        target[name] = stored[name]


def _open_rows_of_format_1(live: LiveStream) -> None:
    """It kept no tally of wanted rows without a label."""
    engine = live.engine
    tallies, waiting = engine.model.per_class, list(live.waiting.values())
    guessed = [(guess, chance) for _, guess, chance in waiting if guess >= 0]
    answered = engine.count("answered") - int(tallies["blind"].sum())
    given_up = engine.count("asked") - engine.count("blind_asked") - answered - len(guessed)
    # Of a row that was given up, neither the guess nor the chance is known any more.
    usual = engine.count("asked") / max(engine.count("seen"), 1)
    guessed += [(int(tallies["guessed"].argmax()), usual)] * given_up
    for guess, chance in guessed:
        for power, name in enumerate(("open", "open_weight", "open_square")):
            tallies[name][guess] += chance**-power


def _live(header: dict[str, Any], arrays: Any, regressor: Any) -> LiveStream:
    settings, width = Settings(**header["settings"]), arrays["weights"].shape[1] - 1
    live = new_stream(settings, width, sparse=header["sparse"], regressor=regressor)
    engine = live.engine
    engine.declare(header["classes"])
    full = arrays["spread"].shape[1] > 1
    engine.adopt(blank_model(engine.model.control, width, len(engine.classes), full=full))
    # Compiled code checks no bounds, so the arrays get their shapes from here, not from the file.
    for name in _LEARNED:
        _fill(getattr(engine.model, name), arrays[name])
    history = arrays.get("history", engine.history()[:0])
    _fill(engine.model.history[: len(history)], history)
    engine.model.control["recorded"] = len(history)
    live.bought.extend(arrays["bought"].tolist())
    live.chances.extend(arrays["chances"].tolist())
    cells = _restored("waiting", arrays)
    guesses = [int(guess) for _, guess, _ in arrays["waiting"]]
    if (
        engine.count("classes") != len(engine.classes)
        or cells.shape[1] != width
        or max(guesses, default=-1) >= len(engine.classes)
    ):
        raise ValueError("The parts disagree.")
    for i, (row, guess, chance) in enumerate(arrays["waiting"].tolist()):
        cell = cells[i] if engine.sparse else cells[i].toarray()
        live.waiting[int(row)] = cell, int(guess), chance
    if header["version"] == 1:
        _open_rows_of_format_1(live)
    engine.cold_start = None
    if "review_early" in arrays:
        engine.cold_start = ColdStart(
            *(arrays[f"review_{name}"] for name in ColdStart.__dataclass_fields__)
        )
        kept = engine.cold_start
        known = np.isin(kept.classes, range(len(engine.classes))).all()
        if not known or kept.labeled.shape != (len(kept.classes), width):
            raise ValueError("The first labels do not fit the model.")
    if settings.model == "refitted":
        cast("RefittedEngine", engine).restore(arrays["refitted"].tobytes())
    if predictor := engine.predictor:
        predictor.rows = list(_restored("predictor", arrays))
        predictor.classes, predictor.wait = (
            header["predictor"][key] for key in ("classes", "wait")
        )
        if "lesson_classes" in arrays:
            training = arrays["lesson_probabilities"], arrays["lesson_classes"]
            predictor.training = _restored("lesson", arrays), *training
    return live
