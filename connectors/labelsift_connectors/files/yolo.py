"""YOLO: a text file for each picture, with a line for each object, in fractions of the upright picture."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import PurePosixPath
from typing import NamedTuple

import yaml

from labelsift_connectors.errors import InputError
from labelsift_connectors.fields import number
from labelsift_connectors.files.boxed import boxed_data
from labelsift_connectors.files.data import Data
from labelsift_connectors.files.listings import Listing
from labelsift_connectors.files.shapes import are_fractions
from labelsift_connectors.files.spellings import tidied
from labelsift_connectors.files.text_tables import json_table
from labelsift_connectors.labels import Box, box_around

NAME_FILES = ("data.yaml", "data.yml", "dataset.yaml", "classes.txt", "obj.names", "classes.names")
ABOVE = 2  # folders; a part of a set, such as images/train, lies so far below its labels and its names
_LABELS_FOR = {"images": "labels", "Images": "Labels", "IMAGES": "LABELS"}


class Classes(NamedTuple):
    file: str
    names: dict[float | None, str]
    """By number."""
    has_key_points: bool = False
    doubt: str = ""
    """A note, if these numbers may mean other names."""


def read_yolo_in(listing: Listing, pictures: Sequence[str]) -> Data | None:
    """None if no picture has a label file.

    A picture without one shows no objects, as in YOLO itself, unless no picture of its folder has one.
    """
    above = listing.source.resolve().parts[1:][-ABOVE:] if listing.is_folder else ()
    classes_for = cache(partial(_classes_for, listing, len(above)))
    drawn, notes = {}, []
    for picture in pictures:
        beside = f"{posixpath.splitext(picture)[0]}.txt"
        file = _among_labels(beside, above)
        if not (file and listing.find(file)):  # a text beside a picture may as well be its caption
            file = beside if listing.find(beside) and classes_for(posixpath.dirname(beside)) else None
        if file:
            drawn[picture] = [list(_boxes(listing, file, classes := classes_for(posixpath.dirname(file))))]
            if not classes:
                notes = [f"No classes.txt or data.yaml names the classes of {listing.source}, so they are numbers."]
            elif classes.doubt:
                notes = [classes.doubt]
    if not drawn:
        return None
    labelled = set(map(posixpath.dirname, drawn))
    drawn |= {name: [[]] for name in pictures if name not in drawn and posixpath.dirname(name) in labelled}
    return boxed_data({name: listing.files[name] for name in pictures}, drawn, listing.source, notes)


def _among_labels(name: str, above: Sequence[str]) -> str | None:
    """The same path, with `labels` for its last folder called `images`. `above` are the folders that lead to it."""
    steps = [*above, *name.split("/")]
    if not (images := next((one for one in _LABELS_FOR if one in steps), None)):
        return None
    last = len(steps) - 1 - steps[::-1].index(images)
    steps[last] = _LABELS_FOR[images]
    return "/".join([".."] * (len(above) - last) + steps[min(last, len(above)) :])


def _classes_for(listing: Listing, above: int, folder: str) -> Classes | None:
    """From the file that was given, or else the nearest file of names, in the folder of a label file or around it."""
    own = PurePosixPath(folder)
    folders = [own, *own.parents, *(PurePosixPath(*[".."] * steps) for steps in range(1, above + 1))]
    others = [name for name in listing.files if re.fullmatch(r"[^/]*\.ya?ml", name)]
    files = filter(None, [listing.given, *(str(one / name) for one in folders for name in NAME_FILES), *others])
    named = filter(None, (_classes_in(listing, file) for file in files))
    if not (found := next(named, None)) or found.file == listing.given:
        return found
    with suppress(InputError):  # a damaged file that is not needed
        for other in named:
            if any(other.names.get(key, name).casefold() != name.casefold() for key, name in found.names.items()):
                return found._replace(
                    doubt=f"{listing.path(found.file)} and {other.file} name the classes differently. The first is"
                    " taken; if it is out of date, delete it."
                )
    return found


def _classes_in(listing: Listing, file: str) -> Classes | None:
    if (text := listing.text(file)) is None:
        return None
    return (_from_yaml if file.lower().endswith("ml") else _from_lines)(listing, file, text)


def _from_yaml(listing: Listing, file: str, text: str) -> Classes | None:
    try:
        about = yaml.load(text, yaml.BaseLoader)  # which leaves a class called `no` a word
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{listing.path(file)} is not valid YAML ({' '.join(str(error).split())}). Mend it.") from None
    if not isinstance(about, dict) or "names" not in about:
        return None
    names = dict(enumerate(about["names"])) if isinstance(about["names"], list) else about["names"]
    if not isinstance(names, dict) or not all(isinstance(name, str) for name in names.values()):
        raise InputError(f"The `names` in {listing.path(file)} are not a list. Write them as in names: [cat, dog].")
    return Classes(file, {number(key): tidied(name) for key, name in names.items()}, "kpt_shape" in about)


def _from_lines(listing: Listing, file: str, text: str) -> Classes:
    """Where a label config numbers its classes, Label Studio has those numbers only in notes.json."""
    lines = list(map(tidied, text.splitlines()))
    names = list(filter(None, lines))
    if notes := listing.text(beside := posixpath.join(posixpath.dirname(file), "notes.json")):
        match json_table(notes, listing.path(beside)).records:
            case [{"categories": [*known]}] if all(isinstance(one, dict) for one in known) and len(known) == len(names):
                return Classes(file, {number(one.get("id")): name for one, name in zip(known, names, strict=True)})
    found = Classes(file, dict(enumerate(names)))
    if all(lines[: len(names)]):
        return found
    return found._replace(
        doubt=f"Line {lines.index('') + 1} of {listing.path(file)} is empty, and is not counted as a class. If the tool"
        " that drew the boxes counted it, write a name there."
    )


def _boxes(listing: Listing, file: str, classes: Classes | None) -> Iterator[Box]:
    for line, text in enumerate((listing.text(file) or "").splitlines(), 1):
        if not (cells := text.split()):
            continue
        where, found = f"Line {line} of {listing.path(file)}", [one for one in map(number, cells) if one is not None]
        is_numbered = len(found) == len(cells) and found[0].is_integer() and found[0] >= 0
        points = _points(found[1:], bool(classes and classes.has_key_points)) if is_numbered else []
        if not points:
            raise InputError(
                f"{where} is {text.strip()[:60]!r}. Write a class's number, and then the centre, width and height of"
                " its box or the points of its polygon, as fractions from 0 to 1 with spaces between."
            )
        if classes and not classes.names.get(found[0]):
            raise InputError(
                f"{where} has the class {found[0]:.0f}, and {listing.path(classes.file)} names"
                f" {len(classes.names)}, counted from 0. Add its name there."
            )
        yield box_around(points, classes.names[found[0]] if classes else f"{found[0]:.0f}")


def _points(values: list[float], has_key_points: bool) -> list[tuple[float, float]]:
    """Of a polygon, or two corners of a box; none if the values are neither. A score or key points may follow a box."""
    is_pose = len(values) > 4 and (has_key_points or (len(values) % 3 == 1 and 2 in values[6::3]))  # 2: visible
    if len(values) in (4, 5) or is_pose:
        x, y, width, height = values[:4]
        corners = [(x - width / 2, y - height / 2), (x + width / 2, y + height / 2)]
        return corners if are_fractions(values[:4]) else []
    is_polygon = len(values) >= 6 and len(values) % 2 == 0 and are_fractions(values)
    return list(zip(values[::2], values[1::2], strict=True)) if is_polygon else []
