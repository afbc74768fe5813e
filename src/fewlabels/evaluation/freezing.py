"""Fixing a label for every row, in an entry of the history, so that it can be certified."""

from __future__ import annotations

import base64
import hashlib
import zlib
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from fewlabels._arrays import Data, Floats, Ints, Label
from fewlabels.errors import InputError, ProjectError, examples
from fewlabels.estimates.strata import stratify
from fewlabels.evaluation.frozen_model import store_model
from fewlabels.labels.checking import checked_labels
from fewlabels.labels.keys import class_key
from fewlabels.labels.spelling import respelled
from fewlabels.state.history import Entry, Freeze
from fewlabels.state.state import State, positions

if TYPE_CHECKING:
    from fewlabels.models.fitted import Fitted

_FORMAT = 1
_STEPS = 10_000
_UNINFORMED = 0.1


@dataclass(frozen=True)
class Request:
    """What to certify: see `Learner.certify`."""

    min_confidence: float | None = None
    predictions: Any = None
    confidence: Any = None

    @property
    def is_empty(self) -> bool:
        """Whether it asks for nothing in particular."""
        return self.min_confidence is None and self.predictions is None

    @property
    def columns(self) -> list[str]:
        """The names of the columns that the predictions came as, if they have any."""
        names = (getattr(given, "name", None) for given in (self.predictions, self.confidence))
        return [name for name in names if isinstance(name, str)]


@dataclass(frozen=True)
class Predictions:
    """For each row, a position in `classes` or -1, and a confidence or NaN."""

    classes: list[Label]
    codes: Ints
    confidence: Floats

    @property
    def digest(self) -> str:
        """Tells whether two calls gave the same predictions."""
        parts = self.codes.astype("<i2"), _steps(self.confidence).astype("<i2")
        names = repr([class_key(label) for label in self.classes]).encode()
        return hashlib.sha256(b"".join([names, *(part.tobytes() for part in parts)])).hexdigest()


def model_predictions(state: State, model: Fitted, rows: Ints) -> Predictions:
    """The model's labels for rows of the pool."""
    codes, confidence = state.trainer.scan(partial(_best, model), rows).T
    return Predictions(model.classes_.tolist(), codes.astype(np.intp), confidence)


def given_predictions(state: State, request: Request) -> Predictions | None:
    """Someone else's predictions, checked, if the request has any."""
    if request.predictions is None:
        if request.confidence is not None:
            raise InputError("A confidence goes with predictions; give those too.")
        return None
    if request.confidence is None and request.min_confidence is not None:
        raise InputError("To cover only the confident predictions, give their confidence too.")
    history, rows = state.history, sum(state.history.segments)
    codes, values = pd.factorize(_column("predictions", request.predictions, rows))
    if not len(values):
        raise InputError("The predictions are all empty.")
    classes = checked_labels(
        respelled(list(values), history.classes, history.renamed), history.classes
    )
    if history.classes and not set(classes) & set(history.classes):
        raise InputError(
            f"The predictions ({examples(classes)}) name none of the classes "
            f"({examples(history.classes)})."
        )
    if request.confidence is None:
        return Predictions(classes, codes, np.full(rows, np.nan))
    given = _column("confidence", request.confidence, rows)
    confidence = pd.to_numeric(given, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
    if (unfit := given.notna() & ~((confidence >= 0) & (confidence <= 1))).any():
        raise InputError(f"A confidence is a number from 0 to 1; got {examples(given[unfit])}.")
    return Predictions(classes, codes, np.where(codes < 0, np.nan, confidence))


def freeze_entry(
    state: State, made: Predictions, strata: Ints, target: float | None, detail: dict[str, Any]
) -> Entry:
    """The entry that freezes these labels. Rows whose stratum is -1 are not under test."""
    whole = {
        "action": "start",
        "format": _FORMAT,
        "target": target,
        "min_confidence": None,
        "own_model": state.model is not None,
        "brought": None,
        "columns": [],
        "classes": made.classes,
        "_codes": _packed(made.codes),
        "_confidence": _packed(_steps(made.confidence)),
        "_strata": _packed(strata),
    }
    model = {} if detail.get("brought") else store_model(state)
    return Entry("freeze", detail=whole | detail | model)


def certifying_entry(
    state: State, request: Request, given: Predictions | None, target: float | None
) -> Entry:
    """The entry that starts a certification of the delivered model, or of `given` predictions."""
    history, rows = state.history, np.arange(sum(state.history.segments))
    made = given or model_predictions(state, state.delivered, rows)
    covered, min_confidence = made.codes >= 0, request.min_confidence
    if min_confidence is not None:
        covered &= _steps(made.confidence) / _STEPS >= min_confidence
    covered[positions([*history.labels, *history.withdrawn])] = False
    if not covered.any():
        which = "" if min_confidence is None else f" with a confidence of {min_confidence} or more"
        raise InputError(f"There is nothing to certify: no unlabelled row has a prediction{which}.")
    uncertainty = _given_uncertainty(state, made) if given else 1 - made.confidence
    strata = np.full(len(rows), -1)
    strata[covered] = stratify(uncertainty[covered])
    sizes = np.bincount(strata[covered])
    means = np.bincount(strata[covered], uncertainty[covered]) / sizes
    seen, wrong = (np.zeros(0), np.zeros(0)) if given else _audit_errors(state, min_confidence)
    nearest = np.searchsorted((means[1:] + means[:-1]) / 2, seen)
    detail = {
        "min_confidence": min_confidence,
        "brought": given and given.digest,
        "columns": request.columns,
        "_doubts": means.tolist(),
        "_checked": np.bincount(nearest, minlength=len(sizes)).tolist(),
        "_errors": np.bincount(nearest, wrong, len(sizes)).tolist(),
    }
    return freeze_entry(state, made, strata, target, detail)


def frozen(state: State) -> tuple[Predictions, Ints]:
    """The latest frozen predictions, and each row's stratum: -1 for rows that are not covered."""
    freeze = state.history.freezes[-1]
    if freeze.detail["format"] > _FORMAT:
        raise ProjectError("A later fewlabels made this certification; upgrade to read it.")

    def unpack() -> tuple[Ints, Floats, Ints]:
        codes, steps, strata = (
            _unpacked(freeze.detail[name]) for name in ("_codes", "_confidence", "_strata")
        )
        return codes, np.where(steps < 0, np.nan, steps / _STEPS), strata

    codes, confidence, strata = state.cached("frozen", unpack, key=freeze.position)
    # People may since have spelled a class otherwise than the machine did.
    classes = respelled(freeze.classes, state.history.classes, state.history.renamed)
    return Predictions(classes, codes, confidence), strata


def strata_of(freeze: Freeze) -> Ints:
    """Each row's stratum at a freeze: -1 for rows that are not covered."""
    return _unpacked(freeze.detail["_strata"])


def _best(model: Fitted, X: Data) -> Floats:
    probabilities = model.predict_proba(X)
    return np.column_stack([probabilities.argmax(axis=1), probabilities.max(axis=1)])


def _chances_of(model: Fitted, X: Data) -> Floats:
    return model.predict_proba(X).astype(np.float16)


def _given_uncertainty(state: State, given: Predictions) -> Floats:
    """Each prediction's chance of error, by its own confidence and by our model if there is one."""
    history, uncertainty = state.history, 1 - given.confidence
    if len(set(history.labels.values())) > 1:
        rows = np.arange(len(uncertainty))
        chances = state.trainer.scan(partial(_chances_of, state.delivered), rows)
        code = {label: number for number, label in enumerate(state.classes)}
        ours = positions([code.get(label, -1) for label in given.classes])[given.codes]
        second = np.where(ours < 0, 0.5, 1 - chances[rows, ours].astype(float))
        uncertainty = np.where(np.isnan(uncertainty), second, (uncertainty + second) / 2)
    return np.nan_to_num(uncertainty, nan=_UNINFORMED)


def _audit_errors(state: State, min_confidence: float | None) -> tuple[Floats, Floats]:
    """The uncertainty and errors on audit rows. They steer the first draws, and prove nothing."""
    from fewlabels.evaluation.scoring import latest_audit

    audit = latest_audit(state)
    confidence = audit.held_out.max(axis=1)
    like = audit.known & (confidence >= (min_confidence or 0))
    return 1 - confidence[like], (audit.held_out.argmax(axis=1) != audit.truth)[like].astype(float)


def _column(name: str, values: Any, rows: int) -> pd.Series:
    array = np.asarray(values, dtype=object)
    if array.shape != (rows,):
        raise InputError(
            f"{name} needs one value for each of the {rows:,} rows; got {array.shape}."
        )
    column = pd.Series(array, dtype=object)
    return column.mask(column.isin([""]))


def _steps(confidence: Floats) -> Ints:
    return np.nan_to_num(np.floor(confidence * _STEPS + 1e-3), nan=-1).astype(np.intp)


def _packed(values: Ints) -> str:
    return base64.b64encode(zlib.compress(values.astype("<i2").tobytes())).decode()


def _unpacked(text: str) -> Ints:
    return np.frombuffer(zlib.decompress(base64.b64decode(text)), dtype="<i2")
