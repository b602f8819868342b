"""Folders and zips in which each file is a task. Its label is the name of the top folder that it lies in."""

import os
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path, PurePosixPath

from labelsift_connectors.errors import InputError, UnreadableError
from labelsift_connectors.files.addresses import ALWAYS_FILES, max_bytes, medium_of_file, read_file
from labelsift_connectors.files.columns import Columns
from labelsift_connectors.files.data import Data, holding
from labelsift_connectors.files.parts import Part
from labelsift_connectors.label_studio.export import layout_of

Files = dict[str, Callable[[], bytes]]
_NOT_IMAGES = re.compile(r"\.(txt|md|csv|tsv|jsonl?|xml|yaml|db|ini|gz|npz|zip|py)$", re.IGNORECASE)
_ABOUT_THE_SET = re.compile(r"(^|/)(readme|credits|licen[sc]e|metadata)\.\w+$", re.IGNORECASE)
_BESIDE = 4  # a picture or a recording may have a few files of notes, such as its boxes or its transcript


def read_folder(folder: Path, columns: Columns) -> Data:
    files: Files = {}
    seen = set()
    for parent, children, names in os.walk(folder, followlinks=True):
        real = Path(parent).resolve()
        children[:] = [] if real in seen else sorted(children)  # links can form a loop
        seen.add(real)
        for file in (Path(parent, own) for own in names):
            name = os.fsencode(file.relative_to(folder).as_posix()).decode("utf-8", "backslashreplace")
            files[name] = partial(read_file, file)
    return _data(files, folder, columns)


def read_zip(path: Path, columns: Columns) -> Data:
    archive = zipfile.ZipFile(path)  # open for as long as the files are in use
    members = [member for member in archive.infolist() if not member.is_dir()]
    files: Files = {member.filename.replace("\\", "/"): partial(_unpack, archive, member) for member in members}
    return _data(files, path, columns)


def _unpack(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    if member.file_size > (limit := max_bytes(member.filename)):
        raise UnreadableError(f"its file is larger than {limit >> 20} MB")
    try:
        return archive.read(member)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise UnreadableError(f"it cannot be unpacked ({error})") from None


def _data(files: Files, source: Path, columns: Columns) -> Data:
    if not columns.pool and (layout := layout_of(files)):
        raise InputError(f"{source} is in the {layout} format, whose regions we do not read. Export JSON or CSV.")
    shown = sorted(name for name in files if not re.search(r"(^|/)(\.|__MACOSX/)", name))
    medium = _medium(shown, [one.medium for one in columns.wanted])
    if not (names := [name for name in shown if _is_task(name, medium)]):
        raise InputError(
            f"{source} holds no images, audio, video or PDF files. For a table or a JSON file, give that file itself."
        )
    others = sorted(set(shown) - set(names))
    some = ", ".join(others[:5]) + (f" and {len(others) - 5:,} more" if others[5:] else "")
    labels = _labels(names)
    return Data(
        **holding([Part("", medium, [files[name] for name in names])]),
        labels=labels,
        class_names=sorted(set(filter(None, labels))) or None,
        ids=names,
        name=str(source),
        notes=[f"The tasks of {source} are its {medium} files. Left out: {some}."] if others else [],
    )


def _medium(names: list[str], wanted: list[str]) -> str:
    """The one that is wanted, if there are such files, or else that of most files."""
    by_name = {name: medium_of_file(name) if PurePosixPath(name).suffix else "image" for name in names}
    by_name = {name: medium for name, medium in by_name.items() if medium and not _ABOUT_THE_SET.search(name)}
    counts = Counter(filter(None, by_name.values()))
    if len(wanted) == 1 and counts[wanted[0]]:
        return wanted[0]
    tables = [name for name, medium in by_name.items() if medium == "series"]
    if not 1 < len(set(_labels(tables)) - {None}) < len(tables):  # such as train.csv and test.csv
        del counts["series"]

    def merit(medium: str) -> tuple[float, bool]:
        return counts[medium] / (1 if medium in ALWAYS_FILES else _BESIDE), medium in ("audio", "video", "pdf")

    return max(
        (medium for medium in counts if medium in ALWAYS_FILES or counts[medium] > 1), key=merit, default="image"
    )


def _is_task(name: str, medium: str) -> bool:
    """Images come under many suffixes and none, so among them every file is tried that is not plainly data."""
    if medium == "image":
        return not _NOT_IMAGES.search(name)
    return medium_of_file(name) == medium and not _ABOUT_THE_SET.search(name)


def _labels(names: list[str]) -> list[str | None]:
    folders = [PurePosixPath(name).parts[:-1] for name in names]
    while folders and all(len(parts) > 1 and parts[0] == folders[0][0] for parts in folders):  # one around the classes
        folders = [parts[1:] for parts in folders]
    return [parts[0].strip() if parts else None for parts in folders]
