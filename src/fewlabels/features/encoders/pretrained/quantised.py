"""Run a BERT encoder with 8-bit products, as an ONNX graph built from its safetensors weights."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

from fewlabels._arrays import Floats, Ints
from fewlabels.features.encoders.pretrained.runtime import onnx_session

_CONTRIB = "com.microsoft"
_INPUTS = {"embeddings": TensorProto.FLOAT, "zeros": TensorProto.UINT8, "shape": TensorProto.INT64}
_ZERO = np.array(128, np.uint8)
_LARGEST_WEIGHT = 63
"""Without VNNI, x86 adds pairs of products in 16 bits, which larger weights would overflow."""


class QuantisedBert:
    """Like `Bert`. Each token is rounded on its own scale, so no text affects another."""

    def __init__(self, weights: Path, inner: tuple[int, ...]) -> None:
        config = json.loads(weights.with_name("config.json").read_bytes())
        graph = _Graph(load_file(weights), config)
        self._words, places, types = (
            graph.weights[f"embeddings.{table}_embeddings.weight"]
            for table in ("word", "position", "token_type")
        )
        self._places = places + types[0]
        states = [graph.normalise("embeddings", "embeddings")]
        for number in range(config["num_hidden_layers"]):
            states.append(graph.layer(states[-1], f"encoder.layer.{number}"))
        # The runtime would fuse each residual with its layer norm, which is six times slower.
        self._session = onnx_session(graph.model([states[n] for n in (-1, *inner)]), optimise=False)

    def __call__(self, tokens: Ints) -> list[Floats]:
        embeddings = self._words[tokens] + self._places[: tokens.shape[1]]
        given = {
            "embeddings": embeddings.reshape(tokens.size, -1),
            "zeros": np.full(tokens.size, _ZERO),
            "shape": np.array(embeddings.shape, np.int64),
        }
        return [states.reshape(embeddings.shape) for states in self._session.run(None, given)]


class _Graph:
    """Each step adds its nodes, and names its result, which has a row for each token."""

    def __init__(self, weights: dict[str, Floats], config: dict[str, Any]) -> None:
        self.weights, self._config = weights, config
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def layer(self, states: str, name: str) -> str:
        attended = self._attend(states, f"{name}.attention.self")
        states = self._added(states, attended, f"{name}.attention.output")
        name_of_wide = f"{name}.intermediate.dense"
        [wide] = self._products(states, name_of_wide)
        wide = self._node("Add", wide, self.weights[f"{name_of_wide}.bias"])
        return self._added(states, self._node("Gelu", wide, domain=_CONTRIB), f"{name}.output")

    def normalise(self, states: str, name: str) -> str:
        scale, shift = (self.weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        epsilon = self._config["layer_norm_eps"]
        return self._node("LayerNormalization", states, scale, shift, epsilon=epsilon)

    def model(self, wanted: list[str]) -> bytes:
        inputs = [helper.make_tensor_value_info(*port, None) for port in _INPUTS.items()]
        outputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in wanted]
        graph = helper.make_graph(self._nodes, "bert", inputs, outputs, self._constants)
        operators = [helper.make_opsetid("", 17), helper.make_opsetid(_CONTRIB, 1)]
        return helper.make_model(graph, opset_imports=operators, ir_version=8).SerializeToString()

    def _attend(self, states: str, name: str) -> str:
        names = [f"{name}.{part}" for part in ("query", "key", "value")]
        parts = [self._node("Reshape", part, "shape") for part in self._products(states, *names)]
        bias = np.concatenate([self.weights[f"{part}.bias"] for part in names])
        heads = self._config["num_attention_heads"]
        attended = self._node("MultiHeadAttention", *parts, bias, domain=_CONTRIB, num_heads=heads)
        return self._node("Flatten", attended, axis=2)

    def _added(self, residual: str, states: str, name: str) -> str:
        [product] = self._products(states, f"{name}.dense")
        product = self._node("Add", product, self.weights[f"{name}.dense.bias"])
        return self.normalise(self._node("Add", product, residual), name)

    def _products(self, states: str, *names: str) -> list[str]:
        """The states times the weights of each of these dense layers."""
        largest = self._node("ReduceMax", self._node("Abs", states), axes=[1])
        step = self._node("Div", largest, np.array(127, np.float32))
        flat = self._node("Reshape", step, np.array([-1], np.int64))
        whole = self._node("QuantizeLinear", states, flat, "zeros", axis=0)
        products = []
        for weight in (self.weights[f"{name}.weight"] for name in names):
            scales = np.abs(weight).max(axis=1) / _LARGEST_WEIGHT
            inputs = whole, np.rint(weight.T / scales).astype(np.int8), np.ones(1, np.float32)
            product = self._node("MatMulIntegerToFloat", *inputs, scales, _ZERO, domain=_CONTRIB)
            products.append(self._node("Mul", product, step))
        return products

    def _node(self, operator: str, *inputs: str | np.ndarray, **settings: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        result = f"node {len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [result], **settings))
        return result

    def _constant(self, values: np.ndarray) -> str:
        self._constants.append(numpy_helper.from_array(values, f"constant {len(self._constants)}"))
        return self._constants[-1].name
