"""A model's files: find them by Hugging Face name or folder, and save them again."""

import json
import shutil
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from labelsift.core import InputError

# Weights come only as safetensors, and no Python files: neither can then run code.
_WANTED = ["*.json", "*.txt", "*.model", "model*.safetensors"]
_UNWANTED = ["onnx/*", "openvino/*", "coreml/*"]


def locate(name: str) -> Path:
    """The folder that holds the model. A downloaded copy is reused, so its revision stays fixed."""
    folder = Path(name).expanduser()
    if not folder.is_dir():
        folder = _download(name)
    if not _complete(folder):
        raise InputError(
            f"The model {name!r} lacks config.json or safetensors weights. "
            "Save it with save_pretrained() and give that folder."
        )
    return folder.resolve()


def fingerprint(path: Path, *, deep: bool = False) -> str:
    """Changes when the file, or a file in the folder, does."""
    files = sorted(file for file in path.glob("**/*" if deep else "*") if file.is_file()) if path.is_dir() else [path]
    return repr(
        [str(path), *((str(file.relative_to(path)), file.stat().st_size, file.stat().st_mtime_ns) for file in files)]
    )


def _complete(folder: Path) -> bool:
    return (folder / "config.json").is_file() and any(folder.glob("*.safetensors"))


def _download(name: str) -> Path:
    from huggingface_hub import snapshot_download

    fetch = partial(snapshot_download, name, allow_patterns=_WANTED, ignore_patterns=_UNWANTED)
    with suppress(OSError, ValueError):
        if _complete(folder := Path(fetch(local_files_only=True))):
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
    return locate(f"timm/{source}" if "/" not in source and "." in source and not Path(source).exists() else source)


def absolute(source: str) -> str:
    """A path, or a `file.py:factory`, that means the same from any folder. A hub name stays as it is."""
    file, factory = source.rsplit(":", 1) if ".py:" in source else (source, "")
    try:
        return str(Path(file).expanduser().resolve(strict=True)) + (factory and f":{factory}")
    except (OSError, ValueError, RuntimeError):
        return source


def declared_purpose(source: str) -> str:
    """What a Hugging Face model's config says that it is for; empty for any other model."""
    try:
        config = {} if runs_code(source) else dict(json.loads((folder_of(source) / "config.json").read_bytes()))
    except (ValueError, TypeError):  # loading it will say what is wrong
        return ""
    return f"{config.get('architectures', '')} {config.get('problem_type', '')}"


def save_pretrained(body: Any, source: Path, folder: Path) -> None:
    """A Hugging Face folder: the weights of `body`, and the other files of the folder that it came from."""
    shutil.copytree(source, folder, dirs_exist_ok=True, ignore=_not_copied)
    body.save_pretrained(folder)


def _not_copied(parent: str, names: list[str]) -> set[str]:
    """All but the settings and vocabularies."""
    copied = {name for name in names if Path(name).suffix in (".json", ".txt", ".model") and "safetensors" not in name}
    return set(names) - copied - {"1_Pooling"}
