"""One input of a set of tasks: its value for each task, and how that reaches its medium."""

import json
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from labelsift_connectors.errors import InputError, UnreadableError
from labelsift_connectors.fields import is_blank, record
from labelsift_connectors.files.addresses import (
    ALWAYS_FILES,
    Download,
    LazyFile,
    file_given,
    files_named,
    names_a_table,
)
from labelsift_connectors.files.containers import by_position, is_table

MEDIA = (*ALWAYS_FILES, "images", "text", "html", "dialogue", "record", "series")
_FETCHING = threading.RLock()  # a zip, and a program's own sequences and functions, may not bear threads


class Part(NamedTuple):
    name: str
    """Its column or key; empty if it is known only by its place."""
    medium: str
    values: Any

    def raw(self, position: int, owner: str, *, alone: bool) -> Any:
        """A task's value, for the medium to decode. `owner` is what messages call the set.

        Unless it is the task's only input, anything but a text is None if it was left blank, as it is in a project.
        """
        with _FETCHING:
            value = self.values[position]
        if not alone and self.medium not in ("text", "html") and is_blank(value):
            return None
        if self.medium == "images":
            if not isinstance(value, list | tuple):
                raise UnreadableError(f"its `{self.name}` is not a list of images")
            return (_image(_fetched(one, path=True), owner) for one in value)
        is_path = self.medium in ALWAYS_FILES or (self.medium in ("series", "dialogue") and names_a_table(value))
        value = _fetched(value, path=is_path)
        if self.medium == "image":
            return _image(value, owner)
        if self.medium == "record":
            return _record(value)
        if self.medium in ALWAYS_FILES and not isinstance(value, bytes):
            raise InputError(f"{owner} has a {type(value).__name__} for {self.medium}. Give paths, or files' bytes.")
        if isinstance(value, str | bytes):
            return value
        if self.medium in ("text", "html"):
            return "" if value is None or value != value else str(value)
        return json.dumps(value, default=lambda array: np.asarray(array).tolist()).encode()

    @property
    def is_downloaded(self) -> bool:
        """As its first values show."""
        return type(self.values) is list and any(isinstance(value, Download) for value in self.values[:100])

    @property
    def in_words(self) -> str:
        return f"`{self.name}` ({self.medium})" if self.name else self.medium


def parts_of(inputs: Any, media: Sequence[str] | None, owner: str) -> list[Part]:
    """From a column for each name; or from a value, a tuple or a dict for each task."""
    inputs = inputs if is_table(inputs) else by_position(inputs)
    columns = (
        [(str(name), own) for name, own in inputs.items()] if hasattr(inputs, "items") else _columns(inputs, owner)
    )
    if not columns or any(isinstance(own, str) or not hasattr(own, "__len__") for _, own in columns):
        raise InputError(f"Give the inputs of {owner} as a tuple or a dict for each task, or as a list for each name.")
    columns = [(name, by_position(own)) for name, own in columns]
    media = [media] if isinstance(media, str) else media or [_medium(own, owner) for _, own in columns]
    if len(media) != len(columns) or not set(media) <= set(MEDIA):
        raise InputError(f"{owner} has {len(columns)} inputs. Give `media` one of these for each: {', '.join(MEDIA)}.")
    return [Part(name, medium, own) for (name, own), medium in zip(columns, media, strict=True)]


def _columns(tasks: Any, owner: str) -> list[tuple[str, Any]]:
    first = next(iter(tasks), None)
    if not isinstance(first, Mapping | tuple | list):
        return [("", tasks)]

    def shape(task: Any) -> Any:
        return task.keys() if isinstance(task, Mapping) else isinstance(task, tuple | list) and len(task)

    if (odd := next((n for n, task in enumerate(tasks) if shape(task) != shape(first)), None)) is not None:
        raise InputError(f"Task {odd} of {owner} has other inputs than the first. Give every task the same.")
    if isinstance(first, Mapping):
        return [(str(name), [task[name] for task in tasks]) for name in first]
    return [("", column) for column in zip(*tasks, strict=True)]


def _medium(values: Any, owner: str) -> str:
    first = next((value for value in values if value is not None and not isinstance(value, float)), "")
    if isinstance(first, Image.Image | np.ndarray):
        return "image"
    named = files_named(values) if isinstance(first, str | Path) else None
    if named and (named in ALWAYS_FILES or isinstance(first, Path)):
        return named
    if not isinstance(first, str):
        raise InputError(f'The medium of a {type(first).__name__} in {owner} is not plain. Name it: media=["audio"].')
    return "text"


def _fetched(value: Any, *, path: bool) -> Any:
    """`path`: a string is the path of a file."""
    if path and (value is None or isinstance(value, float)):  # pandas has NaN for a blank
        raise UnreadableError("it has no file")
    if isinstance(value, LazyFile):
        return value()
    with _FETCHING:
        value = value() if callable(value) else value
        if isinstance(value, Image.Image):
            with suppress(OSError):  # decoding reports it
                value.load()
    return file_given(value) if isinstance(value, Path) or (path and isinstance(value, str)) else value


def _record(fields: Any) -> str:
    with suppress(ValueError, RecursionError):
        fields = json.loads(fields) if isinstance(fields, str) else fields
    if not hasattr(fields, "items"):
        raise UnreadableError("its fields are neither a dict nor a JSON object")
    return record(fields)


def _image(image: Any, owner: str) -> bytes | Image.Image:
    if isinstance(image, np.ndarray):
        if image.dtype != np.uint8:
            raise InputError(f"The images of {owner} are {image.dtype}. Give uint8 pixels from 0 to 255.")
        if image.ndim == 3 and len(image) in (1, 3) and image.shape[2] > 4:  # channels first, as torch has them
            image = np.moveaxis(image, 0, 2)
        if image.ndim not in (2, 3) or image.shape[2:] > (4,):
            raise InputError(f"An image of {owner} has the shape {image.shape}. Give H×W or H×W×3.")
        return Image.fromarray(image[..., 0] if image.shape[2:] == (1,) else image)
    if not isinstance(image, bytes | Image.Image):
        raise InputError(
            f"{owner} has a {type(image).__name__} among its images. Give paths, arrays, Pillow images or bytes."
        )
    return image
