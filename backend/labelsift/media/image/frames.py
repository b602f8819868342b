"""One picture for a file that has several: an animation, or the pages of a TIFF."""

import hashlib
import math
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from PIL import ExifTags, Image
from PIL.TiffImagePlugin import TiffImageFile

from labelsift.checks.images import FLAT_RANGE
from labelsift.core import UnreadableError
from labelsift.decoders.contents import spread
from labelsift.media.image.shades import as_displayed, page_of, shade_range

PAGES, FRAMES = 16, 9  # that are shown
MAX_FRAMES, MAX_ALL_PIXELS = 2000, 10**9
UNSHOWN: Any = ("labelsift", "unshown")
"""In the `info` of a sheet that leaves frames out: a hash of them all, for its key. No file can set such a name."""
_GRID: Any = ("labelsift", "grid")  # in the `info` of a sheet: how many pages it has across and down
_WITH_FRAMES = ("TIFF", "GIF", "PNG", "WEBP", "AVIF")
_PREVIEW_OR_MASK = 0b101
_DAMAGE = (EOFError, OSError, ValueError, TypeError, SyntaxError)  # a damaged frame costs only the rest


def has_frames(file: Image.Image) -> bool:
    return file.format in _WITH_FRAMES and getattr(file, "is_animated", False)


def of_all_frames(file: Image.Image, first: Image.Image, raw: bytes, most_pixels: int) -> Image.Image:
    """Pages or frames from the whole length of the file, side by side. `most_pixels` is the limit for one."""
    if not has_frames(file):
        return first
    if isinstance(file, TiffImageFile):
        shown, count = _pages(file, first, raw, most_pixels)
    else:
        shown, count = _frames(file, first, most_pixels)
    sheet = side_by_side(shown) if shown[1:] else shown[0]
    if count > len(shown):
        sheet.info[UNSHOWN] = hashlib.sha256(raw).digest()
    return sheet


def _pages(file: TiffImageFile, first: Image.Image, raw: bytes, most_pixels: int) -> tuple[list[Image.Image], int]:
    """Some pages, and how many there are. Only those are decoded."""
    area, pages = file.width * file.height, [first]
    numbers = [0, *(number for number in _later_frames(file, most_pixels) if _is_page(file, area))]
    with suppress(*_DAMAGE):
        for place in spread(len(numbers), PAGES)[1:]:
            file.seek(numbers[place])
            pages.append(page_of(file, raw))
    return pages, len(numbers)


def _frames(file: Image.Image, first: Image.Image, most_pixels: int) -> tuple[list[Image.Image], int]:
    """As `_pages`, without frames that are blank or repeat the last. Each frame is drawn over those before it."""
    kept = [first] if shade_range(first) > FLAT_RANGE else []
    last, count, step = first, len(kept), 1
    with suppress(*_DAMAGE):
        for number in _later_frames(file, most_pixels):
            if number * file.width * file.height > MAX_ALL_PIXELS:
                raise UnreadableError(f"its frames have over {MAX_ALL_PIXELS:,} pixels in all; make it a video")
            if (frame := as_displayed(file)).tobytes() != last.tobytes() and shade_range(frame) > FLAT_RANGE:
                kept += [frame] * (count % step == 0)
                last, count = frame, count + 1
            if len(kept) > 4 * FRAMES:  # how many will count is not known ahead, so thin them out on the way
                kept, step = kept[::2], 2 * step
    kept += [last] * (not kept or kept[-1] is not last)
    return [kept[place] for place in spread(len(kept), FRAMES)], count


def _later_frames(file: Image.Image, most_pixels: int) -> Iterator[int]:
    """Move `file` to each in turn."""
    with suppress(*_DAMAGE):
        for number in range(1, MAX_FRAMES + 1):
            file.seek(number)
            if file.width * file.height > most_pixels:
                raise Image.DecompressionBombError
            yield number
        raise UnreadableError(f"it has more than {MAX_FRAMES:,} pages or frames; split it into several tasks")


def _is_page(file: TiffImageFile, first_area: int) -> bool:
    """Previews and the levels of a pyramid are not always marked, but they are much smaller."""
    marks = file.tag_v2.get(ExifTags.Base.NewSubfileType, 0)
    return not marks & _PREVIEW_OR_MASK and 3 * file.width * file.height > first_area


def side_by_side(pages: list[Image.Image]) -> Image.Image:
    """No larger than a page may be."""
    (width, height), across = pages[0].size, math.ceil(math.sqrt(len(pages)))
    sheet = Image.new("RGB", (width * across, height * (down := math.ceil(len(pages) / across))), "white")
    for number, page in enumerate(pages):
        sheet.paste(page.resize((width, height)), (number % across * width, number // across * height))
    (sheet := as_displayed(sheet)).info[_GRID] = across, down
    return sheet


def first_frame(picture: Image.Image) -> Image.Image:
    """Of a sheet; any other picture stays as it is. Boxes are drawn on one frame, so they do not fit the whole."""
    if not (grid := picture.info.get(_GRID)):
        return picture
    (frame := picture.crop((0, 0, picture.width // grid[0], picture.height // grid[1]))).info = {}
    return frame
