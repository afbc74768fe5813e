"""The model on its own: a scikit-learn pipeline that takes raw rows, saved without pickle."""

from __future__ import annotations

from collections.abc import Iterable
from importlib import import_module
from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zipfile import BadZipFile

from fewlabels.errors import InputError, examples
from fewlabels.io.writing import atomic_write

if TYPE_CHECKING:
    from fewlabels.project.project import Project

_PLAIN_TYPES = {
    "fewlabels.features.featurizer.Featurizer",
    "fewlabels.features.typed.Typed",
    "fewlabels.models.training.Fitted",
    "scipy.sparse._csr.csr_matrix",
}


def pipeline(project: Project, *, certified: bool = False) -> Any:
    """The fitted steps from raw rows to classes."""
    from sklearn.pipeline import Pipeline

    from fewlabels.evaluation.frozen_model import frozen_state
    from fewlabels.features.typed import Typed

    model = project.fitted(certified=certified)
    state = frozen_state(project.state) if certified else project.state
    featurizer = state.pool.featurizer
    first = featurizer if state.trainer.uses_features else Typed(featurizer)
    return Pipeline([("features", first), ("model", model)])


def save_model(project: Project, path: Path, *, force: bool) -> None:
    """Write the project's pipeline with skops."""
    from skops.io import dump

    with atomic_write(path, force=force) as draft:
        dump(pipeline(project), draft)


def load_model(path: str | PathLike[str], *, trusted: Iterable[str] = ()) -> Any:
    """Open a model that `Project.export_model` or `fewlabels export-model` saved.

    It builds only our own types, those that skops trusts, and any that you name in `trusted`.

    Examples
    --------
    >>> import tempfile
    >>> from sklearn.datasets import load_iris
    >>> from fewlabels import Project
    >>> rows, folder = load_iris(as_frame=True).frame, Path(tempfile.mkdtemp())
    >>> with Project.create(folder / "iris.fl", rows, label="target") as project:
    ...     project.export_model(folder / "iris.skops")
    >>> load_model(folder / "iris.skops").predict(rows[:2])
    array([0, 0])
    """
    from skops.io import get_untrusted_types, load

    try:
        types = get_untrusted_types(file=path)
    except (BadZipFile, KeyError) as error:
        raise InputError(f"{path} is not a saved model.") from error
    allowed = {*trusted, *_PLAIN_TYPES}
    if others := [name for name in types if name not in allowed and not _is_model_part(name)]:
        raise InputError(
            f"{path} holds {examples(others)}. If you trust these, pass trusted=[...]."
        )
    return load(path, trusted=types)


def _is_model_part(name: str) -> bool:
    """Whether it names a class of our models, which hold arrays; not a function or an import."""
    module, _, attribute = name.rpartition(".")
    if module.rpartition(".")[0] != "fewlabels.models" or find_spec(module) is None:
        return False
    found = getattr(import_module(module), attribute, None)
    return isinstance(found, type) and found.__module__ == module
