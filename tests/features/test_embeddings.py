import json
import os
import socket
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import load_file, save_file

from fewlabels import Featurizer, Project
from fewlabels.errors import EmbeddingError
from fewlabels.features.encoders import text
from fewlabels.features.encoders.pretrained import hub, layout, runtime
from fewlabels.features.encoders.pretrained.sentence import SentenceModel
from fewlabels.features.encoders.text import embed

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
    config |= {"num_hidden_layers": 1, "num_attention_heads": 2, "max_position_embeddings": 20}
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
    seen, tokens = [], SentenceModel.tokens
    monkeypatch.setattr(SentenceModel, "tokens", lambda self, t: seen.extend(t) or tokens(self, t))
    return seen


def test_each_text_is_embedded_once_and_cached_privately(folder, embedded):
    featurizer = Featurizer(embedding=str(folder))
    features = featurizer.fit_transform([*TEXTS, *TEXTS, ""])
    np.testing.assert_array_equal(featurizer.transform(TEXTS), features[4:8])
    assert sorted(embedded[1:]) == sorted(TEXTS)  # The first is the probe.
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
        where = {"HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}", "no_proxy": "*"}
        result = subprocess.run(
            [
                sys.executable,
                "-c",
                "import fewlabels.features.encoders.text as t; t.embed(['a'])",
            ],
            env={**os.environ, **where, "HF_HUB_CACHE": str(tmp_path)},
            capture_output=True,
            text=True,
        )
    assert "EmbeddingError" in result.stderr and 'embedding="tfidf"' in result.stderr


def test_the_english_model_is_the_same_with_no_onnxruntime(online, monkeypatch):
    texts = ["My card was stolen.", "Someone took my card", "What is the exchange rate?"]
    featurizer = Featurizer()
    vectors = featurizer.fit_transform(texts)
    assert "all-MiniLM-L6-v2, as the texts are English" in featurizer.columns_[0].reason
    assert featurizer.columns_[0].blocks == [(0, 384), (384, 768), (768, 1152)]
    last = embed(texts, hub.ENGLISH_ONNX)
    assert last[0] @ last[1] > 0.7 > 0.3 > last[0] @ last[2]
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    text._sentence_model.cache_clear()
    exact = featurizer.transform(texts)
    text._sentence_model.cache_clear()
    np.testing.assert_allclose(exact[:, :384], last, atol=2e-4)
    cosines = (exact * vectors).reshape(3, 3, -1).sum(axis=2)
    assert cosines.min() > 0.99 and not np.array_equal(exact, vectors)


def test_in_8_bits_a_vector_depends_on_its_text_alone(online, monkeypatch):
    monkeypatch.setenv("FEWLABELS_CACHE", "off")
    rng, model = np.random.default_rng(0), text.TextModel(hub.ENGLISH, "default")
    words = [*" ".join(TEXTS).split(), "!", "€", "我"]
    texts = ["", *(" ".join(rng.choice(words, size)) for size in [1, 1, 4, 4, 4, 9, 9, 130, 130])]
    alone = np.vstack([embed([each], model) for each in texts])
    np.testing.assert_allclose(embed(texts, model), alone, atol=2e-4)


def test_only_a_long_texts_start_is_its_opening(online):
    start, model = "Who wrote this? " + "the rate " * 60, text.TextModel(hub.ENGLISH, "default")
    one, other = embed([start + "lost card " * 60, start + "fine day " * 60], model).reshape(
        2, 3, -1
    )
    cosines = (one * other).sum(axis=1)
    assert cosines[0] < 0.9 and cosines[2] > 0.999


def test_telemetry_is_off_before_onnxruntime_is_imported(tmp_path, monkeypatch):
    (tmp_path / "onnxruntime.py").write_text(
        "import os\nSEEN = os.environ['ORT_DISABLE_TELEMETRY']\ndisable_telemetry_events = print"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(os, "environ", {})
    monkeypatch.setitem(sys.modules, "onnxruntime", sys.modules.get("onnxruntime"))
    monkeypatch.delitem(sys.modules, "onnxruntime")
    assert runtime.onnxruntime().SEEN == "1"
    del sys.modules["onnxruntime"]


@pytest.mark.parametrize(
    ("texts", "code"),
    [
        (["Meine Karte ist nicht angekommen", "Wie hoch ist der Wechselkurs heute?"], "de"),
        (["我的卡还没有到", "今天的汇率是多少"], "zh"),
        (["บัตรของฉันยังมาไม่ถึง", "อัตราแลกเปลี่ยนวันนี้เท่าไร"], "th"),
        (["카드가 아직 도착하지 않았어요", *["My card has not arrived yet"] * 3], "ko"),
        (
            [
                "usb c hub",
                "lol ok",
                "Café Olé menu",
                "MRI brain w/o contrast",
                "😀",
                "red shoes",
                "late",
            ],
            None,
        ),
    ],
)
def test_the_model_is_chosen_by_the_texts_language(texts, code, monkeypatch):
    monkeypatch.setattr(text, "embed", lambda texts, model: np.ones((len(texts), 2)))
    featurizer = Featurizer().fit(texts)
    [column] = featurizer.columns_
    assert column.encoding["chosen"] == (hub.MULTILINGUAL if code else hub.ENGLISH)
    assert (f"(most: {code})" if code else "are English") in column.reason
    featurizer.refit_transform(
        [*texts, *["Ma carte n'est pas encore arrivée"] * 9], start=len(texts)
    )
    assert featurizer.columns_[0].encoding == column.encoding


def test_new_rows_in_another_language_than_the_models_get_a_note(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "embed", lambda texts, model: np.ones((len(texts), 6), np.float32))
    monkeypatch.setattr(text, "_load", lambda model: SimpleNamespace(identity="fixed"))
    english = pd.DataFrame({"note": [f"My card number {n} has not arrived yet" for n in range(40)]})
    german = pd.DataFrame({"Note": ["Meine Karte ist noch nicht angekommen", None]})
    warning = "'note' of the new rows, 100% of the texts are not English (most: de)"
    with Project.create(tmp_path / "p.fl", english) as project:
        project.tell([0], ["late"])
        assert not project.export_predictions(english, tmp_path / "english.csv")
        assert not project.export_predictions(german[1:], tmp_path / "blank.csv")
        assert warning in project.export_predictions(german, tmp_path / "german.csv")
        project.append(german)
        assert warning in " ".join(project.notes)
        project.append(english[:3] + " either")
        assert "English" not in " ".join(project.notes)


@pytest.mark.parametrize(
    "sentence",
    ["我的卡还没有到", "ບັດຂອງຂ້ອຍຍັງບໍ່ມາຮອດ", "កាតរបស់ខ្ញុំមិនទាន់មកដល់", "3日前に頼んだカードが届かない"],
)
def test_text_without_spaces_is_text(sentence):
    rows = pd.DataFrame({"a": [f"{n}{sentence}" for n in range(30)], "b": ["x y z", "z"] * 15})
    assert Featurizer(embedding="tfidf").fit(rows).columns_[0].reason.startswith("prose")


def test_all_of_a_long_text_is_read(folder):
    start, end = "my card is lost " * 5, "what is the rate " * 5
    cut = embed([start, end, start + end], str(folder))
    whole = SentenceModel(replace(layout.find_layout(str(folder)), whole=True))(
        [start, start + end]
    )
    np.testing.assert_allclose([cut[2], whole[0]], cut[[0, 0]], atol=1e-6)
    assert np.linalg.matrix_rank([cut[0], cut[1], whole[1]], tol=1e-5) == 2
    assert not np.allclose(whole[1], cut[0], atol=1e-3)


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(json.dumps(content))


def modules(*kinds):
    paths = ["", *(f"{number}_{kind}" for number, kind in enumerate(kinds, 1))]
    kinds = ["Transformer", *kinds]
    return [{"path": path, "type": f"st.{kind}"} for path, kind in zip(paths, kinds, strict=True)]


@pytest.mark.parametrize("change", ["weights", "pooling", "prompt"])
def test_a_featurizer_refuses_another_model_and_the_cache_does_not_hide_it(folder, change):
    featurizer = Featurizer.from_json(Featurizer(embedding=str(folder)).fit(TEXTS).to_json())
    identity = featurizer.model_identity()
    if change == "weights":
        weights = load_file(folder / "model.safetensors")
        save_file({name: 1.1 * w + 0.1 for name, w in weights.items()}, folder / "new")
        (folder / "new").replace(folder / "model.safetensors")
    elif change == "pooling":
        write(folder, {"1_Pooling/config.json": {"pooling_mode": "max"}})
    else:
        prompts = {"prompts": {"q": "lost card "}, "default_prompt_name": "q"}
        write(folder, {"config_sentence_transformers.json": prompts})
    assert featurizer.model_identity() != identity
    for use in (featurizer.transform, featurizer.embed, featurizer.refit_transform):
        with pytest.raises(EmbeddingError, match="not the one that read the pool"):
            use(TEXTS)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"1_Pooling/config.json": {"pooling_mode": "lasttoken"}}, "pooling is lasttoken"),
        ({"1_Pooling/config.json": {"pooling_mode": ["cls", "max"]}}, "pooling is cls and max"),
        ({"modules.json": modules("Pooling", "LayerNorm")}, "Transformer, Pooling, LayerNorm"),
        ({"modules.json": modules("Pooling")}, "1_Pooling"),
        ({"config.json": {"model_type": "mpnet"}}, "type is mpnet"),
        ({"config_sentence_transformers.json": {"model_type": "CrossEncoder"}}, "CrossEncoder"),
    ],
)
def test_other_layouts_are_refused_by_name(folder, monkeypatch, files, cause):
    monkeypatch.setattr(text, "find_spec", lambda name: None)
    write(folder, files)
    with pytest.raises(EmbeddingError, match=cause):
        embed(TEXTS, str(folder))


def test_an_e5_model_gets_its_prefix(folder):
    write(
        folder,
        {
            "config.json": json.loads((folder / "config.json").read_text())
            | {"_name_or_path": "intfloat/e5-small-v2"}
        },
    )
    assert layout.find_layout(str(folder)).prompt == "query: "
    assert layout.layout_of_0_2(str(folder)).prompt == ""


def test_a_half_filled_hub_cache_is_filled_or_refused(online, tmp_path, monkeypatch):
    import huggingface_hub

    name = "sentence-transformers/all-MiniLM-L6-v2@main"
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    huggingface_hub.hf_hub_download(name.removesuffix("@main"), "config.json")
    needed = ["config.json", "1_Pooling/config.json"]
    with monkeypatch.context() as offline:
        offline.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
        with pytest.raises(ValueError, match="If the cached copy is complete"):
            hub.model_folder(name, lambda files: needed)
    folder = hub.model_folder(name, lambda files: needed)
    assert (folder / needed[1]).is_file()
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    assert hub.model_folder(name, lambda files: needed) == folder


def test_a_named_model_is_sought_by_a_process_that_has_not_used_the_hub(tmp_path):
    # The hub's client loads its modules on demand, so earlier tests would hide a missing import.
    code = f"from {hub.__name__} import model_folder; model_folder('some/model')"
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", code], env=offline, capture_output=True, text=True)
    assert "the download failed" in done.stderr.splitlines()[-1]


def test_tfidf_matches_word_stems_and_unspaced_scripts():
    texts = ["payment declined", "payments", "卡丢了", "我的卡", ""]
    features = Featurizer(embedding="tfidf").fit_transform(texts)
    alike = (features @ features.T).toarray() > 0
    assert alike[0].tolist() == [True, True, False, False, False]
    assert alike[2].tolist() == [False, False, True, True, False]
