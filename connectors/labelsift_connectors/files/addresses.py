"""Names and cells that say where a task's file is, and which medium it holds."""

import os
import posixpath
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from stat import S_ISREG
from typing import Any

from labelsift_connectors.data_uris import bytes_in, is_data_uri
from labelsift_connectors.errors import InputError, UnreadableError

Fetch = Callable[[int, str], bytes]
"""Gives the file at an address, for the task with that id. Threads call it side by side."""
READERS = 4  # downloads at a time, at least
SUFFIXES = {
    "image": "png jpg jpeg jpe jfif webp gif bmp tif tiff avif jp2 j2k ppm pgm pbm pnm ico heic heif",
    "audio": "wav mp3 ogg oga opus flac m4a aac aif aiff au wma amr caf weba",
    "video": "mp4 m4v mov webm mkv avi mpg mpeg ogv wmv flv 3gp",
    "pdf": "pdf",
    "text": "txt md",
    "html": "html htm",
    "series": "csv tsv",
}
ALWAYS_FILES = ("image", "audio", "video", "pdf")
"""The media whose cells never hold the input itself."""

_MEDIUM_OF = {suffix: medium for medium, suffixes in SUFFIXES.items() for suffix in suffixes.split()}
_STORED = re.compile(r"(https?://\S+)?/data/(upload|local-files)/|(s3|gs|azure-blob)://")  # by Label Studio; a bucket
_WEB = re.compile(r"https?://\S+$")
_EMBEDDED = re.compile(r"data:(?:application/)?(image|audio|video|pdf)[/;,]", re.IGNORECASE)
_HOST = re.compile(r"^\w+://[^/?]*|^[^/\s]+(@[\w.-]+|\.(com|net|org|gov|edu))\.au$")  # `.au` is also a sound's suffix
_SUFFIX = re.compile(rf"\.({'|'.join(_MEDIUM_OF)})(\?.*)?$", re.IGNORECASE | re.ASCII)


class LazyFile(partial[bytes]):
    """A call that reads one file, and that threads may make beside others."""


class Download(LazyFile):
    """One that waits for another machine."""


def medium_of_file(name: str) -> str | None:
    """By the suffix of its name or address."""
    if embedded := _EMBEDDED.match(name):
        return embedded[1].lower()
    return _MEDIUM_OF[suffix[1].lower()] if (suffix := _SUFFIX.search(_HOST.sub("", name))) else None


def files_named(cells: Sequence[Any]) -> str | None:
    """The medium of the files that most cells name, or None.

    Links to web pages count as texts, since a project may be about the links themselves.
    """
    named = Counter(_file_in(str(cell).strip()) for cell in cells if isinstance(cell, str | Path) and str(cell))
    return next((medium for medium, count in named.items() if 2 * count > named.total()), None)


def _file_in(text: str) -> str | None:
    medium, stored = medium_of_file(text), bool(_STORED.match(text))
    if medium in ("html", "series") and _WEB.match(text) and not stored:
        return None
    return medium if medium in ALWAYS_FILES or stored or len(text.split()) == 1 else None


def names_a_table(cell: Any) -> bool:
    """Whether a cell of a series or a dialogue is where its file is, rather than the thing itself."""
    return isinstance(cell, str) and bool(re.fullmatch(r".*\.(csv|tsv|json|txt)", cell, re.IGNORECASE))


def are_addresses(cells: Sequence[Any], *, web: bool) -> bool:
    """Whether most lead to Label Studio's files or to a bucket, or with `web` to any site."""
    texts = (cell.strip() for cell in cells if isinstance(cell, str) and len(cell.split()) == 1)
    return 2 * sum(bool(_STORED.match(text) or (web and _WEB.match(text))) for text in texts) > len(cells)


def max_bytes(name: str) -> int:
    return (500 if medium_of_file(name) in ("audio", "video", "pdf") else 200) * 2**20


def read_file(file: Path) -> bytes:
    """It makes few calls to the system, since each hands Python's lock to another thread."""
    limit = max_bytes(file.name)
    try:
        with suppress(FileNotFoundError, NotADirectoryError, ValueError):  # the last: no file can have that name
            if S_ISREG((found := file.stat()).st_mode) and found.st_size <= limit:
                with file.open("rb", buffering=0) as opened:
                    start = opened.read(found.st_size + 1)
                    return start if len(start) == found.st_size else start + opened.readall()
    except OSError as error:
        raise UnreadableError(f"its file cannot be opened ({error.strerror})") from None
    raise UnreadableError(f"its file is missing, or larger than {limit >> 20} MB")


def spellings_of(path: str) -> list[str]:
    """As given, and as it may be stored: macOS writes accents as separate characters, and Windows has .JPG for .jpg."""
    stem, suffix = posixpath.splitext(path)
    stems = (stem, unicodedata.normalize("NFC", stem), unicodedata.normalize("NFD", stem))
    return list(dict.fromkeys(one + end for end in (suffix, suffix.lower(), suffix.upper()) for one in stems))


def file_given(where: str | Path) -> bytes:
    """A file that a program names, by any path or as a `data:` URI."""
    if isinstance(where, str) and is_data_uri(where):
        return bytes_in(where)
    if isinstance(where, str) and "://" in where:
        raise InputError(f"Nothing is fetched from Python, and {where[:80]} is an address. Give a path, or bytes.")
    return read_file(Path(where) if isinstance(where, str) else where)


def file_at(cell: Any, task: str, folder: Path, root: Path | None, fetch: Fetch | None) -> LazyFile:
    """A path must lead into the table's `folder`, or into `root`."""
    is_remote = isinstance(cell, str) and (_STORED.match(cell) or _WEB.match(cell))
    return (Download if is_remote else LazyFile)(_read_at, cell, task, folder, root, fetch)


def _read_at(cell: Any, task: str, folder: Path, root: Path | None, fetch: Fetch | None) -> bytes:
    if isinstance(cell, bytes):
        return cell
    value = str(cell or "").strip()
    if not is_data_uri(value) and "://" not in value and "\0" not in value:
        files = [folder / name for name in spellings_of(value.replace("\\", "/"))]
        file = next(filter(os.path.isfile, files), files[0]).resolve()
        if any(file.is_relative_to(allowed) for allowed in (folder.resolve(), root) if allowed):
            return read_file(file)
        if not value.startswith("/data/"):
            raise UnreadableError(
                "its file lies outside the table's folder; set LABELSIFT_LOCAL_FILES_ROOT to one that holds it"
            )
    if fetch is None:
        raise UnreadableError("it is not a file beside the table")
    return fetch(int(task) if task.isascii() and task.isdigit() else 0, value)
