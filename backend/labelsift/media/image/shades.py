"""Bring pixels of any depth or transparency to 8-bit RGB, as a browser does unless that would hide the picture."""

import numpy as np
from PIL import ExifTags, Image
from PIL.TiffImagePlugin import TiffImageFile

from labelsift.checks.images import FLAT_RANGE
from labelsift.core import Array

LONGEST_SIDE = 1024
FAINT = 1 / 16  # of the full scale: what 12 bits take of 16
APART = 2  # a value that stands for no data is further from the others than this many times their range
_PNG_DEPTH = slice(24, 25)


def as_displayed(image: Image.Image) -> Image.Image:
    """A new image in RGB, no larger than `LONGEST_SIDE`."""
    if image.mode.startswith(("I", "F")):
        image = _eight_bits(np.array(image, dtype=np.float32), whole=image.mode != "F")
    image = _on_a_ground(image.convert("RGBA")) if image.has_transparency_data else image.convert("RGB")
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    return image


def shade_range(image: Image.Image) -> float:
    """Of the whole RGB image, since one small mark makes it more than blank."""
    return float(np.ptp(image.getextrema(), axis=1).max())


def is_scrambled(image: Image.Image) -> bool:
    """Whether it is one of the deep TIFFs whose bytes Pillow would take in a wrong order, without an error."""
    if not isinstance(image, TiffImageFile):
        return False
    tags = image.tag_v2
    if image.info.get("compression") != "raw":
        return tags.prefix == b"MM" and image.mode in ("I", "F")
    is_planar = tags.get(ExifTags.Base.PlanarConfiguration) == 2 and len(image.getbands()) > 1
    return is_planar and 16 in tags.get(ExifTags.Base.BitsPerSample, ())


def with_all_bits(image: Image.Image, raw: bytes) -> Image.Image:
    """Of 16-bit colour Pillow keeps the high bytes. Where those show next to nothing, OpenCV reads the file again."""
    tags = image.tag_v2 if isinstance(image, TiffImageFile) else {}
    deep = raw[_PNG_DEPTH] == b"\x10" if image.format == "PNG" else 16 in tags.get(ExifTags.Base.BitsPerSample, ())
    if image.mode != "RGB" or not deep or np.ptp(image.getextrema()) > 256 * FAINT:
        return image
    import cv2

    pixels = cv2.imdecode(np.frombuffer(raw, np.uint8), cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)
    if pixels is None or _scale(values := pixels.astype(np.float32), whole=True) == (0, 65535):
        return image
    return _eight_bits(values[..., ::-1], whole=True)  # from its order, BGR


def _eight_bits(values: Array, *, whole: bool) -> Image.Image:
    """It works in place, since large images take much memory."""
    missing = _without_data(values)
    values[missing] = 0
    known = values[~missing] if missing.any() else values
    black, span = _scale(known if known.size and np.ptp(known) else values, whole=whole)  # a mask has one value
    values[missing] = black
    values -= black
    values.clip(0, out=values)
    values *= 255 / span
    return Image.fromarray(values.round(out=values).astype(np.uint8))


def _without_data(values: Array) -> Array:
    """Marks what is not a number, and one value such as -9999 that lies far below all the others."""
    missing = ~np.isfinite(values)
    low = float(values.min(where=~missing, initial=0))
    others = ~missing & (values > low)
    next_low, high = float(values.min(where=others, initial=np.inf)), float(values.max(where=others, initial=-np.inf))
    return np.asarray(missing | (values == low) if low < 0 < high - next_low < (next_low - low) / APART else missing)


def _scale(values: Array, *, whole: bool) -> tuple[float, float]:
    """The value of black, and how far above it white lies: by the usual full scale, or else by the real range."""
    low, high = values.min(), values.max()
    full = next((limit for limit in (1, 255, 65535) if high <= limit), high)
    # A little overshoot below zero, or one value there that stands for no data, is black.
    if low < 0 < high and (-low < high * FAINT or values.max(where=values < 0, initial=low) == low):
        low = 0
    flat = high - low <= (FLAT_RANGE if whole else 0)
    faint = FLAT_RANGE / 255 if full == 1 else full * FAINT  # fractions have a known scale; other values may not
    if flat or (low >= 0 and (high - low > faint or _had_eight_bits(values, full))):
        return 0, full
    return low, max(high - low, 255) if whole else high - low


def _had_eight_bits(values: Array, full: float) -> bool:
    """Then it is as faint as it was before it was widened."""
    shades = values.clip(0) * (255 / full)
    return bool(shades.max() > 0.5 and np.abs(shades - shades.round()).max() < 1e-3)


def _on_a_ground(image: Image.Image) -> Image.Image:
    """On white, unless only black shows it."""

    def on(colour: str) -> Image.Image:
        return Image.alpha_composite(Image.new("RGBA", image.size, colour), image).convert("RGB")

    light = on("white")
    return dark if shade_range(light) <= FLAT_RANGE < shade_range(dark := on("black")) else light
