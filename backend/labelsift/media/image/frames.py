"""One picture for a file that has several: an animation, or the pages of a TIFF."""

import math
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from PIL import ExifTags, Image
from PIL.TiffImagePlugin import TiffImageFile

from labelsift.checks.images import FLAT_RANGE
from labelsift.media.image.shades import as_displayed, shade_range

PAGES, FRAMES = 16, 200
_ANIMATED = ("GIF", "PNG", "WEBP", "AVIF")
_PREVIEW_OR_MASK = 0b101


def of_all_frames(file: Image.Image, first: Image.Image, most_pixels: int) -> Image.Image:
    """An animation gives its first frame that is not blank, and pages are laid side by side."""
    if isinstance(file, TiffImageFile):
        area = file.width * file.height
        later = (as_displayed(file) for _ in _later_frames(file, most_pixels) if _is_page(file, area))
        pages = [first]
        with suppress(OSError, ValueError):  # a damaged page costs only the rest
            pages.extend(islice(later, PAGES - 1))
        return side_by_side(pages) if pages[1:] else first
    if file.format in _ANIMATED and getattr(file, "is_animated", False) and shade_range(first) <= FLAT_RANGE:
        frames = (as_displayed(file) for _ in _later_frames(file, most_pixels))
        return next((frame for frame in frames if shade_range(frame) > FLAT_RANGE), first)
    return first


def _later_frames(file: Image.Image, pixels: int) -> Iterator[int]:
    """Move `file` to each in turn, until so many pixels have passed."""
    with suppress(EOFError, OSError, ValueError, TypeError, SyntaxError):  # its end, or a frame that is damaged
        for number in range(1, FRAMES):
            file.seek(number)
            if (pixels := pixels - file.width * file.height) < 0:
                return
            yield number


def _is_page(file: TiffImageFile, first_area: int) -> bool:
    """Previews and the levels of a pyramid are not always marked, but they are much smaller."""
    marks = file.tag_v2.get(ExifTags.Base.NewSubfileType, 0)
    return not marks & _PREVIEW_OR_MASK and 3 * file.width * file.height > first_area


def side_by_side(pages: list[Image.Image]) -> Image.Image:
    """No larger than a page may be."""
    (width, height), across = pages[0].size, math.ceil(math.sqrt(len(pages)))
    sheet = Image.new("RGB", (width * across, height * math.ceil(len(pages) / across)), "white")
    for number, page in enumerate(pages):
        sheet.paste(page.resize((width, height)), (number % across * width, number // across * height))
    return as_displayed(sheet)
