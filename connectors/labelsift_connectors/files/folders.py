"""Folders and zips in which each file is a task. Its label is the name of the top folder that it lies in.

Those that are laid out as COCO or YOLO have boxes instead.
"""

import logging
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import partial
from os.path import commonprefix
from pathlib import Path, PurePosixPath
from statistics import mode

import chardet

from labelsift_connectors.errors import InputError, listed
from labelsift_connectors.files.addresses import ALWAYS_FILES, Fetch, medium_of_file
from labelsift_connectors.files.coco import read_coco_in
from labelsift_connectors.files.columns import Columns
from labelsift_connectors.files.data import Data, holding
from labelsift_connectors.files.listings import Listing, list_folder, list_zip
from labelsift_connectors.files.parts import Part
from labelsift_connectors.files.yolo import read_yolo_in

_NOT_IMAGES = re.compile(r"\.(txt|md|csv|tsv|jsonl?|xml|yaml|db|ini|gz|npz|zip|py)$", re.IGNORECASE)
_ABOUT_THE_SET = re.compile(r"(^|/)(readme|credits|licen[sc]e|metadata)\.\w+$", re.IGNORECASE)
_OF_REGIONS = re.compile(r"(^|/)(Annotations/.*\.xml|(annotations|result|.*\.coco)\.json|data\.yaml)$")
_PART = re.compile(r"train(ing)?|val|valid|validation|dev|eval|test(ing)?|unlabell?ed", re.IGNORECASE)
_NAMED_PART = re.compile(rf"(\w+[-_ ])?({_PART.pattern}|pred)([-_ ]?(set|data|images|\d+))?", re.IGNORECASE)
_UNLABELLED = re.compile(r"unlabell?ed", re.IGNORECASE)
_NO_CLASS = re.compile(rf"{_PART.pattern}|(jpeg)?images|segmentation(class|object)", re.IGNORECASE)
log = logging.getLogger("labelsift.files")
_WITHIN_ASCII = ("hz", "utf-7")  # encodings that plain text can pass for
_BESIDE = 4  # a picture or a recording may have a few files of notes, such as its boxes or its transcript


def read_folder(folder: Path, columns: Columns, fetch: Fetch | None, given: str | None = None) -> Data:
    """`given` is the file in it by which the user named the set."""
    return _data(list_folder(folder, given), columns, fetch)


def read_zip(path: Path, columns: Columns, fetch: Fetch | None) -> Data:
    return _data(list_zip(path), columns, fetch)


def _data(listing: Listing, columns: Columns, fetch: Fetch | None) -> Data:
    """A pool needs no boxes, so it is all the pictures that are there, unless a COCO file must lead to them."""
    pictures = [name for name in listing.files if medium_of_file(name) == "image"]
    folders = set(_labels_in_parts(pictures) or _labels(pictures))
    has_classes = len(folders) > 1 and not all(map(_NO_CLASS.fullmatch, filter(None, folders)))
    if (columns.pool and pictures) or (has_classes and columns.kind not in (None, "boxes")):
        return _by_folder(listing, columns)
    if boxed := read_coco_in(listing, columns, fetch) or read_yolo_in(listing, pictures):
        return boxed
    if pictures and not has_classes and (unread := _file_of_regions(listing, pictures)):
        raise InputError(
            f"{listing.source} has {unread}, and no boxes that we can read. Give a whole COCO or YOLO set, or Label"
            " Studio's JSON; Pascal VOC is not read."
        )
    return _by_folder(listing, columns)


def _file_of_regions(listing: Listing, pictures: list[str]) -> str | None:
    beside = {str(PurePosixPath(name).with_suffix(".xml")) for name in pictures}
    if (first := min(beside & listing.files.keys(), default=None)) and b"<annotation" in listing.files[first]():
        return first
    return next(filter(_OF_REGIONS.search, listing.files), None)


def _by_folder(listing: Listing, columns: Columns) -> Data:
    files, source, shown = listing.files, listing.source, list(listing.files)
    medium = _medium(shown, [one.medium for one in columns.wanted])
    if not (names := [name for name in shown if _is_task(name, medium)]):
        raise InputError(
            f"{source} holds no images, audio, video or PDF files. For a table or a JSON file, give that file itself."
        )
    others = sorted(set(shown) - set(names))
    notes = [f"The tasks of {source} are its {medium} files. Left out: {listed(others, 5)}."] if others else []
    if labels := _labels_in_parts(names):
        notes += [f"{source} is read as one set. To keep a part for --test, give each by its own path."]
    labels = [None if _UNLABELLED.fullmatch(label or "") else label for label in labels or _labels(names)]
    if (parts := sorted(filter(_PART.fullmatch, filter(None, set(labels)))))[1:]:
        notes += [
            f"In {source}, the folders {listed(parts)} are taken for classes. If they are parts, give each alone."
        ]
    announced = set[str]()
    loads = [
        partial(_text_of, files[name], name, announced) if medium in ("text", "html") else files[name] for name in names
    ]
    return Data(
        **holding([Part("", medium, loads)]),
        labels=labels,
        class_names=sorted(set(filter(None, labels))) or None,
        ids=names,
        name=str(source),
        notes=notes,
    )


def _text_of(load: Callable[[], bytes], name: str, announced: set[str]) -> str:
    """Any encoding but Unicode's is a guess, so the first file that is read in it is named."""
    raw = load()
    encoding = chardet.detect(raw, max_bytes=len(raw) + 1, exclude_encodings=_WITHIN_ASCII)["encoding"] or "utf-8"
    if not encoding.lower().startswith(("utf", "ascii")) and encoding not in announced:
        announced.add(encoding)
        log.warning("%s is read as %s, and other files may be. If that is wrong, save them as UTF-8.", name, encoding)
    return raw.decode(encoding, "replace")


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
    """Folders that lie around those of the classes are passed over, also beside a stray file such as a licence."""
    folders, media = [PurePosixPath(name).parts[:-1] for name in names], list(map(medium_of_file, names))
    usual = mode(media) if names else None
    outer = [parts[:-1] for parts, medium in zip(folders, media, strict=True) if medium == usual]
    around = commonprefix(outer)  # noqa: RUF071 - these are tuples, so whole names are compared
    inner = (parts[len(around) :] if parts[: len(around)] == tuple(around) else () for parts in folders)
    return [unicodedata.normalize("NFC", parts[0].strip()) if parts else None for parts in inner]


def _labels_in_parts(names: list[str]) -> list[str | None]:
    """Empty unless the top folders are parts such as train and test, with classes in them.

    A part's only folder, such as `unknown`, is no class unless another part has it too.
    """
    within, found = defaultdict[str, list[str]](list), dict[str, str | None]()
    for name, part in zip(names, _labels(names), strict=True):
        if part:
            within[part].append(name)
    prefixes = {named and (named[1] or "") for named in map(_NAMED_PART.fullmatch, within)}
    if None in prefixes or len(prefixes) > 1:  # seg_train and seg_test are parts; blood_test and skin_test are not
        return []
    below = ([f"/{name}".partition(f"/{part}/")[2] or name for name in own] for part, own in within.items())
    each = [dict(zip(own, _labels(paths), strict=True)) for own, paths in zip(within.values(), below, strict=True)]
    classes = {label for own in each if len(set(own.values()) - {None}) > 1 for label in own.values()}
    for own in each:
        found |= {name: label if label in classes else None for name, label in own.items()}
    return list(map(found.get, names)) if classes else []
