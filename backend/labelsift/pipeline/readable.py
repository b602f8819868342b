"""Turn sets of tasks from files or arrays into rows of one corpus."""

import hashlib
import threading
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image

from labelsift.compute.threads import in_threads
from labelsift.compute.vectors import at_most
from labelsift.core.errors import InputError, UnreadableError
from labelsift.core.types import Array, Content, Modality, Progress, Reads, no_progress
from labelsift.kinds.base import Kind
from labelsift.media.content import ImageProfile, content_key, decode, within_limits
from labelsift.networks.hub import fingerprint
from labelsift_connectors.fields import record
from labelsift_connectors.files import Columns, Data, read_data
from labelsift_connectors.labels import with_question

LOOK_SAMPLE = 64
_FETCHING = threading.RLock()  # a program's own sequences and functions may not bear threads; only decoding gets them


@dataclass(frozen=True, eq=False)
class ReadableData:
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

    def look(self) -> ImageProfile:
        return ImageProfile.of(
            [self.load(row) for row in at_most(len(self), LOOK_SAMPLE, 0)] if modality_of(self.data) else []
        )

    def targets(self, kind: Kind) -> Array:
        return np.asarray(kind.targets_of(self.data)[self.positions])

    @property
    def outputs(self) -> Array:
        given = [None] * len(self.data) if self.data.outputs is None else self.data.outputs
        return np.asarray(np.array(given, float)[self.positions])


def modality_of(data: Data) -> Modality | None:
    if data.records is not None:
        return "record"
    return "image" if data.images is not None else "text" if data.texts is not None else None


def read_part(data: Data, reads: Reads, progress: Progress = no_progress) -> ReadableData:
    def key_of(position: int) -> str | UnreadableError:
        if not modality_of(data):
            return _array_key(data, position)
        try:
            return content_key(within_limits(content_of(data, position), reads), reads)
        except UnreadableError as error:
            return error

    found: list[str | UnreadableError] = []
    for start in range(0, len(data), 256):
        progress("read", start, len(data))
        positions = range(start, min(start + 256, len(data)))
        found += map(key_of, positions) if data.images is None else in_threads(key_of, positions)
    keys = {position: key for position, key in enumerate(found) if isinstance(key, str)}
    unreadable = {position: str(error) for position, error in enumerate(found) if position not in keys}
    return ReadableData(data, np.array(list(keys), int), list(keys.values()), unreadable)


def read_reference(path: str, columns: Columns, reads: Reads) -> ReadableData:
    """Kept between cycles until its files change."""
    return _reference(path, columns, reads, fingerprint(Path(path), deep=True) if Path(path).exists() else "")


@lru_cache(maxsize=4)
def _reference(path: str, columns: Columns, reads: Reads, files: str) -> ReadableData:
    return read_part(read_data(Path(path), columns), reads)


def forget_references() -> None:
    _reference.cache_clear()


def content_of(data: Data, position: int) -> Content:
    if data.texts is not None:
        text = str(data.texts[position])
        return decode("text", text if data.questions is None else with_question(data.questions[position], text))
    if data.records is not None:
        return record(data.records[position])
    assert data.images is not None
    with _FETCHING:
        image = data.images[position]
        image = image() if callable(image) else image
        if isinstance(image, Image.Image):
            with suppress(OSError):  # decoding reports it
                image.load()
    if isinstance(image, np.ndarray):
        if image.dtype != np.uint8:
            raise InputError(f"The images of {data.name} are {image.dtype}. Give uint8 pixels from 0 to 255.")
        image = Image.fromarray(image[..., 0] if image.shape[2:] == (1,) else image)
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
