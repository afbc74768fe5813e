"""Any other text model, run by sentence-transformers where that is installed."""

import hashlib
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from fewlabels._arrays import Floats


class ReferenceModel:
    """Uses a GPU where there is one, and never runs code that comes with a model."""

    def __init__(self, name: str) -> None:
        from sentence_transformers import SentenceTransformer

        name, _, revision = name.partition("@")
        self._model = SentenceTransformer(name, revision=revision or None, trust_remote_code=False)

    @cached_property
    def identity(self) -> str:
        """Changes with the modules, their weights, the vocabulary and the prompt."""
        model = self._model
        prompt = model.prompts.get(model.default_prompt_name)
        vocabulary = sorted(model.tokenizer.get_vocab().items())
        digest = hashlib.sha256(f"{model} {model.max_seq_length} {prompt} {vocabulary}".encode())
        for weights in model.state_dict().values():
            digest.update(weights.float().cpu().numpy().tobytes())
        return digest.hexdigest()

    def __call__(self, texts: Sequence[str]) -> Floats:
        vectors = self._model.encode(
            list(texts), normalize_embeddings=True, show_progress_bar=False
        )
        return np.asarray(vectors, np.float32)
