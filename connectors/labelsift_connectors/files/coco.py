"""COCO: a JSON file that lists pictures, and their objects in pixels."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any

from labelsift_connectors.errors import InputError, listed
from labelsift_connectors.fields import number
from labelsift_connectors.files.addresses import Fetch, file_at
from labelsift_connectors.files.boxed import boxed_data
from labelsift_connectors.files.columns import Columns
from labelsift_connectors.files.data import Data
from labelsift_connectors.files.listings import File, Listing, list_zip
from labelsift_connectors.files.pixel_frames import Drawn, Frame, frames_of, headers_of
from labelsift_connectors.files.rows import Records, Table, cell_text
from labelsift_connectors.files.spellings import tidied
from labelsift_connectors.files.text_tables import json_table
from labelsift_connectors.labels import Box, box_around

USUAL_NAME = re.compile(r"(^|/)(_?annotations|.*\.coco|instances\w*)\.json$", re.IGNORECASE)
MOST_TRIED = 12  # JSON files of other names; a folder with more has one for each picture
PICTURES = "images.zip"
_NOTES = {
    "crowd": "Boxes around crowds are left out of {}: {:,}.",
    "stray": "Boxes on pictures that {} does not list are left out: {:,}.",
    "resized": "Pictures that differ from the size that {} states have their boxes scaled to fit: {:,}.",
    "turned": "Photos whose size {} states as it is before EXIF turns them have their boxes turned too: {:,}.",
    "swapped": "Pictures whose width and height {} has swapped have their boxes placed by their true size: {:,}.",
    "misfit": "Pictures that were turned after {} was made are taken as unlabelled, so turn them back: {:,}.",
}


def is_coco(table: Table) -> bool:
    return len(table.records) == 1 and {"images", "categories"} <= table.records[0].keys()


def read_coco_file(table: Table, path: Path, columns: Columns, fetch: Fetch | None) -> Data:
    """Each picture's id is its `file_name`."""
    folder = Listing(path.parent, {}, is_folder=True)
    return _data([_CocoFile(table.records[0], folder, path.name, columns, fetch)], path, columns)


def read_coco_in(listing: Listing, columns: Columns, fetch: Fetch | None) -> Data | None:
    """All the COCO files of a folder or zip as one set, in which ids are paths. None if it has no such file."""
    names, files = [name for name in listing.files if name.lower().endswith(".json")], []
    tried = list(filter(USUAL_NAME.search, names)) or (names if len(names) <= MOST_TRIED else [])
    for name in tried:
        text = listing.text(name) or ""
        if '"file_name"' in text and is_coco(table := json_table(text, listing.path(name))):
            files.append(_CocoFile(table.records[0], listing, name, columns, fetch))
    if not files:
        return None
    data = _data(files, listing.source, columns)
    if others := sorted(set(names) - set(tried)):
        unread = f"In {listing.source}, {listed(others, 5)} is not read. If it has boxes, give it by its own path."
        return replace(data, notes=[*data.notes, unread])
    return data


def _data(files: list["_CocoFile"], source: Path, columns: Columns) -> Data:
    """A picture that is listed twice has two annotations, as in Label Studio's exports."""
    pictures, drawn, counts = dict[str, File](), defaultdict[str, list[list[Box]]](list), Counter[str]()
    for file in files:
        for name, picture, boxes in file.tasks(counts):
            pictures[name] = picture
            if boxes is not None:
                drawn[name].append(boxes)
    data = boxed_data(pictures, drawn, source, [_NOTES[name].format(source, n) for name, n in (+counts).items()])
    return replace(data, kind=columns.kind or data.kind) if columns.pool else data


class _CocoFile:
    def __init__(self, found: dict[str, Any], listing: Listing, name: str, columns: Columns, fetch: Fetch | None):
        self._found, self._listing, self._name, self._columns, self._fetch = found, listing, name, columns, fetch
        self._path, self._folder = listing.path(name), posixpath.dirname(name)

    def tasks(self, counts: Counter[str]) -> Iterator[tuple[str, File, list[Box] | None]]:
        """Each picture's id, file and boxes. It adds to `counts` what the notes tell of."""
        images, by_image = self._records("images", "id", "file_name"), defaultdict(list)
        for one in () if self._columns.pool else self._records("annotations", "image_id", "category_id"):
            by_image[cell_text(one["image_id"])].append(one)
        ids = Counter(cell_text(image["id"]) for image in images)
        if twice := [name for name, count in ids.items() if count > 1 and name in by_image]:
            raise InputError(f"Several `images` in {self._path} have the id {twice[0]}. Give each its own.")
        if by_image and not by_image.keys() & ids:
            raise InputError(f"No `image_id` in {self._path} is the id of one of its `images`. Mend those.")
        counts["stray"] += sum(len(own) for image, own in by_image.items() if image not in ids)
        self._require_pixels([one for own in by_image.values() for one in own])
        pictures, drawn = list(map(self._picture, images)), dict[int, Drawn]()
        boxes: list[list[Box] | None] = [[] if by_image else None for _ in images]
        shown = [by_image.get(cell_text(image["id"]), []) for image in images]
        single = [[one for one in objects if not number(one.get("iscrowd"))] for objects in shown]
        counts["crowd"] += sum(map(len, shown)) - sum(map(len, single))
        for n, header in headers_of({n: pictures[n][1] for n, objects in enumerate(single) if objects}).items():
            if own := self._drawn(images[n], header, single[n]):
                drawn[n] = own
        for (n, own), (frame, how) in zip(drawn.items(), frames_of(list(drawn.values())), strict=True):
            boxes[n] = frame and list(map(frame.upright, own.boxes))
            counts[how] += bool(how)
        return ((*picture, own) for picture, own in zip(pictures, boxes, strict=True))

    def _records(self, name: str, *keys: str) -> Records:
        found = self._found.get(name) or []
        for one in found if isinstance(found, list) else [None]:
            if not isinstance(one, dict) or not all(cell_text(one.get(key)).strip() for key in keys):
                raise InputError(
                    f"The `{name}` in {self._path} must be a list in which each has `{'` and `'.join(keys)}`."
                    f" Mend {cell_text(one or found)[:80]}"
                )
        return found

    def _require_pixels(self, objects: Records) -> None:
        if objects and all(max(self._bbox(one)[2:4]) <= 1 for one in objects):
            raise InputError(f"No box in {self._path} is larger than a pixel. Give each `bbox` in pixels.")

    @cached_property
    def _classes(self) -> dict[str, str]:
        """Only those that boxes name become classes, so a parent category does not."""
        found = self._records("categories", "id", "name")
        classes = dict[str, str]()
        for own, name in ((cell_text(one["id"]), tidied(cell_text(one["name"]))) for one in found):
            if classes.setdefault(own, name) != name:
                raise InputError(f"Several `categories` in {self._path} have the id {own}. Give each its own.")
        return classes

    def _bbox(self, one: Mapping[str, Any]) -> Box:
        """In pixels: its `bbox`, or else the box around its polygons. Only `_drawn` gives it its class."""
        match one:
            case {"bbox": [_, _, _, _] as cells} if len(found := _numbers(cells)) == 4:
                x, y, width, height = found
                return box_around([(x, y), (x + width, y + height)], "")
            case {"segmentation": [[_, *_], *_] as parts} if not one.get("bbox"):
                cells = [cell for part in parts for cell in (part if isinstance(part, list) else [None])]
                if len(found := _numbers(cells)) == len(cells) and len(found) % 2 == 0:
                    return box_around(zip(found[::2], found[1::2], strict=True), "")
        raise InputError(
            f"An annotation of the image {cell_text(one['image_id'])} in {self._path} has the `bbox`"
            f" {cell_text(one.get('bbox'))[:60] or 'null'}. Give four numbers: left, top, width and height."
        )

    def _drawn(self, image: Mapping[str, Any], header: Frame | None, objects: Records) -> Drawn | None:
        """A picture that cannot be read may have no size. Its task will be reported as unreadable."""
        if odd := [name for one in objects if (name := cell_text(one["category_id"])) not in self._classes]:
            raise InputError(f"{self._path} has boxes of the category {odd[0]}, which its `categories` lack. Add it.")
        boxes = [self._bbox(one)._replace(name=self._classes[cell_text(one["category_id"])]) for one in objects]
        width, height = number(image.get("width")) or 0, number(image.get("height")) or 0
        stated = Frame(width, height) if min(width, height) > 0 else header and header.turned
        if not stated:
            return None
        if header and self._is_from_label_studio and stated[:2] == header[:2]:
            # It states the stored size and scales polygons by that, but has rectangles in the upright picture's pixels.
            pairs, (across, down, _) = zip(objects, boxes, strict=True), header.turned
            shares = ((stated if one.get("segmentation") else header.turned).upright(box) for one, box in pairs)
            boxes = [Box(a * across, b * down, c * across, d * down, name) for a, b, c, d, name, *_ in shares]
            stated = header.turned
        return Drawn(boxes, stated, header or stated)

    @property
    def _is_from_label_studio(self) -> bool:
        return isinstance(info := self._found.get("info"), dict) and info.get("contributor") == "Label Studio"

    def _picture(self, image: Mapping[str, Any]) -> tuple[str, File]:
        """Its id and its file. A name that leads out of the set's folder counts only by its last step."""
        given = cell_text(image["file_name"]).strip()
        path = PurePosixPath(given.replace("\\", "/"))
        plain = posixpath.join(self._folder, given)
        names = [str(path)] * (not path.is_absolute() and ".." not in path.parts)
        for name in names + [path.name] * (path.name not in self._shared_names):
            for found in (posixpath.normpath(posixpath.join(folder, name)) for folder in self._picture_folders):
                if file := self._listing.find(found):
                    return found if self._listing.files else given, file
            if file := self._zipped.find(name):
                return plain, file
        folder = self._path.parent
        return plain, file_at(given, "", folder, self._columns.root, self._fetch)

    @cached_property
    def _shared_names(self) -> set[str]:
        """Those that pictures in different folders have, so that the name alone may lead to the wrong one."""
        paths = {cell_text(image["file_name"]).strip().replace("\\", "/") for image in self._found["images"]}
        return {name for name, count in Counter(map(posixpath.basename, paths)).items() if count > 1}

    @cached_property
    def _picture_folders(self) -> list[str]:
        """Those that tools use. The pictures of annotations/instances_val.json are in val, or in images/val."""
        part = PurePosixPath(self._name).stem.rpartition("_")[2]
        is_apart = self._path.resolve().parent.name.lower() == "annotations"
        roots = [self._folder, *[posixpath.join(self._folder, "..")] * is_apart]
        return [posixpath.join(root, own) for root in roots for own in ("", part, f"images/{part}", "images", "data")]

    @cached_property
    def _zipped(self) -> Listing:
        """By their paths in the zip beside the file, also without a folder that is around them all."""
        path = self._path.with_name(PICTURES)
        files = list_zip(path).files if self._listing.is_folder and path.is_file() else {}
        is_wrapped = len({name.partition("/")[0] for name in files}) == 1
        unwrapped = {name.partition("/")[2]: file for name, file in files.items() if is_wrapped}
        return Listing(path, unwrapped | files, is_folder=False)


def _numbers(cells: list[Any]) -> list[float]:
    return [one for one in map(number, cells) if one is not None]
