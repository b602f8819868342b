"""Tell networks apart by what their files hold, and not by where those lie or when they were written."""

import hashlib
import re
from functools import lru_cache
from pathlib import Path

from labelsift.core import digest
from labelsift.networks.hub import fingerprint

_LOADED = re.compile(r"config.*\.json$|token|vocab|merges|\.(model|codes|spm|safetensors)$")  # not a card or a log


def content_of(path: Path) -> str:
    """A hash of the file, or of those in the folder that a model is loaded from."""
    if not path.is_dir():
        return _hashed(path, fingerprint(path))
    files = sorted(file for file in path.iterdir() if file.is_file() and _LOADED.search(file.name))
    return digest([(file.name, content_of(file)) for file in files])


@lru_cache(maxsize=1000)
def _hashed(file: Path, stamp: str) -> str:
    """A file is read again only when its size or time changes. Hugging Face names large downloads by this hash."""
    if (real := file.resolve()).parent.name == "blobs" and re.fullmatch("[0-9a-f]{64}", real.name):
        return real.name
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()
