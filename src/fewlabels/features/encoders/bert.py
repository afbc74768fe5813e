"""Run a BERT encoder from its safetensors weights, for models that come without an ONNX file."""

import json
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file
from scipy.special import erf

from fewlabels._arrays import Floats, Ints


class Bert:
    """Gives each token's last hidden state, for texts of equal length."""

    def __init__(self, weights: Path) -> None:
        config = json.loads(weights.with_name("config.json").read_bytes())
        design = config["model_type"], config["hidden_act"]
        if design != ("bert", "gelu") or config.get("position_embedding_type") not in (
            None,
            "absolute",
        ):
            raise ValueError(f"a model of type {design[0]} needs an onnx/model.onnx")
        self._layers, self._heads = config["num_hidden_layers"], config["num_attention_heads"]
        self._epsilon = config["layer_norm_eps"]
        self._weights = {
            name.removeprefix("bert."): values.astype(np.float32, copy=False)
            for name, values in load_file(weights).items()
        }

    def __call__(self, tokens: Ints) -> Floats:
        count, length = tokens.shape
        words, places, types = (
            self._weights[f"embeddings.{table}_embeddings.weight"]
            for table in ("word", "position", "token_type")
        )
        states = (words[tokens] + places[:length] + types[0]).reshape(count * length, -1)
        states = self._normalise(states, "embeddings")
        for number in range(self._layers):
            layer = f"encoder.layer.{number}"
            attended = self._attend(states, f"{layer}.attention.self", count)
            states += self._dense(attended, f"{layer}.attention.output.dense")
            states = self._normalise(states, f"{layer}.attention.output")
            inner = self._dense(states, f"{layer}.intermediate.dense")
            inner *= (1 + erf(inner * 0.5**0.5)) / 2
            states += self._dense(inner, f"{layer}.output.dense")
            states = self._normalise(states, f"{layer}.output")
        return states.reshape(count, length, -1)

    def _dense(self, states: Floats, name: str) -> Floats:
        return states @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]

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
        scores = queries @ keys.swapaxes(2, 3) / width**0.5
        shares = np.exp(scores - scores.max(axis=3, keepdims=True))
        shares /= shares.sum(axis=3, keepdims=True)
        return (shares @ values).swapaxes(1, 2).reshape(states.shape)
