"""What a text model's files say of how to run it, read as sentence-transformers reads them."""

import json
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from fewlabels.features.encoders.pretrained import hub
from fewlabels.features.encoders.pretrained.runtime import onnxruntime

_ONNX, _SAFETENSORS = ("onnx/model.onnx", "model.onnx"), "model.safetensors"
_USUAL_TOKENS = 256
"""For a model that states no length."""
_WINDOW = 128
"""The default models were trained on no more tokens, and longer windows cost more for each."""
_POOLINGS = {"mean": "mean_tokens", "cls": "cls_token", "max": "max_tokens"}
_E5 = re.compile(r"(?i)(?<![a-z0-9])e5[-_](?:small|base|large)(?![\w-]*instruct)")


class UnsupportedError(ValueError):
    """The model has a part that only sentence-transformers can run."""


@dataclass(frozen=True)
class Layout:
    """`modules` follow the pooling: a Dense folder and its activation, or "Normalize".

    With `whole`, a long text is read in windows and not cut off. With `inner`, the model is
    a default one, and a text has two more vectors, from so many layers up.
    """

    folder: Path
    weights: Path
    tokens: int
    pooling: str = "mean"
    prompt: str = ""
    lower_case: bool = False
    modules: tuple[tuple[str, str], ...] = ()
    whole: bool = False
    inner: int = 0

    def files(self) -> list[Path]:
        """The files that the vectors depend on, beyond the settings above."""
        paths = [self.folder / "tokenizer.json", self.folder / "config.json"]
        paths += sorted(self.weights.parent.glob(f"{self.weights.name}*"))
        paths += [self.folder / path / _SAFETENSORS for path, _ in self.modules if path]
        return [path for path in paths if path.is_file()]


def find_layout(name: str) -> Layout:
    """Fetch the model if need be, and read its settings."""
    if name == hub.ENGLISH_ONNX:
        return _english()
    folder = hub.model_folder(name, _needed)
    weights = _weights_in(folder)
    config, tokenizer, transformer, model = (
        _read(folder / f"{file}.json")
        for file in (
            "config",
            "tokenizer_config",
            "sentence_bert_config",
            "config_sentence_transformers",
        )
    )
    if (kind := model.get("model_type", "SentenceTransformer")) != "SentenceTransformer":
        raise ValueError(f"it is a {kind}, which gives no sentence embedding")
    if tokenizer.get("truncation_side") == "left":
        raise UnsupportedError("it cuts texts off at their start")
    limits = [tokenizer.get("model_max_length"), config.get("max_position_embeddings")]
    stated = min((limit for limit in limits if limit and 0 < limit < 10**6), default=_USUAL_TOKENS)
    prompt = model.get("prompts", {}).get(model.get("default_prompt_name"), "")
    if not prompt and _E5.search(f"{name} {config.get('_name_or_path')}"):
        prompt = "query: "  # Their model cards ask for this, and their files do not.
    pooling, modules = _modules(folder, prompted=bool(prompt))
    tokens = transformer.get("max_seq_length") or stated
    lower_case = bool(transformer.get("do_lower_case"))
    return Layout(folder, weights, tokens, pooling, prompt, lower_case, modules)


def default_layout(name: str) -> Layout:
    """The English or the multilingual model, as it is run when the user names none."""
    layout = find_layout(name)
    inner = 2 * _read(layout.folder / "config.json")["num_hidden_layers"] // 3
    weights = layout.folder / _SAFETENSORS
    return replace(layout, weights=weights, tokens=_WINDOW, whole=True, inner=inner)


def layout_of_0_2(name: str) -> Layout:
    """As releases up to 0.2 read a model, for the featurizers that they stored."""
    if name == hub.ENGLISH_ONNX:
        return _english()
    folder = None
    for weights in () if Path(name).expanduser().is_dir() else (*_ONNX, _SAFETENSORS):
        folder = folder or hub.cached_folder(name, None, ["tokenizer.json", weights])
    folder = folder or hub.model_folder(name, _needed)
    tokens = _read(folder / "sentence_bert_config.json").get("max_seq_length") or _USUAL_TOKENS
    tokens = min(tokens, _read(folder / "tokenizer_config.json").get("model_max_length", tokens))
    first = _read(folder / "1_Pooling/config.json").get("pooling_mode_cls_token")
    return Layout(folder, _weights_in(folder), tokens, "cls" if first else "mean")


def _english() -> Layout:
    """One model in two formats. Its ONNX copy has none of sentence-transformers' files."""
    folder = hub.model_folder(hub.ENGLISH_ONNX if onnxruntime() else hub.ENGLISH)
    return Layout(folder, _weights_in(folder), _USUAL_TOKENS)


def _read(file: Path) -> Any:
    return json.loads(file.read_bytes()) if file.is_file() else {}


def _weights(files: list[str]) -> str:
    onnx = [file for file in _ONNX if file in files]
    if "tokenizer.json" in files and onnx and onnxruntime():
        return onnx[0]
    if "tokenizer.json" in files and _SAFETENSORS in files:
        return _SAFETENSORS
    if "tokenizer.json" in files and onnx:
        raise ValueError("it has only ONNX weights, and onnxruntime is not installed")
    raise UnsupportedError(f"it lacks tokenizer.json, or all of {', '.join(_ONNX)}, {_SAFETENSORS}")


def _weights_in(folder: Path) -> Path:
    names = ("tokenizer.json", *_ONNX, _SAFETENSORS)
    weights = _weights([name for name in names if (folder / name).is_file()])
    config = _read(folder / "config.json")
    design = [config.get(key) for key in ("model_type", "hidden_act", "position_embedding_type")]
    plain = design[:2] == ["bert", "gelu"] and design[2] in (None, "absolute")
    if weights == _SAFETENSORS and not plain:
        raise UnsupportedError(f"its type is {design[0]}, and only plain BERT runs without ONNX")
    return folder / weights


def _needed(files: list[str]) -> list[str]:
    """A large ONNX model keeps its weights beside it, in `model.onnx_data`."""
    settings = ("*config*.json", "modules.json", "tokenizer.json", f"*Dense/{_SAFETENSORS}")
    return hub.matching(files, f"{_weights(files)}*", *settings)


def _modules(folder: Path, *, prompted: bool) -> tuple[str, tuple[tuple[str, str], ...]]:
    """The pooling, and what follows it."""
    listed = [(m["path"], m["type"].rpartition(".")[2]) for m in _read(folder / "modules.json")]
    if not listed:
        own = folder / "1_Pooling/config.json"
        if any(folder.glob("*_Dense")):
            raise ValueError("it has a Dense module, but no modules.json")
        return _pooling(_read(own), prompted) if own.is_file() else "mean", ()
    kinds = [kind for _, kind in listed]
    known = kinds[:2] == ["Transformer", "Pooling"] and set(kinds[2:]) <= {"Dense", "Normalize"}
    if listed[0][0] or not known:
        raise UnsupportedError(f"its modules are {', '.join(kinds)}")

    def settings(path: str) -> Any:
        return json.loads((folder / path / "config.json").read_bytes())

    later = [
        (path, _activation(folder / path, settings(path))) if kind == "Dense" else ("", kind)
        for path, kind in listed[2:]
    ]
    return _pooling(settings(listed[1][0]), prompted), tuple(later)


def _pooling(settings: dict[str, Any], prompted: bool) -> str:
    """Version 6 names the mode; earlier ones had a flag for each."""
    names = {f"pooling_mode_{flag}": mode for mode, flag in _POOLINGS.items()}
    flags = [key for key, on in settings.items() if key.startswith("pooling_mode_") and on]
    modes = settings.get("pooling_mode") or [names.get(flag, flag) for flag in flags] or "mean"
    mode = modes if isinstance(modes, str) else " and ".join(modes)
    if mode not in _POOLINGS:
        raise UnsupportedError(f"its pooling is {mode}")
    if prompted and not settings.get("include_prompt", True):
        raise UnsupportedError("its pooling leaves the prompt out")
    return mode


def _activation(folder: Path, settings: dict[str, Any]) -> str:
    activation = settings.get("activation_function", "Tanh").rpartition(".")[2]
    if activation not in ("Tanh", "Identity"):
        raise UnsupportedError(f"its Dense module ends in {activation}")
    ends = {settings.get(f"module_{end}_name") for end in ("input", "output")}
    if settings.get("use_residual") or ends - {None, "sentence_embedding"}:
        raise UnsupportedError("its Dense module has a residual, or acts on tokens")
    if not (folder / _SAFETENSORS).is_file():
        raise UnsupportedError(f"its Dense module has no {_SAFETENSORS}")
    return activation
