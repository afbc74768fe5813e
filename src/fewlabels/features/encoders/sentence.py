"""Find a sentence-embedding model by name or folder, and run it."""

import json
import os
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from fewlabels._arrays import Floats, Ints
from fewlabels.errors import EmbeddingError

_WEIGHTS = ("onnx/model.onnx", "model.onnx", "model.safetensors")
_SETTINGS = (
    "config.json",
    "tokenizer_config.json",
    "sentence_bert_config.json",
    "1_Pooling/config.json",
)
_MOST_TOKENS = 256
"""For a model that states no length of its own. The default model was trained up to this."""
_OFFLINE = 'To work with no model and no network, use embedding="tfidf" or --embedding tfidf.'


def _weights(folder: Path) -> Path | None:
    found = [folder / name for name in _WEIGHTS if (folder / name).is_file()]
    return found[0] if found and (folder / "tokenizer.json").is_file() else None


def _download(name: str) -> Path:
    """Give the folder of a model on the Hugging Face hub, fetching it the first time."""
    import huggingface_hub as hub

    if isinstance(cached := hub.try_to_load_from_cache(name, "tokenizer.json"), str):
        folder = Path(cached).parent
        if _weights(folder):
            return folder
    # Unlike the client's other calls, this one gives up at once when there is no network.
    files = [file.rfilename for file in hub.model_info(name, timeout=10).siblings or []]
    weights = [file for file in _WEIGHTS if file in files][:1]
    if not weights or "tokenizer.json" not in files:
        raise ValueError(f"it has not both tokenizer.json and one of {', '.join(_WEIGHTS)}")
    # The tokenizer comes last, so that its presence shows that the download was finished.
    for file in [*(file for file in _SETTINGS if file in files), *weights]:
        hub.hf_hub_download(name, file)
    return Path(hub.hf_hub_download(name, "tokenizer.json")).parent


def _network(weights: Path) -> Callable[[Ints], Floats]:
    """Load the function from tokens to their hidden states, or to whole texts' vectors."""
    if weights.suffix == ".safetensors":
        from fewlabels.features.encoders.bert import Bert

        return Bert(weights)
    import onnxruntime

    options = onnxruntime.SessionOptions()
    threads = os.environ.get("OMP_NUM_THREADS", "")
    options.intra_op_num_threads = int(threads) if threads.isdigit() else 0
    session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])

    def run(tokens: Ints) -> Floats:
        given = {"input_ids": tokens, "attention_mask": np.ones_like(tokens)}
        inputs = {port.name: given.get(port.name, 0 * tokens) for port in session.get_inputs()}
        return session.run(None, inputs)[0].astype(np.float32)

    return run


class Encoder:
    """A model that turns texts into vectors of length one. It loads when it is first run."""

    def __init__(self, name: str) -> None:
        self._name = name
        folder = Path(name).expanduser()
        try:
            self._folder = folder if folder.is_dir() else _download(name)
        except Exception as error:  # The hub's client passes on the errors of its HTTP library.
            raise self._failure("It is no folder, and the download failed", error) from error
        weights = _weights(self._folder)
        if weights is None:
            raise self._failure("It needs tokenizer.json and one of", ", ".join(_WEIGHTS))
        self._weights = weights

    def _failure(self, what: str, cause: object) -> EmbeddingError:
        detail = next(iter(str(cause).strip().splitlines()), type(cause).__name__).rstrip(".")
        return EmbeddingError(
            f"Cannot load the embedding model {self._name!r}. {what}: {detail}. {_OFFLINE}"
        )

    @property
    def identity(self) -> str:
        """Changes when the weights do."""
        status = self._weights.stat()
        return f"{self._weights.resolve()} {status.st_size} {status.st_mtime_ns}"

    @cached_property
    def _settings(self) -> dict[str, Any]:
        files = [self._folder / name for name in _SETTINGS if (self._folder / name).is_file()]
        return {
            key: value for file in files for key, value in json.loads(file.read_bytes()).items()
        }

    @cached_property
    def _parts(self) -> tuple[Any, Callable[[Ints], Floats]]:
        from tokenizers import Tokenizer, Truncation

        try:
            tokenizer = Tokenizer.from_file(str(self._folder / "tokenizer.json"))
            longest = self._settings.get("max_seq_length") or _MOST_TOKENS
            longest = min(longest, self._settings.get("model_max_length", longest))
            tokenizer.padding, tokenizer.truncation = None, Truncation(longest)
            return tokenizer.compile(), _network(self._weights)
        except Exception as error:  # These libraries raise bare exceptions.
            raise self._failure("Its files cannot be read", error) from error

    def tokens(self, texts: list[str]) -> list[Ints]:
        """Cut each text into the model's tokens, as many as it takes in."""
        return [np.array(text.ids, np.int32) for text in self._parts[0].encode_batch(texts)]

    def vectors(self, tokens: Ints) -> Floats:
        """Embed texts that have the same number of tokens."""
        states = self._parts[1](tokens.astype(np.int64))
        if states.ndim == 3:
            first = self._settings.get("pooling_mode_cls_token")
            states = states[:, 0] if first else states.mean(axis=1)
        return states / np.linalg.norm(states, axis=1, keepdims=True).clip(1e-12)
