"""From boxes in pixels to fractions of the upright picture, when a file may have measured on another size or turn."""

import io
from collections.abc import Sequence
from typing import NamedTuple

from PIL import Image

from labelsift_connectors.errors import InputError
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


def frame_of(boxes: Sequence[Box], stated: Frame | None, stored: Frame) -> Frame:
    """The `stated` size, unless its sides are swapped and the boxes fit only the upright picture.

    Annotation tools show pictures upright. So boxes are turned with the picture only if the stated size shows that
    they were drawn on it while it lay on its side.
    """
    if stated is None:
        return stored.turned
    lay = stored.orientation > 4 and (stated.width - stated.height) * (stored.width - stored.height) > 0
    frame = stated._replace(orientation=stored.orientation) if lay else stated
    is_swapped = stored.turned[:2] == (stated.height, stated.width)
    return stored.turned if is_swapped and not frame.holds(boxes) and stored.turned.holds(boxes) else frame
