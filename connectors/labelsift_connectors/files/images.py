"""Folders and zips of images. An image's label is the name of the top folder that it lies in."""

import os
import zipfile
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path, PurePosixPath

from labelsift_connectors.errors import InputError, UnreadableError
from labelsift_connectors.files.data import Data
from labelsift_connectors.label_studio.export import layout_of

MAX_BYTES = 200 * 2**20
_NOT_IMAGES = (
    ".txt",
    ".md",
    ".csv",
    ".tsv",
    ".json",
    ".jsonl",
    ".xml",
    ".yaml",
    ".db",
    ".ini",
    ".gz",
    ".npz",
    ".zip",
    ".py",
)


def read_folder(folder: Path, *, pool: bool) -> Data:
    files: dict[str, Callable[[], bytes]] = {}
    seen = set()
    for parent, children, names in os.walk(folder, followlinks=True):
        real = Path(parent).resolve()
        children[:] = [] if real in seen else sorted(children)  # links can form a loop
        seen.add(real)
        for file in (Path(parent, own) for own in names):
            name = os.fsencode(file.relative_to(folder).as_posix()).decode("utf-8", "backslashreplace")
            files[name] = partial(read_file, file)
    return _data(files, folder, pool=pool)


def read_zip(path: Path, *, pool: bool) -> Data:
    archive = zipfile.ZipFile(path)  # open for as long as the images are in use
    members = [member for member in archive.infolist() if not member.is_dir()]
    files: dict[str, Callable[[], bytes]] = {
        member.filename.replace("\\", "/"): partial(_unpack, archive, member) for member in members
    }
    return _data(files, path, pool=pool)


def read_file(file: Path) -> bytes:
    try:
        if not file.is_file() or file.stat().st_size > MAX_BYTES:
            raise UnreadableError(f"its file is missing, or larger than {MAX_BYTES >> 20} MB")
        return file.read_bytes()
    except OSError as error:
        raise UnreadableError(f"its file cannot be opened ({error.strerror})") from None


def _unpack(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    if member.file_size > MAX_BYTES:
        raise UnreadableError(f"its file is larger than {MAX_BYTES >> 20} MB")
    try:
        return archive.read(member)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise UnreadableError(f"it cannot be unpacked ({error})") from None


def _wanted(name: str) -> bool:
    hidden = any(part.startswith(".") or part == "__MACOSX" for part in PurePosixPath(name).parts)
    return not hidden and not name.lower().endswith(_NOT_IMAGES)


def _data(files: dict[str, Callable[[], bytes]], source: Path, *, pool: bool) -> Data:
    if not pool and (layout := layout_of(files)):
        raise InputError(f"{source} is in the {layout} format, whose regions we do not read. Export JSON or CSV.")
    names = sorted(filter(_wanted, files))
    if not names:
        raise InputError(f"{source} holds no images. For a table or a JSON file, give that file itself.")
    folders = [PurePosixPath(name).parts[:-1] for name in names]
    while all(len(parts) > 1 and parts[0] == folders[0][0] for parts in folders):  # one folder around the classes
        folders = [parts[1:] for parts in folders]
    labels = [parts[0].strip() if parts else None for parts in folders]
    images = [files[name] for name in names]
    classes = sorted(set(filter(None, labels)))
    return Data(images=images, labels=labels, class_names=classes or None, ids=names, name=str(source))
