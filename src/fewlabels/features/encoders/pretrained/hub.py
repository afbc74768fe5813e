"""The folder of a pretrained model, which is fetched from the Hugging Face hub the first time."""

from collections.abc import Callable
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
ENGLISH_ONNX = "Xenova/all-MiniLM-L6-v2"
"""The same model, and the default up to 0.2."""
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
PICTURES = "facebook/dinov2-small"

_TOKENIZER = ("config.json", "tokenizer.json", "tokenizer_config.json")
_MODULES = ("modules.json", "sentence_bert_config.json", "config_sentence_transformers.json")
_SENTENCE_MODEL = (*_TOKENIZER, *_MODULES, "1_Pooling/config.json", "model.safetensors")
_PINNED = {
    ENGLISH_ONNX: ("751bff37182d3f1213fa05d7196b954e230abad9", (*_TOKENIZER, "onnx/model.onnx")),
    ENGLISH: ("1110a243fdf4706b3f48f1d95db1a4f5529b4d41", _SENTENCE_MODEL),
    MULTILINGUAL: ("e8f8c211226b894fcb81acc59f3b34ba3efd5f42", _SENTENCE_MODEL),
    PICTURES: (
        "ed25f3a31f01632728cabb09d1542f84ab7b0056",
        ("config.json", "preprocessor_config.json", "model.safetensors"),
    ),
}
"""The commit and the files of each model that is used without being asked for."""


def pinned(name: str) -> str:
    """The name of one of those models, with its commit."""
    return f"{name}@{_PINNED[name][0]}"


def model_folder(name: str, needed: Callable[[list[str]], list[str]] = list) -> Path:
    """A folder, or the hub's `name` or `name@revision` with the files `needed` of those it has.

    Another program may have cached only some files, so they are checked against the hub's list.
    """
    if (folder := Path(name).expanduser()).is_dir():
        return folder
    import huggingface_hub as hub
    from huggingface_hub.errors import CachedRepoTreeNotFoundError

    repository, _, asked = name.partition("@")
    revision, known = _PINNED.get(name, (asked or None, ()))
    files = list(known)
    if not files:
        with suppress(CachedRepoTreeNotFoundError):
            listed = hub.get_cached_repo_tree(repository, revision=revision)
            files = needed([file.path for file in listed])
    if files and (cached := cached_folder(repository, revision, files)):
        return cached
    # Unlike the client's other calls, this one gives up at once when there is no network.
    try:
        info = hub.model_info(repository, revision=revision, timeout=10)
    except Exception as error:  # The client passes on the errors of its HTTP library.
        problem = f"it is no folder, and the download failed ({first_line(error)})"
        if not files and (cached := cached_folder(repository, revision, ["config.json"])):
            problem += f". If the cached copy is complete, give its folder, {cached}"
        raise ValueError(problem) from error
    files = files if known else needed([file.rfilename for file in info.siblings or []])
    return Path(hub.snapshot_download(repository, revision=revision, allow_patterns=files))


def cached_folder(repository: str, revision: str | None, files: list[str]) -> Path | None:
    """The model's folder in the hub's cache, if it has all these files."""
    from huggingface_hub import try_to_load_from_cache

    found = [try_to_load_from_cache(repository, file, revision=revision) for file in files]
    if not all(isinstance(path, str) for path in found):
        return None
    return Path(str(found[0])).parents[files[0].count("/")]


def matching(files: list[str], *patterns: str) -> list[str]:
    """The files whose names fit one of the patterns."""
    return [file for file in files if any(fnmatch(file, pattern) for pattern in patterns)]


def first_line(error: Exception) -> str:
    """What a library's error says, in short."""
    return next(iter(str(error).strip().splitlines()), type(error).__name__).rstrip(".")
