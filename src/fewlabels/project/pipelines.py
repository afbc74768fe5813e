"""The model on its own: a scikit-learn pipeline that takes raw rows, saved without pickle."""

from __future__ import annotations

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fewlabels.errors import InputError
from fewlabels.io.writing import atomic_write

if TYPE_CHECKING:
    from fewlabels.project.saved_learner import SavedLearner


def pipeline(project: SavedLearner, *, certified: bool = False) -> Any:
    """The fitted steps from raw rows to classes."""
    from fewlabels.evaluation.frozen_model import frozen_pipeline, newest_pipeline

    return (frozen_pipeline if certified else newest_pipeline)(project.state)


def save_model(project: SavedLearner, path: Path, *, force: bool, certified: bool = False) -> None:
    """Write the project's pipeline, in the form in which a freeze stores it."""
    from fewlabels.models.stored import to_bytes

    with atomic_write(path, force=force) as draft:
        Path(draft).write_bytes(to_bytes(pipeline(project, certified=certified)))


def load_model(path: str | PathLike[str], *, trusted: Iterable[str] = ()) -> Any:
    """Open a model that `Project.export_model` or `fewlabels export-model` saved, in any release.

    The default model is only data. Of a model of your own, it builds only the types that skops
    trusts and those that you name in `trusted`.

    Examples
    --------
    >>> import tempfile
    >>> from sklearn.datasets import load_iris
    >>> from fewlabels import Project
    >>> rows, folder = load_iris(as_frame=True).frame, Path(tempfile.mkdtemp())
    >>> with Project.create(folder / "iris.fl", rows, label="target") as project:
    ...     project.export_model(folder / "iris.model")
    >>> load_model(folder / "iris.model").predict(rows[:2])
    array([0, 0])
    """
    from fewlabels.models.stored import from_bytes

    try:
        return from_bytes(Path(path).read_bytes(), trusted=list(trusted))
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
