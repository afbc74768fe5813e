"""Run a BERT encoder from its safetensors weights, for models that come without an ONNX file."""

import json
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from fewlabels._arrays import Floats, Ints
from fewlabels._compiled import compiled

# erf(x) is x times a ratio of these polynomials in x squared, to single precision up to |x| = 4.
_ABOVE = np.array(
    [2.726142e-10, -2.770681e-8, 2.101024e-6, 5.692506e-5, 7.349906e-4, 2.954600e-3, 1.609603e-2],
    np.float32,
)
_BELOW = np.array([1.456607e-5, 2.133741e-4, 1.682827e-3, 7.373329e-3, 1.426474e-2], np.float32)


class Bert:
    """Gives the tokens' last hidden states, then the `inner` layers'. Texts are unpadded."""

    def __init__(self, weights: Path, inner: tuple[int, ...] = ()) -> None:
        self._inner = inner
        config = json.loads(weights.with_name("config.json").read_bytes())
        self._layers, self._heads = config["num_hidden_layers"], config["num_attention_heads"]
        self._epsilon = config["layer_norm_eps"]
        self._weights = {
            name.removeprefix("bert."): values.astype(np.float32, copy=False)
            for name, values in load_file(weights).items()
        }

    def __call__(self, tokens: Ints) -> list[Floats]:
        count, length = tokens.shape
        words, places, types = (
            self._weights[f"embeddings.{table}_embeddings.weight"]
            for table in ("word", "position", "token_type")
        )
        states = (words[tokens] + places[:length] + types[0]).reshape(count * length, -1)
        states = self._normalise(states, "embeddings")
        kept = []
        for number in range(self._layers):
            layer = f"encoder.layer.{number}"
            attended = self._attend(states, f"{layer}.attention.self", count)
            states += self._dense(attended, f"{layer}.attention.output.dense")
            states = self._normalise(states, f"{layer}.attention.output")
            inner = self._dense(states, f"{layer}.intermediate.dense")
            _gelu(inner.reshape(-1))
            states += self._dense(inner, f"{layer}.output.dense")
            states = self._normalise(states, f"{layer}.output")
            if number + 1 in self._inner:
                kept.append(states.copy())
        return [each.reshape(count, length, -1) for each in (states, *kept)]

    def _dense(self, states: Floats, name: str) -> Floats:
        product = states @ self._weights[f"{name}.weight"].T
        product += self._weights[f"{name}.bias"]
        return product

    def _normalise(self, states: Floats, name: str) -> Floats:
        states = states - states.mean(axis=1, keepdims=True)
        states /= np.sqrt(np.square(states).mean(axis=1, keepdims=True) + self._epsilon)
        scale, shift = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return states * scale + shift

    def _attend(self, states: Floats, name: str, count: int) -> Floats:
        width = states.shape[1] // self._heads
        queries, keys, values = (
            self._dense(states, f"{name}.{part}")
            .reshape(count, -1, self._heads, width)
            .swapaxes(1, 2)
            for part in ("query", "key", "value")
        )
        scores = (queries / width**0.5) @ keys.swapaxes(2, 3)
        scores -= scores.max(axis=3, keepdims=True)
        shares = np.exp(scores, out=scores)
        shares /= shares.sum(axis=3, keepdims=True)
        return (shares @ values).swapaxes(1, 2).reshape(states.shape)


@compiled(nogil=True, fastmath=True, error_model="numpy")
def _gelu(values: Floats) -> None:
    """In place. SciPy's erf would take a third of the model's time."""
    edge, half, zero = np.float32(4), np.float32(0.5), np.float32(0)
    for at in range(len(values)):
        x = min(max(values[at] * np.float32(0.5**0.5), -edge), edge)
        above = below = zero
        for term in range(7):
            above = above * x * x + _ABOVE[term]
        for term in range(5):
            below = below * x * x + _BELOW[term]
        values[at] *= half + half * x * above / below
