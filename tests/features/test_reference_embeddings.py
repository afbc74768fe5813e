"""Each layout that we run ourselves gives the vectors of sentence-transformers."""

import shutil

import numpy as np
import pytest

from fewlabels import Featurizer
from fewlabels.features.encoders import text
from fewlabels.features.encoders.pretrained import hub
from fewlabels.features.encoders.pretrained.reference import ReferenceModel
from fewlabels.features.encoders.pretrained.sentence import SentenceModel

st = pytest.importorskip("sentence_transformers", reason="It needs PyTorch.")
parts = pytest.importorskip("sentence_transformers.sentence_transformer.modules")
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")

TEXTS = [
    "My card was STOLEN.",
    "Où est ma carte ? 我的卡",
    " ".join(f"word {n}" for n in range(170)),
]


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """The English model's first layer."""
    folder = tmp_path_factory.mktemp("small")
    model = parts.Transformer(
        str(hub.model_folder(hub.ENGLISH)), config_kwargs={"num_hidden_layers": 1}
    )
    model.save(str(folder))
    return str(folder)


def check(name, reference, runner=SentenceModel, **options):
    expected = st.SentenceTransformer(reference).encode(TEXTS, normalize_embeddings=True, **options)
    np.testing.assert_allclose(Featurizer(embedding=name).fit_transform(TEXTS), expected, atol=1e-5)
    assert isinstance(text._load(text.TextModel(name)), runner)


@pytest.mark.parametrize(
    ("pooling", "dense", "runner"),
    [
        ("cls", False, SentenceModel),
        ("max", False, SentenceModel),
        ("mean", True, SentenceModel),
        ("lasttoken", True, ReferenceModel),
    ],
)
def test_a_model_as_the_library_saves_it(small, tmp_path, pooling, dense, runner):
    later = [parts.Normalize(), parts.Dense(384, 32), parts.Dense(32, 8, False, None)] * dense
    modules = [parts.Transformer(small), parts.Pooling(384, pooling), *later]
    model = st.SentenceTransformer(modules=modules, prompts={"q": "ask: "}, default_prompt_name="q")
    model.max_seq_length = 300
    model.save(str(tmp_path))
    check(str(tmp_path), str(tmp_path), runner)


def test_the_english_model():
    check(hub.ENGLISH_ONNX, str(hub.model_folder(hub.ENGLISH)))


def test_the_multilingual_model():
    check(hub.MULTILINGUAL, str(hub.model_folder(hub.MULTILINGUAL)))


def test_e5():
    check("intfloat/e5-small-v2", "intfloat/e5-small-v2", prompt="query: ")


def test_weights_beside_the_onnx_file(tmp_path):
    onnx = pytest.importorskip("onnx")
    reference = hub.model_folder(hub.ENGLISH)
    folder = shutil.copytree(
        reference, tmp_path / "m", ignore=shutil.ignore_patterns("*.safetensors")
    )
    model = onnx.load(hub.model_folder(hub.ENGLISH_ONNX) / "onnx/model.onnx")
    onnx.save(model, folder / "model.onnx", save_as_external_data=True, location="model.onnx_data")
    check(str(folder), str(reference))
    assert folder / "model.onnx_data" in text.find_layout(str(folder)).files()
