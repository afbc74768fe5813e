"""Run a sentence-embedding model, with no PyTorch: through onnxruntime, or in NumPy."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from fewlabels._arrays import Floats, Ints, blocks
from fewlabels.features.encoders.pretrained.cache import files_hash
from fewlabels.features.encoders.pretrained.layout import Layout
from fewlabels.features.encoders.pretrained.runtime import onnx_session

_TOKENS_A_RUN = 512
_CHARACTERS_A_TOKEN = 80
"""No text needs more, so the tokenizer is spared what the model would not read."""
_POOLINGS = {
    "mean": lambda states: states.mean(axis=1),
    "max": lambda states: states.max(axis=1),
    "cls": lambda states: states[:, 0],
}
_LAST_STEPS: dict[str, Any] = {
    "Tanh": np.tanh,
    "Identity": np.asarray,
    "Normalize": lambda v: unit(v),
}


class SentenceModel:
    """Turns texts into unit vectors. It loads when it is first run."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout

    @cached_property
    def identity(self) -> str:
        """Changes with anything that the vectors depend on."""
        settings = replace(self._layout, folder=Path(), weights=Path())
        return hashlib.sha256(f"{settings} {files_hash(self._layout.files())}".encode()).hexdigest()

    def __call__(self, texts: Sequence[str]) -> Floats:
        """Windows of one length run together: unpadded, a vector depends on its text alone."""
        by_length = defaultdict(list)
        for row, windows in enumerate(self.tokens(texts)):
            for place, window in enumerate(windows):
                by_length[len(window)].append((row, place, window))
        sums: dict[int, Any] = defaultdict(float)
        for length, alike in sorted(by_length.items()):
            for block in blocks(len(alike), max(1, _TOKENS_A_RUN // length)):
                rows, places, tokens = map(np.array, zip(*alike[block], strict=True))
                states = self._network(tokens.astype(np.int64))
                for row, vector in zip(rows, self._pooled(states, places), strict=True):
                    sums[row] += vector
        return unit(np.stack([sums[row] for row in range(len(texts))])).reshape(len(texts), -1)

    def tokens(self, texts: Sequence[str]) -> list[list[Ints]]:
        """Cut each text into windows of tokens, each between the model's special tokens."""
        layout, (tokenizer, opening, closing) = self._layout, self._tokenizer
        most = None if layout.whole else _CHARACTERS_A_TOKEN * layout.tokens
        texts = [layout.prompt + text[:most] for text in texts]
        texts = [text.lower() for text in texts] if layout.lower_case else texts
        room, found = layout.tokens - len(opening) - len(closing), []
        for text in tokenizer.encode_batch(texts, add_special_tokens=False):
            ids = np.array(text.ids[: None if layout.whole else room], np.int64)
            parts = np.array_split(ids, max(1, -(-len(ids) // room)))
            found.append([np.array([*opening, *part, *closing] or [0]) for part in parts])
        return found

    @cached_property
    def _tokenizer(self) -> tuple[Any, list[int], list[int]]:
        """The tokenizer, and the special tokens that it puts before and after a text."""
        from tokenizers import Tokenizer

        tokenizer: Any = Tokenizer.from_file(str(self._layout.folder / "tokenizer.json"))
        if hasattr(tokenizer, "compile"):
            tokenizer.padding = tokenizer.truncation = None
            tokenizer = tokenizer.compile()
        else:  # transformers, which the extras bring, holds tokenizers below version 1.
            tokenizer.no_padding()
            tokenizer.no_truncation()
        bare = list(tokenizer.encode("a", add_special_tokens=False).ids)
        full = list(tokenizer.encode("a").ids)
        at = full.index(bare[0])
        return tokenizer, full[:at], full[at + len(bare) :]

    @cached_property
    def _network(self) -> Callable[[Ints], list[Floats]]:
        """From tokens to their last hidden states, or to texts' vectors; and any inner states."""
        if self._layout.weights.suffix == ".onnx":
            return _onnx_network(self._layout.weights)
        from fewlabels.features.encoders.pretrained.bert import Bert

        return Bert(self._layout.weights)

    @cached_property
    def _dense(self) -> dict[str, dict[str, Floats]]:
        from safetensors.numpy import load_file

        paths = [path for path, _ in self._layout.modules if path]
        return {path: load_file(self._layout.folder / path / "model.safetensors") for path in paths}

    def _pooled(self, layers: list[Floats], places: Ints) -> Floats:
        """The vectors of windows, which have these `places` in their texts."""
        states = layers[0]
        if states.ndim == 2:
            return states
        vectors = _POOLINGS[self._layout.pooling](states)
        for path, last_step in self._layout.modules:
            if dense := self._dense.get(path):
                vectors = vectors @ dense["linear.weight"].T + dense.get("linear.bias", 0)
            vectors = _LAST_STEPS[last_step](vectors)
        return vectors


def unit(vectors: Floats) -> Floats:
    """Scale each vector to length one."""
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12)


def _onnx_network(weights: Path) -> Callable[[Ints], list[Floats]]:
    session = onnx_session(weights)
    outputs = [session.get_outputs()[0].name]
    if "logits" in outputs[0]:
        raise ValueError(f"it gives {outputs[0]}, and no embedding")

    def run(tokens: Ints) -> list[Floats]:
        places = np.indices(tokens.shape, np.int64)[1]
        given = {
            "input_ids": tokens,
            "attention_mask": np.ones_like(tokens),
            "position_ids": places,
        }
        inputs = {port.name: given.get(port.name, 0 * tokens) for port in session.get_inputs()}
        return [states.astype(np.float32, copy=False) for states in session.run(outputs, inputs)]

    return run
