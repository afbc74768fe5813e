"""Run a sentence-embedding model, with no PyTorch: through onnxruntime, or in NumPy."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from fewlabels._arrays import Floats, Ints, blocks
from fewlabels.features.encoders.pretrained.cache import files_hash
from fewlabels.features.encoders.pretrained.layout import Layout, onnxruntime

_TOKENS_A_RUN = 512
_CHARACTERS_A_TOKEN = 80
"""No text needs more, so the tokenizer is spared what the model would not read."""
_POOLINGS = {
    "mean": lambda states: states.mean(axis=1),
    "max": lambda states: states.max(axis=1),
    "cls": lambda states: states[:, 0],
}


class SentenceModel:
    """Turns texts into vectors of length one. It loads when it is first run.

    With `whole`, a text that is too long for the model is read in equal windows, and their vectors
    are averaged. Otherwise it is cut off.
    """

    def __init__(self, layout: Layout, *, whole: bool) -> None:
        self._layout, self._whole = layout, whole

    @cached_property
    def identity(self) -> str:
        """Changes with anything that the vectors depend on."""
        settings = replace(self._layout, folder=Path(), weights=Path()), self._whole
        return hashlib.sha256(f"{settings} {files_hash(self._layout.files())}".encode()).hexdigest()

    def __call__(self, texts: Sequence[str]) -> Floats:
        """Windows of one length run together: unpadded, a vector depends on its text alone."""
        by_length = defaultdict(list)
        for row, windows in enumerate(self.tokens(texts)):
            for window in windows:
                by_length[len(window)].append((row, window))
        sums: dict[int, Any] = defaultdict(float)
        for length, alike in sorted(by_length.items()):
            for block in blocks(len(alike), max(1, _TOKENS_A_RUN // length)):
                rows, tokens = zip(*alike[block], strict=True)
                for row, vector in zip(rows, self._vectors(np.stack(tokens)), strict=True):
                    sums[row] += vector
        return unit(np.stack([sums[row] for row in range(len(texts))]))

    def tokens(self, texts: Sequence[str]) -> list[list[Ints]]:
        """Cut each text into windows of tokens, each between the model's special tokens."""
        layout, (tokenizer, opening, closing) = self._layout, self._tokenizer
        most = None if self._whole else _CHARACTERS_A_TOKEN * layout.tokens
        texts = [layout.prompt + text[:most] for text in texts]
        texts = [text.lower() for text in texts] if layout.lower_case else texts
        room, found = layout.tokens - len(opening) - len(closing), []
        for text in tokenizer.encode_batch(texts, add_special_tokens=False):
            ids = np.array(text.ids[: None if self._whole else room], np.int64)
            parts = np.array_split(ids, max(1, -(-len(ids) // room)))
            found.append([np.array([*opening, *part, *closing] or [0]) for part in parts])
        return found

    @cached_property
    def _tokenizer(self) -> tuple[Any, list[int], list[int]]:
        """The tokenizer, and the special tokens that it puts before and after a text."""
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_file(str(self._layout.folder / "tokenizer.json"))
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
    def _network(self) -> Callable[[Ints], Floats]:
        """From tokens to their hidden states, or to whole texts' vectors."""
        if self._layout.weights.suffix == ".onnx":
            return _onnx_network(self._layout.weights)
        from fewlabels.features.encoders.pretrained.bert import Bert

        return Bert(self._layout.weights)

    @cached_property
    def _dense(self) -> dict[str, dict[str, Floats]]:
        from safetensors.numpy import load_file

        paths = [path for path, _ in self._layout.modules if path]
        return {path: load_file(self._layout.folder / path / "model.safetensors") for path in paths}

    def _vectors(self, tokens: Ints) -> Floats:
        states = self._network(tokens.astype(np.int64))
        if states.ndim == 2:
            return states
        vectors = _POOLINGS[self._layout.pooling](states)
        for path, last_step in self._layout.modules:
            if dense := self._dense.get(path):
                vectors = vectors @ dense["linear.weight"].T + dense.get("linear.bias", 0)
            vectors = {"Tanh": np.tanh, "Normalize": unit}.get(last_step, np.asarray)(vectors)
        return vectors


def unit(vectors: Floats) -> Floats:
    """Scale each vector to length one."""
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12)


def _onnx_network(weights: Path) -> Callable[[Ints], Floats]:
    runtime = onnxruntime()
    options = runtime.SessionOptions()
    threads = os.environ.get("OMP_NUM_THREADS", "")
    options.intra_op_num_threads = int(threads) if threads.isdigit() else 0
    session = runtime.InferenceSession(weights, options, ["CPUExecutionProvider"])
    output = session.get_outputs()[0].name
    if "logits" in output:
        raise ValueError(f"it gives {output}, and no embedding")

    def run(tokens: Ints) -> Floats:
        places = np.indices(tokens.shape, np.int64)[1]
        given = {
            "input_ids": tokens,
            "attention_mask": np.ones_like(tokens),
            "position_ids": places,
        }
        inputs = {port.name: given.get(port.name, 0 * tokens) for port in session.get_inputs()}
        return session.run([output], inputs)[0].astype(np.float32)

    return run
