"""A model's files: find them by Hugging Face name or folder, and save them again."""

import json
import re
import shutil
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from labelsift.core import InputError

SETTINGS = (".json", ".txt", ".model", ".codes", ".spm")  # how the names of settings and vocabularies end
# Weights come only as safetensors, and no Python files: neither can then run code.
_WANTED = [*(f"*{end}" for end in SETTINGS), "model*.safetensors", "[0-9]*_*/model.safetensors"]
_UNWANTED = ["onnx/*", "openvino/*", "coreml/*"]
STEPS = "[0-9]*_[A-Z]*"  # the folders of a sentence-transformers model, such as 1_Pooling


def locate(name: str) -> Path:
    """The folder that holds the model. A download is reused while it lasts; `name@revision` fixes it for good."""
    folder = Path(name).expanduser()
    if not folder.is_dir():
        folder = _download(name)
    if not _complete(folder) and (folder / "labelsift.json").is_file():
        raise InputError(f"{name!r} is an export of ours. Its README.md says how to run it, such as by labelsift.load.")
    if not _complete(folder):
        raise InputError(
            f"The model {name!r} lacks config.json or safetensors weights. "
            "Save it with save_pretrained() and give that folder."
        )
    return folder.resolve()


def exact_name(name: str) -> str:
    """For a download, `name@commit`, which gives the same files on any day."""
    commit = locate(name).name
    is_download = not Path(name).expanduser().is_dir() and re.fullmatch("[0-9a-f]{40}", commit)
    return f"{name.partition('@')[0]}@{commit}" if is_download else name


def json_in(file: Path) -> Any:
    """One of the settings files beside the weights; empty if it is not there."""
    try:
        return json.loads(file.read_bytes()) if file.is_file() else {}
    except ValueError:
        raise InputError(f"The model's file {file} is not valid JSON. Save or download the model again.") from None


def fingerprint(path: Path, *, deep: bool = False) -> str:
    """Changes when the file, or a file in the folder, is written or moved."""
    files = sorted(file for file in path.glob("**/*" if deep else "*") if file.is_file()) if path.is_dir() else [path]
    return repr(
        [str(path), *((str(file.relative_to(path)), file.stat().st_size, file.stat().st_mtime_ns) for file in files)]
    )


def _complete(folder: Path) -> bool:
    return (folder / "config.json").is_file() and any(folder.glob("*.safetensors"))


def _download(name: str) -> Path:
    from huggingface_hub import snapshot_download

    repository, _, revision = name.partition("@")
    wanted = {"allow_patterns": _WANTED, "ignore_patterns": _UNWANTED}
    fetch = partial(snapshot_download, repository, revision=revision or None, **wanted)
    with suppress(OSError, ValueError):
        if _complete(folder := Path(fetch(local_files_only=True))) and all(map(_complete, folder.glob("*_Dense"))):
            return folder
    try:
        return Path(fetch(local_files_only=False))
    except Exception as error:  # the hub raises its own, httpx's and the system's errors
        raise InputError(
            f"The model {name!r} is not a folder here and could not be downloaded from Hugging Face "
            f"({type(error).__name__}). Check the name and the network, or give a folder."
        ) from None


def runs_code(source: str) -> bool:
    return ".py:" in source.lower() or source.lower().endswith(".py")


def folder_of(source: str) -> Path:
    """A bare name with a dot in it is one of timm's."""
    name = source.partition("@")[0]
    return locate(f"timm/{source}" if "/" not in name and "." in name and not Path(source).exists() else source)


def absolute(source: str) -> str:
    """A path, or a `file.py:factory`, that means the same from any folder. A hub name stays as it is."""
    file, factory = source.rsplit(":", 1) if ".py:" in source else (source, "")
    try:
        return str(Path(file).expanduser().resolve(strict=True)) + (factory and f":{factory}")
    except (OSError, ValueError, RuntimeError):
        return source


def declared_purpose(source: str) -> str:
    """What a Hugging Face model's config says that it is for; empty for any other model."""
    config = {} if runs_code(source) else json_in(folder_of(source) / "config.json")
    return f"{config.get('architectures', '')} {config.get('problem_type', '')}"


def encoder_sort(name: str) -> str:
    """What an encoder reads, as its settings tell: `image`, `sound` or `text`."""
    if name == "gradients":
        return "image"
    said = json_in((folder := locate(name)) / "config.json") | json_in(folder / "preprocessor_config.json")
    if said.keys() & {"sampling_rate", "num_mel_bins", "conv_dim", "audio_config"}:
        return "sound"
    return "image" if said.keys() & {"num_channels", "image_size", "vision_config", "pretrained_cfg"} else "text"


def save_pretrained(body: Any, source: Path, folder: Path) -> None:
    """A Hugging Face folder: the weights of `body`, and the other files of the folder that it came from."""
    shutil.copytree(source, folder, dirs_exist_ok=True, ignore=_not_copied)
    for step in filter(Path.is_dir, source.glob(STEPS)):
        shutil.copytree(step, folder / step.name, dirs_exist_ok=True)
    body.save_pretrained(folder)


def _not_copied(parent: str, names: list[str]) -> set[str]:
    """All but the settings and vocabularies."""
    copied = {name for name in names if Path(name).suffix in SETTINGS and "safetensors" not in name}
    return set(names) - copied
