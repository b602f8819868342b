"""Find a model's files, by Hugging Face name or folder."""

from pathlib import Path

from labelsift.core.errors import InputError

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

    def fetch(offline: bool) -> Path:
        return Path(
            snapshot_download(name, allow_patterns=_WANTED, ignore_patterns=_UNWANTED, local_files_only=offline)
        )

    try:
        if _complete(folder := fetch(offline=True)):
            return folder
    except (OSError, ValueError):
        pass
    try:
        return fetch(offline=False)
    except Exception as error:  # the hub raises its own, httpx's and the system's errors
        raise InputError(
            f"The model {name!r} is not a folder here and could not be downloaded from Hugging Face "
            f"({type(error).__name__}). Check the name and the network, or give a folder."
        ) from None
