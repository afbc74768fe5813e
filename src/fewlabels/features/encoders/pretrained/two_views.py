"""The default models as they were first run, for the featurizers that were stored then."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from fewlabels._arrays import Floats, Ints
from fewlabels.features.encoders.pretrained import hub
from fewlabels.features.encoders.pretrained.layout import Layout, default_layout, find_layout
from fewlabels.features.encoders.pretrained.sentence import SentenceModel


def two_views_layout(name: str) -> Layout:
    """Its windows were as long as the model allows."""
    name = hub.ENGLISH if name == hub.ENGLISH_ONNX else name
    return replace(default_layout(name), tokens=find_layout(name).tokens)


class TwoViews(SentenceModel):
    """Side by side: the mean of the last layer, and that of an inner one."""

    @cached_property
    def _network(self) -> Callable[[Ints], list[Floats]]:
        from fewlabels.features.encoders.pretrained.bert import Bert

        return Bert(self._layout.weights, (self._layout.inner,))

    def _pooled(self, layers: list[Floats], places: Ints) -> Floats:
        return np.stack([layer.mean(axis=1) for layer in layers], axis=1)
