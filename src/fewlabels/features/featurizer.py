"""Our features as steps of a scikit-learn pipeline."""

from typing import Any, Self

import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from fewlabels._arrays import Data, Ints, Matrix
from fewlabels.features.table import TableEncoder


class Featurizer(TableEncoder, TransformerMixin, BaseEstimator):
    """Features from numbers, categories, dates, gaps, prose and pictures.

    The result is a float32 array, or a CSR matrix for sparse input and for TF-IDF.

    Parameters
    ----------
    kinds
        Overrules how columns are read: a column's name to "number", "category", "date", "text",
        "picture", "vector" or "ignore". "number:point", "number:comma", "date:dmy" and "date:mdy"
        also fix the spelling.
    embedding
        The model for prose: "auto" to choose by the texts' language, a name on the Hugging Face
        hub, a folder, or "tfidf" for none.
    allow_empty
        If no column is left to learn from, give one column of zeros instead of an error.

    Attributes
    ----------
    columns_
        A `Column` for each column of the rows: its `name`, `kind` and `reason`, and the matrix
        columns `start:stop` that it became.

    Examples
    --------
    >>> import pandas as pd
    >>> rows = pd.DataFrame({"id": [1, 2, 3, 4], "price": ["$1,000", "$3,000"] * 2})
    >>> rows["town"] = ["Ayr", "ayr", "Ely", "Ely"]
    >>> featurizer = Featurizer()
    >>> featurizer.fit_transform(rows).tolist()
    [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]]
    >>> [column.kind for column in featurizer.columns_]
    ['ignore', 'number', 'category']
    """

    def transform(self, X: Data) -> Matrix:
        """Give the features of new rows. Their columns may come in any order, among others."""
        check_is_fitted(self)
        return super().transform(X)

    def typed(self, X: Data, *, positions: Ints | None = None) -> Any:
        """Give a frame of the columns in use, as floats, dates and text, for another pipeline."""
        check_is_fitted(self)
        return super().typed(X, positions=positions)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


class Typed(TransformerMixin, BaseEstimator):
    """A pipeline step that applies a fitted featurizer's `typed`."""

    def __init__(self, featurizer: Any) -> None:
        self.featurizer = featurizer

    def fit(self, X: Data, y: Any = None) -> Self:
        """Learn nothing: the kinds were decided on the pool."""
        return self

    def transform(self, X: Data) -> pd.DataFrame:
        """Type the columns of raw rows."""
        return self.featurizer.typed(X)

    def __sklearn_is_fitted__(self) -> bool:
        return True


def as_step(step: Any) -> Any:
    """A plain `TableEncoder` as a `Featurizer`, with all that it has learnt; else the step."""
    if type(step) is not TableEncoder:
        return step
    featurizer = Featurizer()
    featurizer.__dict__.update(vars(step))
    return featurizer
