"""What a trained model offers, whatever its target."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from fewlabels._arrays import Data, Floats, Ints, Label
from fewlabels.errors import InputError


class Trained:
    """A model that only predicts, and answers in the user's own values.

    `estimator` is what was fitted to the encoded labels, and `classes_` are the classes or tags.
    `guesses` and `guess_confidence`, or `guessed` for both, are about the rows in `X`.

    It follows scikit-learn's protocol without inheriting from it, as that takes long to load.
    """

    estimator: Any
    classes_: np.ndarray

    def fit(self, X: Data, y: Any = None) -> Self:
        """Refuse: this ends a scikit-learn pipeline, but cannot be trained again."""
        raise InputError("This model is trained already. To train another, give it to a Learner.")

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_clone__(self) -> Self:
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import Tags, TargetTags

        return Tags(estimator_type=None, target_tags=TargetTags(required=False))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.estimator!r})"

    def outputs(self, X: Data, *, guesses: Any = None, guess_confidence: Any = None) -> Floats:
        """A line of numbers for each row. The model's `Target` says what they mean."""
        raise NotImplementedError

    def decisions(self, outputs: Floats) -> Floats:
        """A short line of numbers for each line of outputs, which tells its label."""
        return self.labels_of(outputs)[:, None]

    def coded(self, decisions: Floats) -> tuple[list[Label], Ints]:
        """Labels as they are stored, and the position of each decision's among them."""
        values, codes = np.unique(decisions[:, 0], return_inverse=True)
        return values.tolist(), codes

    def renamed(self, names: Mapping[Label, Label]) -> Self:
        """The same model with new names for some classes, which may merge them."""
        return self

    def labels_of(self, outputs: Floats) -> np.ndarray:
        """The label that each line of outputs decides for, as users get it."""
        raise NotImplementedError

    def predict_proba(
        self, X: Data, *, guesses: Any = None, guess_confidence: Any = None
    ) -> Floats:
        """One column for each of `classes_`."""
        raise InputError("A model of a number has no probabilities. Use predict_interval.")

    def predict(self, X: Data, **guessed: Any) -> np.ndarray:
        """The label of each row."""
        return self.labels_of(self.outputs(X, **guessed))


def with_guesses(model: Any, X: Data, guesses: Any, confidence: Any) -> Data:
    """The rows with their guesses, if they have any, as `model` takes them."""
    if guesses is None and confidence is None:
        return X
    if not hasattr(model, "with_guesses"):
        raise InputError("This model was trained without guesses, so it cannot use any.")
    return model.with_guesses(X, guesses, confidence)
