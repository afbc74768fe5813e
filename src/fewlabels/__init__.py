"""Label fewer rows, and know how good the result is."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fewlabels._parallel import cluster as cluster
    from fewlabels.errors import FewLabelsError as FewLabelsError
    from fewlabels.estimates.amount import Amount as Amount
    from fewlabels.estimates.estimate import Estimate as Estimate
    from fewlabels.experiments.simulation import simulate as simulate
    from fewlabels.features.featurizer import Featurizer as Featurizer
    from fewlabels.learner import Learner as Learner
    from fewlabels.models.classifier import FewLabelsClassifier as FewLabelsClassifier
    from fewlabels.project import Project as Project
    from fewlabels.project.pipelines import load_model as load_model
    from fewlabels.stream.classifier import StreamClassifier as StreamClassifier
    from fewlabels.stream.pruning import prune as prune

# Names load on first use, so that `fewlabels --help` does not wait for scikit-learn.
_HOMES = {
    "Amount": "estimates.amount",
    "Estimate": "estimates.estimate",
    "FewLabelsClassifier": "models.classifier",
    "FewLabelsError": "errors",
    "Featurizer": "features.featurizer",
    "Learner": "learner",
    "Project": "project",
    "StreamClassifier": "stream.classifier",
    "cluster": "_parallel",
    "load_model": "project.pipelines",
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
