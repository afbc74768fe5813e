"""Fixing a label for every row, in an entry of the history, so that it can be certified."""

from __future__ import annotations

import base64
import hashlib
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from fewlabels._arrays import Data, Floats, Ints, Label
from fewlabels.errors import InputError, ProjectError, examples
from fewlabels.estimates.strata import stratify
from fewlabels.evaluation import targets
from fewlabels.evaluation.frozen_model import store_model
from fewlabels.labels.checking import checked_labels
from fewlabels.labels.keys import class_key
from fewlabels.labels.spelling import respelled
from fewlabels.state.history import Entry, Freeze
from fewlabels.state.state import State, positions

if TYPE_CHECKING:
    from fewlabels.labels.target import Target
    from fewlabels.models.trained import Trained

_FORMAT = 2
_CODE_TYPES = {1: "<i2", 2: "<i4"}
"""By format. Rows may have more distinct sets of tags than 16 bits can number."""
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
    """For each row, a position in `classes` or -1, and a confidence or NaN.

    With tags or numbers, `classes` are the distinct labels.
    """

    classes: list[Label]
    codes: Ints
    confidence: Floats

    @property
    def digest(self) -> str:
        """Tells whether two calls gave the same predictions."""
        parts = self.codes.astype("<i2"), _steps(self.confidence).astype("<i2")
        names = repr([class_key(label) for label in self.classes]).encode()
        return hashlib.sha256(b"".join([names, *(part.tobytes() for part in parts)])).hexdigest()


def model_predictions(state: State, model: Trained, rows: Ints) -> Predictions:
    """The model's labels for rows of the pool."""
    found = state.trainer.scan(partial(_decided, model, state.target), rows)
    return Predictions(*model.coded(found[:, 1:]), found[:, 0].astype(float))


def spelled_now(state: State, labels: Iterable[Label]) -> list[Label]:
    """A machine's labels, with the classes in them spelled as people have since."""
    history, labels = state.history, list(labels)
    if not state.target.several:
        return respelled(labels, history.classes, history.renamed)
    tags = list(state.target.classes_among(labels))
    now = dict(zip(tags, respelled(tags, history.classes, history.renamed), strict=True))
    return [tuple(sorted({now[tag] for tag in label})) for label in labels]


def given_predictions(state: State, request: Request) -> Predictions | None:
    """Someone else's predictions, checked, if the request has any."""
    if request.predictions is None:
        if request.confidence is not None:
            raise InputError("A confidence goes with predictions; give those too.")
        return None
    if request.confidence is None and request.min_confidence is not None:
        raise InputError("To cover only the confident predictions, give their confidence too.")
    history, rows = state.history, sum(state.history.segments)
    given = _column("predictions", state.target.listed_guesses(request.predictions), rows)
    codes, values = pd.factorize(given)
    if not len(values):
        raise InputError("The predictions are all empty.")
    classes = _as_labels(state, list(values))
    named = state.target.classes_among(classes)
    if history.classes and not named & set(history.classes):
        raise InputError(
            f"The predictions ({examples(values)}) name none of the classes "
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
        "_codes": _packed(made.codes, _CODE_TYPES[_FORMAT]),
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
    audited = history.labels and not given
    seen, wrong = _audit_errors(state, min_confidence) if audited else (np.zeros(0), np.zeros(0))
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
        codes = _unpacked(freeze.detail["_codes"], _CODE_TYPES[freeze.detail["format"]])
        steps = _unpacked(freeze.detail["_confidence"])
        return codes, np.where(steps < 0, np.nan, steps / _STEPS), strata_of(freeze)

    codes, confidence, strata = state.cached("frozen", unpack, key=freeze.position)
    key = freeze.position, state.history.version
    classes = state.cached("frozen labels", lambda: spelled_now(state, freeze.classes), key=key)
    return Predictions(classes, codes, confidence), strata


def strata_of(freeze: Freeze) -> Ints:
    """Each row's stratum at a freeze: -1 for rows that are not covered."""
    return _unpacked(freeze.detail["_strata"])


def _decided(model: Trained, target: Target, X: Data) -> Floats:
    outputs = model.outputs(X)
    return np.column_stack([target.confidence(outputs), model.decisions(outputs)])


def _chances_of(model: Trained, X: Data) -> Floats:
    return model.predict_proba(X).astype(np.float16)


def _as_labels(state: State, values: list[Any]) -> list[Label]:
    history = state.history
    if not state.target.several:
        return checked_labels(spelled_now(state, values), history.classes)
    # A `?` is no skip here, but a list that lacks the right tags like any other.
    return spelled_now(
        state, (label or () for label in state.target.checked(values, history.classes))
    )


def _given_uncertainty(state: State, given: Predictions) -> Floats:
    """Each prediction's chance of error, by its own confidence and by our model if there is one."""
    history, uncertainty = state.history, 1 - given.confidence
    if len(set(history.labels.values())) > 1:
        chances = state.trainer.scan(
            partial(_chances_of, state.delivered), np.arange(len(uncertainty))
        )
        second = 1 - (_chance_of_tags if state.target.several else _chance_of_class)(
            state, given, chances
        )
        uncertainty = np.where(np.isnan(uncertainty), second, (uncertainty + second) / 2)
    return np.nan_to_num(uncertainty, nan=_UNINFORMED)


def _chance_of_class(state: State, given: Predictions, chances: Floats) -> Floats:
    code = {label: number for number, label in enumerate(state.classes)}
    ours = positions([code.get(label, -1) for label in given.classes])[given.codes]
    return np.where(ours < 0, 0.5, chances[np.arange(len(ours)), ours].astype(float))


def _chance_of_tags(state: State, given: Predictions, chances: Floats) -> Floats:
    tags = state.classes
    ours = [tuple(set(label).intersection(tags)) for label in given.classes]
    marks = state.target.encoded(ours, tags).astype(bool)[given.codes]
    return np.where(marks, chances, 1 - chances).prod(axis=1, dtype=float)


def _audit_errors(state: State, min_confidence: float | None) -> tuple[Floats, Floats]:
    """The uncertainty and errors on audit rows. They steer the first draws, and prove nothing."""
    audit = targets.of(state).row_audit(state)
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


def _packed(values: Ints, dtype: str = "<i2") -> str:
    return base64.b64encode(zlib.compress(values.astype(dtype).tobytes())).decode()


def _unpacked(text: str, dtype: str = "<i2") -> Ints:
    return np.frombuffer(zlib.decompress(base64.b64decode(text)), dtype)
