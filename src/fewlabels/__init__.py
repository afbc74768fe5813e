"""Label fewer rows, and know how good the result is."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fewlabels.errors import FewLabelsError as FewLabelsError

# Names load on first use, so that `fewlabels --help` does not wait for scikit-learn.
_HOMES = {
    "Estimate": "estimates.estimate",
    "FewLabelsClassifier": "models.classifier",
    "FewLabelsError": "errors",
    "Featurizer": "features.featurizer",
    "Learner": "learner",
    "Project": "project",
    "StreamClassifier": "stream.classifier",
    "prune": "stream.pruning",
    "simulate": "experiments.simulation",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'fewlabels' has no attribute {name!r}")
    return getattr(import_module(f"fewlabels.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
