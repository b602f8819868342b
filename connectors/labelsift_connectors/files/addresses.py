"""Cells that say where a task's image or text is."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from labelsift_connectors.errors import UnreadableError
from labelsift_connectors.files.images import read_file

Fetch = Callable[[int, str], bytes]

_STORED = r"((https?://\S+)?/data/(upload|local-files)/|(s3|gs|azure-blob)://)"  # by Label Studio, or in a bucket
_PICTURE = re.compile(r"^data:image/|\.(png|jpe?g|webp|gif|bmp|tiff?|avif)(\?.*)?$", re.IGNORECASE)
_TEXT_FILE = re.compile(rf"^({_STORED}.*|\S+)\.(txt|md)(\?\S*)?$", re.IGNORECASE)
_OTHER_FILE = re.compile(rf"^{_STORED}\S+$")


def files_named(cells: list[Any]) -> str | None:
    """What most cells give the address or the bytes of: `images`, `texts`, `others`, or None for no files."""
    if any(isinstance(cell, bytes) for cell in cells):
        return "images"
    texts = [cell.strip() for cell in cells if isinstance(cell, str)]
    for name, pattern in (("images", _PICTURE), ("texts", _TEXT_FILE), ("others", _OTHER_FILE)):
        if 2 * sum(bool(pattern.search(text)) for text in texts) > len(cells):
            return name
    return None


def file_at(cell: Any, task: str, folder: Path, root: Path | None, fetch: Fetch | None) -> bytes:
    """A path must lead into the table's `folder`, or into `root`."""
    if isinstance(cell, bytes):
        return cell
    value = str(cell or "").strip()
    if not value.startswith("data:") and "://" not in value and "\0" not in value:
        file = (folder / value.replace("\\", "/")).resolve()
        if any(file.is_relative_to(allowed) for allowed in (folder.resolve(), root) if allowed):
            return read_file(file)
        if not value.startswith("/data/"):
            raise UnreadableError(
                "its file lies outside the table's folder; set LABELSIFT_LOCAL_FILES_ROOT to one that holds it"
            )
    if fetch is None:
        raise UnreadableError("it is not a file beside the table")
    return fetch(int(task) if task.isascii() and task.isdigit() else 0, value)
