"""A stream's whole state in one file: NumPy arrays and a JSON header, and no pickles."""

from __future__ import annotations

import json
import zipfile
import zlib
from os import PathLike
from typing import Any

import numpy as np
from scipy import sparse

from fewlabels.errors import InputError
from fewlabels.stream.engine import Engine
from fewlabels.stream.live import Desk
from fewlabels.stream.review import Review
from fewlabels.stream.rows import widened
from fewlabels.stream.settings import Settings
from fewlabels.stream.state import blank_model

FORMAT, VERSION = "fewlabels-stream", 1
_LEARNED = ("control", "per_class", "weights", "lag", "units", "spread", "trend")
_PARTS = ("data", "indices", "indptr", "shape")


def _stored(name: str, rows: list[Any], width: int) -> dict[str, Any]:
    blocks = [sparse.csr_matrix(block, dtype=float) for block in rows]
    matrix = sparse.vstack([sparse.csr_matrix((0, width)), *blocks], format="csr")
    return {f"{name}_{part}": getattr(matrix, part) for part in _PARTS}


def _restored(name: str, arrays: Any) -> Any:
    *parts, shape = (arrays[f"{name}_{part}"] for part in _PARTS)
    matrix = sparse.csr_matrix(tuple(parts), shape=tuple(shape))
    matrix.check_format()
    return matrix


def save(desk: Desk, path: str | PathLike[str], notes: dict[str, Any]) -> None:
    """Write the file whole or not at all. `notes` is any JSON, and comes back from `load`."""
    from fewlabels.io.writing import atomic_write

    engine, waiting = desk.engine, desk.waiting
    header = {"format": FORMAT, "version": VERSION, "notes": notes, "sparse": engine.sparse}
    header |= {"settings": vars(engine.settings), "classes": engine.classes}
    arrays = {name: getattr(engine.model, name) for name in _LEARNED}
    arrays |= {"bought": np.array(desk.bought), "chances": np.array(desk.chances)}
    arrays["waiting"] = np.array([(row, *each[1:]) for row, each in waiting.items()], float)
    arrays |= _stored(
        "waiting", [widened(each[0], engine.width) for each in waiting.values()], engine.width
    )
    if engine.review:
        arrays |= {f"review_{name}": value for name, value in vars(engine.review).items()}
    if predictor := engine.predictor:
        header["predictor"] = {"classes": predictor.classes, "wait": predictor.wait}
        header["own_regressor"] = predictor.regressor is not None
        arrays |= _stored("predictor", [predictor.stacked(engine.width)], engine.width)
        if predictor.lesson:
            rows, arrays["lesson_probabilities"], arrays["lesson_classes"] = predictor.lesson
            arrays |= _stored("lesson", [rows], rows.shape[1])
    text = json.dumps(header, default=lambda number: number.item())
    with atomic_write(path, force=True) as temporary, temporary.open("wb") as file:
        np.savez_compressed(file, header=np.frombuffer(text.encode(), np.uint8), **arrays)


def load(path: str | PathLike[str], *, regressor: Any = None) -> tuple[Desk, dict[str, Any]]:
    """The desk and the notes that `save` was given."""
    try:
        with np.load(path, allow_pickle=False) as arrays:
            header = json.loads(arrays["header"].tobytes())
            if header["format"] != FORMAT:
                raise ValueError(header["format"])
            if header["version"] > VERSION:
                raise InputError(f"{path} was saved by a newer fewlabels. Upgrade to open it.")
            if header.get("own_regressor") and regressor is None:
                raise InputError(f"{path} was saved with a regressor of yours. Pass it to load.")
            return _desk(header, arrays, regressor), header["notes"]
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path} is not a saved stream, or is damaged.") from error


def _desk(header: dict[str, Any], arrays: Any, regressor: Any) -> Desk:
    settings, width = Settings(**header["settings"]), arrays["weights"].shape[1] - 1
    engine = Engine(settings, width, sparse=header["sparse"], regressor=regressor)
    engine.declare(header["classes"])
    full = arrays["spread"].shape[1] > 1
    engine.adopt(blank_model(engine.model.control, width, len(engine.classes), full=full))
    # Compiled code checks no bounds, so the arrays get their shapes from here, not from the file.
    for name in _LEARNED:
        getattr(engine.model, name)[...] = arrays[name]
    desk = Desk(engine)
    desk.bought.extend(arrays["bought"].tolist())
    desk.chances.extend(arrays["chances"].tolist())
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
        desk.waiting[int(row)] = cell, int(guess), chance
    engine.review = None
    if "review_early" in arrays:
        engine.review = Review(*(arrays[f"review_{name}"] for name in Review.__dataclass_fields__))
        kept = engine.review
        known = np.isin(kept.classes, range(len(engine.classes))).all()
        if not known or kept.labeled.shape != (len(kept.classes), width):
            raise ValueError("The first labels do not fit the model.")
    if predictor := engine.predictor:
        predictor.rows = list(_restored("predictor", arrays))
        predictor.classes, predictor.wait = (
            header["predictor"][key] for key in ("classes", "wait")
        )
        if "lesson_classes" in arrays:
            lesson = arrays["lesson_probabilities"], arrays["lesson_classes"]
            predictor.lesson = _restored("lesson", arrays), *lesson
    return desk
