"""The scikit-learn face of the stream learner."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.exceptions import DataConversionWarning
from sklearn.utils.validation import check_is_fitted, validate_data

from fewlabels._arrays import Data, Label, Matrix
from fewlabels.errors import InputError
from fewlabels.labels.checking import in_order_of
from fewlabels.stream import saving
from fewlabels.stream.labels import as_labels
from fewlabels.stream.live import Decision, Decisions, LiveStream, new_stream, one_row
from fewlabels.stream.predicting import Predicting
from fewlabels.stream.rows import as_matrix, is_sparse
from fewlabels.stream.settings import Settings


class StreamClassifier(Predicting):
    """A classifier that sees each row once, and buys the labels of only a share of them.

    `fit` and `partial_fit` take labels along with the rows, and read only those that they buy.
    For labels that come later, use `ask` and `tell`. The defaults need no tuning and no scaling.

    Parameters
    ----------
    rate
        The share of labels to buy. With None, a row's chance is `omega` times the rule's value.
    model
        "linear" takes millions of rows a second. "refitted" adds the pool's model, which needs
        fewer labels and takes thousands; it has the default rule, loss and step.
    rule
        Which rows are wanted: "margin", "variance", "uniform", "uncertainty", "worst-label" or
        "predicted-loss". The paper's rules that read the label first need `simulate`.
    loss, smoothness
        "logistic", "hinge", "squared-hinge" or "smooth-hinge", and the last one's exponent.
    step
        "bayes" (logistic loss only), "adagrad", or the paper's "constant" and "polyak". "auto" is
        the first that suits the loss.
    step_size, cap
        The paper's γ, or for the Polyak step its β and ρ. The "bayes" step has neither.
    omega, rule_options
        The factor before the rule, and the rule's own constants by name.
    floor
        The least chance that any row has; by default a tenth of `rate`.
    noise
        Blur each chance with a Beta draw of this shape, as in the paper's noise study.
    average
        Predict with the mean of all iterates; by default only for "adagrad".
    scale
        Centre and scale the columns on the fly; by default not for the paper's steps.
    fit_intercept
        Add a constant column.
    regressor, warm_up, refit_every
        For "predicted-loss": any scikit-learn regressor (by default a random forest), the labels
        before its first fit, and the labels between fits (by default a fifth more each time).
    classes
        Classes to expect. Others are added when their first label is bought.
    simulate
        Read every label, to record `progressive_loss_` and allow every rule. It saves no labels.
    time_ordered
        Long runs of one class are the rows' real order. Otherwise `fit` and `accuracy` refuse them.
    max_pending
        How many rows may wait for a label before the oldest is given up.
    seed
        Fixes every draw, however the stream is cut into blocks.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).normal(size=(5000, 5))
    >>> y = np.where(X[:, 0] + X[:, 1] > 0, "yes", "no")
    >>> stream = StreamClassifier(rate=0.1).fit(X, y)
    >>> 450 <= len(stream.sampled_) <= 550, stream.score(X, y) > 0.98
    (True, True)
    >>> decision = stream.ask_one(X[0])
    >>> if decision.wanted:
    ...     stream.tell_one(decision.row, y[0])
    """

    def __init__(
        self,
        *,
        rate: float | None = 0.1,
        model: str = "linear",
        rule: str = "margin",
        loss: str = "logistic",
        smoothness: float = 2.0,
        step: str = "auto",
        step_size: float = 0.5,
        cap: float = 1.0,
        omega: float = 1.0,
        rule_options: dict[str, float] | None = None,
        floor: float | None = None,
        noise: float | None = None,
        average: bool | None = None,
        scale: bool | None = None,
        fit_intercept: bool = True,
        regressor: Any = None,
        warm_up: int = 10,
        refit_every: int | None = None,
        classes: Sequence[Label] | None = None,
        simulate: bool = False,
        time_ordered: bool = False,
        max_pending: int = 100_000,
        seed: int = 0,
    ) -> None:
        self.rate = rate
        self.model = model
        self.rule = rule
        self.loss = loss
        self.smoothness = smoothness
        self.step = step
        self.step_size = step_size
        self.cap = cap
        self.omega = omega
        self.rule_options = rule_options
        self.floor = floor
        self.noise = noise
        self.average = average
        self.scale = scale
        self.fit_intercept = fit_intercept
        self.regressor = regressor
        self.warm_up = warm_up
        self.refit_every = refit_every
        self.classes = classes
        self.simulate = simulate
        self.time_ordered = time_ordered
        self.max_pending = max_pending
        self.seed = seed

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _settings(self) -> Settings:
        return Settings(**{name: getattr(self, name) for name in Settings.__dataclass_fields__})

    def _opened(self, X: Data, *, afresh: bool = False) -> tuple[LiveStream, Matrix]:
        """The stream for these rows. A new one is only kept once they have proved usable."""
        if hasattr(self, "_live") and not afresh:
            if self._settings() != self._engine.settings:
                raise InputError("Settings cannot change along a stream. Call fit to start anew.")
            return self._live, self._matrix(X, self._engine.count("seen"))
        matrix = as_matrix(X)
        live = new_stream(
            self._settings(), matrix.shape[1], sparse=is_sparse(matrix), regressor=self.regressor
        )
        live.engine.declare(self.classes)
        return live, matrix

    def _keep(self, live: LiveStream, X: Data) -> Self:
        if live is not getattr(self, "_live", None):
            validate_data(self, X, skip_check_array=True)
            self._live, self.n_features_in_ = live, live.engine.width
            self._notes: dict[str, Any] = {}
        return self

    def fit(self, X: Data, y: Any) -> Self:
        """Start anew, and make one pass. A label of None, NaN or "" is one that never came."""
        live, matrix = self._opened(X, afresh=True)
        if not matrix.shape[0]:
            raise InputError("There are no rows to learn from.")
        # A new stream is thrown away on an error, so the rows need no check ahead of the pass.
        live.run(matrix, labels := as_labels(_flat(y), matrix.shape[0]), checked=True)
        if live.engine.order().sorted and not (self.time_ordered or self.simulate):
            if self.rate != 1:
                live.engine.order().refuse_if_sorted(
                    "Shuffle them or, if that is their order in time, pass time_ordered=True."
                )
            # Every label has been read, so a second pass costs none.
            order = np.random.default_rng(self.seed).permutation(matrix.shape[0])
            live = self._opened(X, afresh=True)[0]
            live.run(matrix[order], labels.of(order), checked=True)
        live.engine.catch_up(live.engine.count("answered"))
        return self._keep(live, X)

    def partial_fit(self, X: Data, y: Any, classes: Iterable[Label] | None = None) -> Self:
        """Go on with more rows. Any way of cutting a stream into blocks gives the same model."""
        live, matrix = self._opened(X)
        live.engine.check(matrix, live.engine.count("seen"))
        labels = as_labels(_flat(y), matrix.shape[0])
        live.engine.declare(classes)
        live.run(matrix, labels, checked=True)
        return self._keep(live, X)

    def ask(self, X: Data) -> Decisions:
        """Decide on a block of rows. The wanted ones wait for `tell`."""
        live, matrix = self._opened(X)
        decisions = live.ask(matrix)
        self._keep(live, X)
        return decisions

    def ask_one(self, x: Any) -> Decision:
        """Decide on one row. A contiguous array of float64 is the quickest form.

        The names in a Series or a dict are checked as those of a frame are.
        """
        if type(x) is not np.ndarray:
            x = self._named(x)
        try:
            live = self._live
        except AttributeError:
            live, matrix = self._opened(one_row(x, 0))
            decision = live.ask_one(matrix)
            self._keep(live, x if hasattr(x, "columns") else matrix)
            return decision
        if type(x) is not np.ndarray and hasattr(x, "columns"):
            x = self._matrix(x, self.n_seen_)
        return live.ask_one(x)

    def _named(self, x: Any) -> Any:
        """A Series or a dict as a frame, unless its names are known to be the right ones."""
        if hasattr(x, "columns") or not hasattr(x, "keys"):
            return x
        import pandas as pd

        names, cells = list(x.keys()), list(x.values()) if isinstance(x, Mapping) else x.tolist()
        if names == list(getattr(self, "feature_names_in_", range(len(names)))):
            return cells
        if isinstance(x, Mapping) and not all(isinstance(name, str) for name in names):
            raise InputError("A dict's keys must be the columns' names, or 0, 1, 2, ... in order.")
        return pd.DataFrame([cells], columns=names)

    def tell(self, rows: Iterable[int], labels: Iterable[Label] | Mapping[int, Label]) -> None:
        """Give labels for wanted rows, in any order. A label of None gives the row up.

        `labels` are paired with `rows` by position, or looked up if they are a mapping.
        """
        check_is_fitted(self)
        for name, one in ("rows", rows), ("labels", labels):
            if isinstance(one, str) or not isinstance(one, Iterable):
                raise InputError(f"{name} is a list, such as [{one!r}]. For one row, use tell_one.")
        rows = list(rows)
        self._live.tell(rows, list(in_order_of(rows, labels)))

    def tell_one(self, row: int, label: Label) -> None:
        """Give the label of one wanted row."""
        if not hasattr(self, "_live"):
            check_is_fitted(self)
        self._live.tell_one(row, label)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the whole state, waiting rows included, to a file of plain arrays.

        It refuses if another program has saved there since this stream was loaded or saved.
        """
        check_is_fitted(self)
        names = getattr(self, "feature_names_in_", np.empty(0)).tolist()
        notes = self._notes | {"feature_names": names}
        notes["time_ordered"] = self.time_ordered
        revisions, place = getattr(self, "_revisions", {}), str(Path(path).resolve())
        revision = saving.save(self._live, path, notes, replacing=revisions.get(place))
        self._revisions = revisions | {place: revision}

    @classmethod
    def load(cls, path: str | PathLike[str], *, regressor: Any = None) -> Self:
        """Resume exactly where `save` left off. Code is not stored: pass your `regressor` again."""
        live, notes, revision = saving.load(path, regressor=regressor)
        stream = cls(**vars(live.engine.settings), regressor=regressor)
        stream._live, stream.n_features_in_ = live, live.engine.width
        stream.time_ordered = notes.get("time_ordered", False)
        stream._notes, stream._revisions = notes, {str(Path(path).resolve()): revision}
        if notes.get("feature_names"):
            stream.feature_names_in_ = np.array(notes["feature_names"], object)
        return stream


def _flat(y: Any) -> Any:
    if y is None:
        raise InputError(
            "Fitting requires y to be passed, but the target y is None. "
            "For labels that come later, use ask and tell."
        )
    if getattr(y, "shape", ())[1:] == (1,):
        message = "A column-vector y was passed when a 1d array was expected."
        warnings.warn(message, DataConversionWarning, stacklevel=3)
        return np.asarray(y)[:, 0]
    return y
