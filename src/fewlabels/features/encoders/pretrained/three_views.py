"""The default models, which give a text three vectors from one pass."""

import json
from collections.abc import Callable, Sequence
from functools import cached_property
from importlib.util import find_spec

import numpy as np

from fewlabels._arrays import Floats, Ints
from fewlabels.features.encoders.pretrained.runtime import onnxruntime
from fewlabels.features.encoders.pretrained.sentence import SentenceModel

VIEWS = 3
_OPENING_TOKENS = 3
"""Over so many tokens, their weight in the opening falls by a factor of e."""


class ThreeViews(SentenceModel):
    """Side by side: the mean of the last layer, that of an inner one, and the text's opening.

    The last layer is tuned to what a text is about. Two thirds of the way up, more is left of its
    form and tone. The first words, which a mean drowns, say what is asked or who is speaking.
    """

    @cached_property
    def identity(self) -> str:
        return f"{super().identity}, {VIEWS} views, {8 if self._quantised else 32} bits"

    def __call__(self, texts: Sequence[str]) -> Floats:
        """Rounded to half precision, in which a project can keep them."""
        return super().__call__(texts).astype(np.float16).astype(np.float32)

    @cached_property
    def _quantised(self) -> bool:
        return bool(onnxruntime() and find_spec("onnx"))

    @cached_property
    def _network(self) -> Callable[[Ints], list[Floats]]:
        weights, inner = self._layout.weights, self._layout.inner
        last = json.loads(weights.with_name("config.json").read_bytes())["num_hidden_layers"]
        layers = inner, (inner + last) // 2
        if self._quantised:
            from fewlabels.features.encoders.pretrained.quantised import QuantisedBert

            return QuantisedBert(weights, layers)
        from fewlabels.features.encoders.pretrained.bert import Bert

        return Bert(weights, layers)

    def _pooled(self, layers: list[Floats], places: Ints) -> Floats:
        last, inner, upper = layers
        words = upper[:, 1:]  # The first token is a special one.
        fading = np.exp(-np.arange(words.shape[1], dtype=np.float32) / _OPENING_TOKENS)
        opening = fading @ words * (places[:, None] == 0)
        return np.stack([last.mean(axis=1), inner.mean(axis=1), opening], axis=1)
