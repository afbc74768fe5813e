"""Reading the skops files that 0.1.0 and 0.2.0 exported, which name those releases' classes.

Each of those classes is read as a plain record, and today's parts are built from its fields.
"""

import json
from collections.abc import Callable
from io import BytesIO
from types import SimpleNamespace
from typing import Any
from zipfile import ZipFile

import numpy as np

from fewlabels.features.featurizer import Featurizer, Typed
from fewlabels.models.additive import Additive, Ramps
from fewlabels.models.asinh import Asinh
from fewlabels.models.classifier import FewLabelsClassifier
from fewlabels.models.default_model import restore
from fewlabels.models.ensemble import Ensemble, Member
from fewlabels.models.fitted import Fitted
from fewlabels.models.forest import Forest
from fewlabels.models.gaussian_process import Expansion, LocalExpansions
from fewlabels.models.kernel import Kernel
from fewlabels.models.parts import pack, require, unpack
from fewlabels.models.pca_tree import PCATree
from fewlabels.models.pool_map import Projection
from fewlabels.models.views import Viewer, Views

_SCHEMA = "schema.json"


class _Classifier(FewLabelsClassifier):
    """Becomes today's classifier as skops fills it in, however deep in a user's model it lies."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__class__ = FewLabelsClassifier
        if "trained_" in state:
            old = SimpleNamespace(**state)
            # Stored and read back, the parts pass the checks that any file's do.
            ensemble = unpack(pack(_ensemble(old))) if len(old.trained_) > 1 else None
            new = restore(old.n_features_in_, old.classes_, old.trained_, old.scales_, ensemble)
            self.__dict__.update(vars(new))
        kept = "scale", "random_state", "feature_names_in_", "held_out_"
        self.__dict__.update({name: state[name] for name in kept if name in state}, pool_map=None)


_CLASSES = {
    "Featurizer": Featurizer,
    "Typed": Typed,
    "Fitted": Fitted,
    "FewLabelsClassifier": _Classifier,
}


def migrated(archive: ZipFile, load: Callable[[bytes, list[type]], Any]) -> Any:
    """The file's pipeline. `load` opens a skops file, trusting these types too."""
    schema = json.loads(archive.read(_SCHEMA), object_hook=_renamed)
    buffer = BytesIO()
    with ZipFile(buffer, "w") as copy:
        for name in archive.namelist():
            copy.writestr(name, json.dumps(schema) if name == _SCHEMA else archive.read(name))
    model = load(buffer.getvalue(), [SimpleNamespace, *_CLASSES.values()])
    require(hasattr(model, "predict"), "it cannot predict")
    return model


def _renamed(node: dict[str, Any]) -> dict[str, Any]:
    module, name = str(node.get("__module__")), str(node.get("__class__"))
    if module.startswith("fewlabels.") and name in _CLASSES:
        kind: type = _CLASSES[name]
    elif module.startswith("fewlabels.models."):
        kind = tuple if node["__loader__"] == "TupleNode" else SimpleNamespace
    else:
        return node
    return node | {"__module__": kind.__module__, "__class__": kind.__name__}


def _ensemble(old: Any) -> Ensemble:
    classes, pool_map = len(old.trained_), old.viewer_.pool_map
    projections = [
        Projection(c.columns, c.is_text, c.axes, c.centre, c.anchors, c.anchor_colours)
        for c in pool_map.charts
    ]
    asinh = Asinh(*pool_map.squash)
    viewer = Viewer(asinh, projections, old.viewer_.columns, old.viewer_.whitenings)
    roots, column, cut, child, vote = old.forest_
    members: list[Member] = [_mean(old.process_), Forest(roots, column, cut, child, vote, classes)]
    weights = old.factors_.copy()
    if additive := _additive(old):
        members.insert(1, additive)
        weights[1] /= 3 + 1.5 * np.log(classes)
    return Ensemble(viewer, members, weights, lifts=getattr(old, "lifts_", None))


def _mean(process: Any) -> Member:
    k = process.kernel
    kernel = Kernel(k.amplitudes, k.smooth, k.rough, k.rates, k.noise)

    def expansion(centres: Any, dual: np.ndarray) -> Expansion:
        return Expansion(kernel, Views(centres.columns, centres.wholes), dual)

    if not hasattr(process, "cells"):
        return expansion(process.centres, process.dual)
    cells = list(map(expansion, process.cell_centres, process.cell_duals))
    return LocalExpansions(PCATree(*process.cells), cells)


def _additive(old: Any) -> Additive | None:
    if hasattr(old, "linear_"):  # 0.1.0 had no ramps.
        ramps = Ramps(np.empty(0, np.intp), np.empty(0), np.empty(0))
        return Additive(ramps, old.linear_[:-1], old.linear_[-1])
    if old.additive_ is None:
        return None
    slopes, intercepts = old.additive_.coefficients[:-1], old.additive_.coefficients[-1]
    return Additive(Ramps(*old.additive_.ramps), slopes, intercepts - old.additive_.centre @ slopes)
