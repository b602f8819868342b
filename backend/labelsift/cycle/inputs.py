"""Turn sets of tasks from files or arrays into rows of one corpus."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image

from labelsift.compute.vectors import at_most
from labelsift.content import Look, content_key, decode
from labelsift.errors import InputError, UnreadableError
from labelsift.models.hub import fingerprint
from labelsift.models.own import listed, match
from labelsift.types import Array, Content, Modality, Progress, no_progress
from labelsift_connectors.files import Columns, Data, read_data

LOOK_SAMPLE = 64


@dataclass(frozen=True, eq=False)
class Part:
    """The readable tasks of one `Data`."""

    data: Data
    positions: Array
    """Where each is in `data`."""
    keys: list[str]
    unreadable: dict[int, str]

    def __len__(self) -> int:
        return len(self.keys)

    def load(self, row: int) -> Content:
        return content_of(self.data, int(self.positions[row]))

    def look(self) -> Look:
        return Look.of([self.load(row) for row in at_most(len(self), LOOK_SAMPLE, 0)] if modality_of(self.data) else [])

    def targets(self, classes: Sequence[str]) -> Array:
        """Class numbers, matched by name."""
        names = self.data.label_names()
        numbers = match(names, classes)
        if self.data.class_names is None and all(
            name is None or (name.isdigit() and int(name) < len(classes)) for name in names
        ):
            numbers = numbers if _all_found(names, numbers) else np.array([int(name or -1) for name in names], int)
        if not _all_found(names, numbers):
            strays = sorted({name for name, number in zip(names, numbers, strict=True) if name and number < 0})
            raise InputError(
                f"{self.data.name} has labels ({listed(strays)}) that are not among the classes ({listed(classes)}). "
                "Rename them, or map a model's classes with --set class_map=OUTPUT:CLASS,…"
            )
        return numbers[self.positions]


def _all_found(names: Sequence[str | None], numbers: Array) -> bool:
    return int((numbers >= 0).sum()) == sum(name is not None for name in names)


def modality_of(data: Data) -> Modality | None:
    return "image" if data.images is not None else "text" if data.texts is not None else None


def read_part(data: Data, progress: Progress = no_progress) -> Part:
    keys, unreadable = {}, {}
    for position in range(len(data)):
        if position % 256 == 0:
            progress("read", position, len(data))
        try:
            keys[position] = (
                content_key(content_of(data, position)) if modality_of(data) else _array_key(data, position)
            )
        except UnreadableError as error:
            unreadable[position] = str(error)
    return Part(data, np.array(list(keys), int), list(keys.values()), unreadable)


def read_reference(path: str, columns: Columns) -> Part:
    """Kept between cycles until its files change."""
    return _reference(path, columns, fingerprint(Path(path), deep=True) if Path(path).exists() else "")


@lru_cache(maxsize=4)
def _reference(path: str, columns: Columns, files: str) -> Part:
    return read_part(read_data(Path(path), columns))


def content_of(data: Data, position: int) -> Content:
    if data.texts is not None:
        return decode("text", str(data.texts[position]))
    assert data.images is not None
    image = data.images[position]
    if isinstance(image, np.ndarray):
        if image.dtype != np.uint8:
            raise InputError(f"The images of {data.name} are {image.dtype}. Give uint8 pixels from 0 to 255.")
        image = Image.fromarray(image[..., 0] if image.shape[2:] == (1,) else image)
    image = image() if callable(image) else image
    if not isinstance(image, bytes | Image.Image):
        raise InputError(
            f"{data.name} has a {type(image).__name__} among its images. Give arrays, Pillow images or bytes."
        )
    return decode("image", image)


def _array_key(data: Data, position: int) -> str:
    """Equal probabilities alone do not make two tasks copies."""
    vectors = [array[position].tobytes() for array in (data.activations, data.embeddings) if array is not None]
    own = b"" if data.probs is None else data.probs[position].tobytes()
    return hashlib.sha256(b"".join(vectors or [str(position).encode()]) + own).hexdigest()[:32]
