"""What decoders give back. Each is a small sample of a file, with a key that covers all of it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

RATE = 16_000
SILENT = 5e-4  # of full scale, or 66 dB below it: a few times what dither adds
BLANK = 16  # of 255 shades; compression or a scanner can make this much of one colour


@dataclass(frozen=True, eq=False)
class Sound:
    key: str
    samples: NDArray[np.float16]
    """One channel at `RATE`, scaled to peak at one: the whole of a short sound, or excerpts of a long one."""
    level: float
    """The widest swing anywhere in the recording, where full scale is one."""


@dataclass(frozen=True, eq=False)
class Video:
    key: str
    frames: list[Image.Image]
    sound: Sound | None


@dataclass(frozen=True, eq=False)
class Document:
    key: str
    pages: list[Image.Image]
    text: str
    """Empty for a scan."""


def spread(count: int, most: int) -> list[int]:
    """Up to `most` positions below `count`, evenly spaced from the first to the last."""
    return [int(place) for place in np.linspace(0, count - 1, min(count, most)).round()]


def shade_span(pictures: list[Image.Image]) -> int:
    """How far the lightest and darkest shades of these RGB pictures lie apart, in the channel where that is most."""
    extremes = np.array([picture.getextrema() for picture in pictures])
    return int(np.ptp(extremes, axis=(0, 2)).max())


def is_blank(picture: Image.Image) -> bool:
    return shade_span([picture]) <= BLANK
