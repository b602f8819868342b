"""From boxes in pixels to fractions of the upright picture, when a file may have measured on another size or turn."""

import io
import math
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from PIL import Image

from labelsift_connectors.errors import InputError
from labelsift_connectors.files.addresses import READERS, LazyFile
from labelsift_connectors.files.listings import File
from labelsift_connectors.labels import Box, box_around
from labelsift_connectors.orientation import orientation_of

SLACK = 1.02  # by how much boxes may overreach a frame that they still fit


class Frame(NamedTuple):
    """What pixels are counted on."""

    width: float
    height: float
    orientation: int = 1
    """As in EXIF: how it is turned to be upright. From 5 to 8, its sides change places."""

    @property
    def turned(self) -> "Frame":
        """The same picture, upright."""
        return Frame(self.height, self.width) if self.orientation > 4 else Frame(self.width, self.height)

    def upright(self, box: Box) -> Box:
        points = [(box.left / self.width, box.top / self.height), (box.right / self.width, box.bottom / self.height)]
        if self.orientation > 4:
            points = [(y, x) for x, y in points]
        across, down = self.orientation in (2, 3, 6, 7), self.orientation in (3, 4, 7, 8)
        return box_around([(1 - x if across else x, 1 - y if down else y) for x, y in points], box.name)

    def holds(self, boxes: Sequence[Box]) -> bool:
        return all(box.right <= SLACK * self.width and box.bottom <= SLACK * self.height for box in boxes)


def header_of(picture: File) -> Frame | None:
    """The picture as it is stored, without decoding it. None if it cannot be read."""
    try:
        image = Image.open(io.BytesIO(picture()))
    except InputError:
        raise
    except Exception:  # decoding will name the cause
        return None
    return Frame(*image.size, orientation_of(image))


def headers_of(pictures: Mapping[int, File]) -> dict[int, Frame | None]:
    with ThreadPoolExecutor(READERS if all(isinstance(one, LazyFile) for one in pictures.values()) else 1) as threads:
        return dict(zip(pictures, threads.map(header_of, pictures.values()), strict=True))


class Drawn(NamedTuple):
    """A picture's boxes in pixels, with the size that a file states for it."""

    boxes: Sequence[Box]
    stated: Frame
    stored: Frame

    @property
    def lay(self) -> bool:
        """The stated size is that of a photo which EXIF has yet to turn on its side."""
        is_wide = (frame.width - frame.height for frame in (self.stated, self.stored))
        return self.stored.orientation > 4 and math.prod(is_wide) > 0

    @property
    def swapped(self) -> Frame:
        return Frame(self.stated.height, self.stated.width)

    @property
    def is_swapped(self) -> bool:
        """The picture's sides are stated the wrong way round, and no EXIF explains that."""
        return not self.lay and self.swapped == self.stored.turned != self.stated


def frames_of(pictures: Sequence[Drawn]) -> list[tuple[Frame | None, str]]:
    """What each picture's pixels are counted on, if that can be told, and a word for how it differs from the usual.

    One tool wrote the whole file. So if the boxes of any picture fit its sides only one way round, that settles it
    for all the pictures like it.
    """
    drawn_upright = any(one.lay and one.swapped.holds(one.boxes) > one.stated.holds(one.boxes) for one in pictures)
    drawn_as_stored = not drawn_upright and any(one.lay for one in pictures)
    turned_since = any(
        one.is_swapped and one.stated.holds(one.boxes) > one.swapped.holds(one.boxes) for one in pictures
    )

    def frame_of(one: Drawn) -> tuple[Frame | None, str]:
        if drawn_as_stored and (one.lay or one.stored.orientation in (2, 3, 4)):  # those leave the sides as they are
            return one.stated._replace(orientation=one.stored.orientation), "turned"
        if one.is_swapped and turned_since:
            return None, "misfit"
        if one.lay or one.is_swapped:
            return one.swapped, "swapped"
        return one.stated, "" if one.stated == one.stored.turned else "resized"

    return list(map(frame_of, pictures))
