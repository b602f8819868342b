"""The files of a folder or a zip, by their paths within it. Each is read when it is needed."""

import os
import posixpath
import re
import zipfile
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from labelsift_connectors.errors import InputError, UnreadableError
from labelsift_connectors.files.addresses import LazyFile, max_bytes, read_file, spellings_of
from labelsift_connectors.files.text_tables import decoded

File = Callable[[], bytes]
_HIDDEN = re.compile(r"(^|/)(\.|__MACOSX/|@eaDir/)")


class Listing(NamedTuple):
    source: Path
    files: dict[str, File]
    """In order, and without hidden ones."""
    is_folder: bool
    given: str | None = None
    """The file by which the user named the set, such as YOLO's YAML."""

    def find(self, name: str) -> File | None:
        """In a folder, this also finds what is not listed, such as a file beside the folder."""
        for one in spellings_of(name):
            if listed := self.files.get(posixpath.normpath(one)):
                return listed
            if self.is_folder and os.path.isfile(self.path(one)):  # noqa: PTH113 - is_file raises for a long name
                return LazyFile(read_file, self.path(one))
        return None

    def text(self, name: str) -> str | None:
        """Of a file that describes the tasks, or None if there is no such file."""
        if not (file := self.find(name)):
            return None
        try:
            return decoded(file(), self.path(name))
        except UnreadableError as error:
            raise InputError(f"{self.path(name)} cannot be read: {error}. Mend it, or split the set.") from None

    def path(self, name: str) -> Path:
        return self.source / name


def list_folder(folder: Path, given: str | None = None) -> Listing:
    files: dict[str, File] = {}
    seen = set()
    for parent, children, names in os.walk(folder, followlinks=True):
        real = Path(parent).resolve()
        links_last = sorted(children, key=lambda own: (Path(parent, own).is_symlink(), own))
        children[:] = [] if real in seen else links_last  # links can form a loop
        seen.add(real)
        for file in (Path(parent, own) for own in names):
            name = os.fsencode(file.relative_to(folder).as_posix()).decode("utf-8", "backslashreplace")
            files[name] = LazyFile(read_file, file)
    return Listing(folder, _shown(files), is_folder=True, given=given)


def list_zip(path: Path) -> Listing:
    """The archive stays open for as long as the files are in use."""
    try:
        archive = zipfile.ZipFile(path, metadata_encoding="utf-8")  # macOS and Linux write it without saying so
    except UnicodeDecodeError:
        archive = zipfile.ZipFile(path)
    files = (member for member in archive.infolist() if not member.is_dir())
    members = {member.filename.replace("\\", "/").removeprefix("./"): member for member in files}
    return Listing(path, _shown({name: partial(_unpack, archive, one) for name, one in members.items()}), False)


def _shown(files: dict[str, File]) -> dict[str, File]:
    return {name: files[name] for name in sorted(files) if not _HIDDEN.search(name)}


def _unpack(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    if member.file_size > (limit := max_bytes(member.filename)):
        raise UnreadableError(f"its file is larger than {limit >> 20} MB")
    try:
        return archive.read(member)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise UnreadableError(f"it cannot be unpacked ({error})") from None
