"""A trained pipeline as data, so that it outlives the code and the machine that trained it."""

from collections.abc import Iterable
from functools import partial
from io import BytesIO
from typing import Any
from zipfile import ZipFile

import numpy as np
from sklearn.pipeline import Pipeline

from fewlabels.errors import InputError, examples
from fewlabels.features.featurizer import Featurizer, Typed, as_step
from fewlabels.features.table import TableEncoder
from fewlabels.io.layout import Layout
from fewlabels.io.names import with_own_guesses
from fewlabels.models.classifier import FewLabelsClassifier
from fewlabels.models.default_model import DefaultModel, restore
from fewlabels.models.fitted import Fitted, class_array
from fewlabels.models.number.trained import FittedNumber
from fewlabels.models.own import Adapter
from fewlabels.models.parts import MANIFEST, checking, pack, require, unpack
from fewlabels.models.trained import Trained

_OUR_TYPES = Featurizer, Typed, FewLabelsClassifier


class UntrustedError(InputError):
    """A user's own model holds types that nobody has vouched for."""

    def __init__(self, message: str, types: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.types = list(types)


class TrainedPipeline(Pipeline):
    """A pipeline that ends in a trained model, and hands it the guesses in the rows' columns."""

    guess_columns: Layout | None = None

    def predict(self, X: Any, **given: Any) -> np.ndarray:
        """Each row's class, tags or number."""
        return super().predict(X, **with_own_guesses(X, self.guess_columns, given))

    def predict_proba(self, X: Any, **given: Any) -> np.ndarray:
        """One column for each of `classes_`."""
        return super().predict_proba(X, **with_own_guesses(X, self.guess_columns, given))


class NumberPipeline(TrainedPipeline):
    """A pipeline that ends in a model of a number."""

    def predict_interval(self, X: Any, **guessed: Any) -> np.ndarray:
        """The two ends of each row's 90% prediction interval."""
        return self.predict(X, interval=True, **guessed)


def pipeline_of(features: Any, model: Trained, guess_columns: Layout | None = None) -> Pipeline:
    """From raw rows to labels. `features` is a `Featurizer`, a `Typed` or "passthrough"."""
    require(isinstance(model, Trained), "it predicts no labels")
    kind = NumberPipeline if isinstance(model, FittedNumber) else TrainedPipeline
    pipeline = kind([("features", as_step(features)), ("model", model)])
    pipeline.guess_columns = guess_columns
    return pipeline


def to_bytes(pipeline: Pipeline) -> bytes:
    """What predicting needs of a `pipeline_of`. A user's own estimator is held as a skops file."""
    return pack(pipeline, _described)


def from_bytes(data: bytes, *, trusted: Iterable[str] = ()) -> Pipeline:
    """Open what `to_bytes` gave, or an export of 0.1.0 or 0.2.0. `trusted` names users' types."""
    with checking(), ZipFile(BytesIO(data)) as archive:
        if MANIFEST not in archive.namelist():
            from fewlabels.models.migration import migrated

            return migrated(archive, partial(_from_skops, trusted=trusted))
    builders: dict[str, Any] = {
        "pipeline": pipeline_of,
        "guess_columns": Layout.of_guesses,
        "featurizer": lambda json: Featurizer.from_json(json),
        "typed": Typed,
        "classes": _fitted,
        "classifier": restore,
        "adapter": _adapter,
        "skops": lambda file: _from_skops(file.tobytes(), trusted=trusted),
    }
    pipeline = unpack(data, builders)
    with checking():
        require(isinstance(pipeline, Pipeline), "it has no featurizer")
    return pipeline


def types_in(estimator: Any) -> list[str]:
    """The types that must be trusted to open this estimator again."""
    from skops.io import get_untrusted_types

    return get_untrusted_types(data=_to_skops(estimator))


def _described(value: Any) -> dict[str, Any]:
    kind = type(value)
    if isinstance(value, Pipeline) and isinstance(value[-1], Trained) and len(value) == 2:
        steps = {"part": "pipeline", "features": value.steps[0][1], "model": value[-1]}
        columns = getattr(value, "guess_columns", None)
        return steps | ({"guess_columns": columns} if columns else {})
    if kind is Layout:
        names = {"guesses": value.guesses, "confidences": value.confidences}
        return {"part": "guess_columns", **names, "has_tags": value.has_tags}
    if kind in (Featurizer, TableEncoder):
        return {"part": "featurizer", "json": value.to_json()}
    if kind is Typed:
        return {"part": "typed", "featurizer": value.featurizer}
    if kind is Fitted:
        fields = {"classes": value.classes_.tolist(), "present": value.present}
        return {"part": "classes", "estimator": value.estimator, **fields}
    if kind in (FewLabelsClassifier, DefaultModel):
        return {
            "part": "classifier",
            "width": value.n_features_in_,
            "classes": value.classes_,
            "trained": value.trained_,
            "scales": value.scales_,
            "ensemble": getattr(value, "ensemble_", None),
        }
    if kind is Adapter:
        return {"part": "adapter", "model": value.model, "classes": value.classes_.tolist()}
    return {"part": "skops", "file": np.frombuffer(_to_skops(value), np.uint8)}


def _fitted(estimator: Any, classes: list[Any], present: np.ndarray) -> Fitted:
    require(np.isin(present, range(len(classes))).all(), "a class has no name")
    require(len(getattr(estimator, "classes_", present)) == len(present), "the classes differ")
    return Fitted(estimator, class_array(classes), present)


def _adapter(model: Any, classes: list[Any]) -> Adapter:
    adapter = Adapter(model)
    adapter.classes_ = class_array(classes)
    return adapter


def _to_skops(estimator: Any) -> bytes:
    from skops.io import dumps, get_untrusted_types, loads

    try:
        data = dumps(estimator)
        # skops writes a lambda's name without complaint, and fails only on reading it.
        loads(data, trusted=get_untrusted_types(data=data))
    except Exception as error:
        raise InputError(
            f"skops cannot save this {type(estimator).__name__} ({error}). Its functions and "
            "classes must be importable by name: a lambda is not."
        ) from error
    return data


def _from_skops(data: bytes, own: Iterable[type] = (), *, trusted: Iterable[str]) -> Any:
    from skops.io import get_untrusted_types, loads

    ours = {f"{kind.__module__}.{kind.__name__}" for kind in (*_OUR_TYPES, *own)}
    allowed = {*trusted, *ours, "scipy.sparse._csr.csr_matrix"}
    types = get_untrusted_types(data=data)
    if others := [name for name in types if name not in allowed]:
        message = f"The model holds {examples(others, 30)}. If you trust these, pass trusted=[...]."
        raise UntrustedError(message, others)
    return loads(data, trusted=types)
