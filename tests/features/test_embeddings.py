import json
import os
import socket
import subprocess
import sys

import numpy as np
import pytest
from safetensors.numpy import save_file

from fewlabels import Featurizer
from fewlabels.errors import EmbeddingError
from fewlabels.features.encoders.sentence import Encoder
from fewlabels.features.encoders.text import DEFAULT_EMBEDDING, embed

TEXTS = ["my card is lost", "lost card", "what is the rate", "my card is lost lost lost"]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A model of one layer with random weights, and an empty cache."""
    monkeypatch.setenv("FEWLABELS_CACHE", str(tmp_path / "cache"))
    words = ["[UNK]", *sorted(set(" ".join(TEXTS).split()))]
    vocabulary = {word: number for number, word in enumerate(words)}
    model = {"type": "WordLevel", "vocab": vocabulary, "unk_token": "[UNK]"}
    tokenizer = {"version": "1.0", "pre_tokenizer": {"type": "Whitespace"}, "model": model}
    config = {"model_type": "bert", "hidden_act": "gelu", "layer_norm_eps": 1e-12}
    config |= {"num_hidden_layers": 1, "num_attention_heads": 2}
    (tmp_path / "tokenizer.json").write_text(json.dumps(tokenizer))
    (tmp_path / "config.json").write_text(json.dumps(config))
    shapes = {
        f"embeddings.{t}_embeddings.weight": (20, 8) for t in ("word", "position", "token_type")
    }
    dense = [f"attention.self.{part}" for part in ("query", "key", "value")]
    for name in [*dense, "attention.output.dense", "intermediate.dense", "output.dense"]:
        shapes |= {f"encoder.layer.0.{name}.weight": (8, 8), f"encoder.layer.0.{name}.bias": 8}
    for name in ("embeddings", "encoder.layer.0.attention.output", "encoder.layer.0.output"):
        shapes |= {f"{name}.LayerNorm.weight": 8, f"{name}.LayerNorm.bias": 8}
    rng = np.random.default_rng(0)
    weights = {name: rng.normal(size=shape).astype(np.float32) for name, shape in shapes.items()}
    save_file(weights, tmp_path / "model.safetensors")
    return tmp_path


@pytest.fixture
def embedded(monkeypatch):
    """Lists the texts that reach a model."""
    seen, tokens = [], Encoder.tokens
    monkeypatch.setattr(Encoder, "tokens", lambda self, t: seen.extend(t) or tokens(self, t))
    return seen


def test_each_text_is_embedded_once_and_cached_privately(folder, embedded):
    featurizer = Featurizer(embedding=str(folder))
    features = featurizer.fit_transform([*TEXTS, *TEXTS, ""])
    np.testing.assert_array_equal(featurizer.transform(TEXTS), features[4:8])
    assert sorted(embedded) == sorted(TEXTS)
    [file] = (folder / "cache").iterdir()
    assert b"card" not in file.read_bytes()
    assert os.name == "nt" or not (file.stat().st_mode | file.parent.stat().st_mode) & 0o077


def test_a_damaged_cache_is_passed_over(folder):
    expected = embed(TEXTS, str(folder))
    next((folder / "cache").iterdir()).write_bytes(b"rubbish" * 999)
    np.testing.assert_array_equal(embed(TEXTS, str(folder)), expected)


def test_a_vector_does_not_depend_on_its_batch(folder, monkeypatch, embedded):
    monkeypatch.setenv("FEWLABELS_CACHE", "off")
    alone = np.vstack([embed([text], str(folder)) for text in TEXTS])
    np.testing.assert_allclose(embed(TEXTS, str(folder)), alone, atol=1e-6)
    assert len(embedded) == 8 and not (folder / "cache").exists()


def test_an_unfit_folder_is_an_error_that_names_tfidf(folder):
    (folder / "model.safetensors").write_bytes(b"cut")
    with pytest.raises(EmbeddingError, match="--embedding tfidf"):
        embed(TEXTS, str(folder))


def test_a_failed_download_is_an_error_that_names_tfidf(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}", "no_proxy": "*"}
        result = subprocess.run(
            [
                sys.executable,
                "-c",
                "import fewlabels.features.encoders.text as t; t.embed(['a'])",
            ],
            env={**os.environ, **hub, "HF_HUB_CACHE": str(tmp_path)},
            capture_output=True,
            text=True,
        )
    assert "EmbeddingError" in result.stderr and 'embedding="tfidf"' in result.stderr


def test_real_models_find_meaning_and_agree_between_onnx_and_safetensors():
    from huggingface_hub import snapshot_download

    texts = ["My card was stolen.", "Someone took my card", "What is the exchange rate?"]
    try:
        vectors = embed(texts, DEFAULT_EMBEDDING)
    except EmbeddingError:
        pytest.skip("The model hub cannot be reached.")
    assert vectors[0] @ vectors[1] > 0.7 > 0.3 > vectors[0] @ vectors[2]
    files = ["*.json", "model.safetensors"]
    folder = snapshot_download("sentence-transformers/all-MiniLM-L6-v2", allow_patterns=files)
    np.testing.assert_allclose(embed(texts, folder), vectors, atol=1e-5)


def test_tfidf_matches_word_stems_and_unspaced_scripts():
    texts = ["payment declined", "payments", "卡丢了", "我的卡", ""]
    features = Featurizer(embedding="tfidf").fit_transform(texts)
    alike = (features @ features.T).toarray() > 0
    assert alike[0].tolist() == [True, True, False, False, False]
    assert alike[2].tolist() == [False, False, True, True, False]
