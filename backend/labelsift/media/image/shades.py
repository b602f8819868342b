"""Bring pixels of any depth or transparency to 8-bit RGB, as a browser does unless that would hide the picture."""

import numpy as np
from PIL import ExifTags, Image, ImageOps
from PIL.TiffImagePlugin import TiffImageFile

from labelsift.checks.images import FLAT_RANGE
from labelsift.core import Array, UnreadableError

LONGEST_SIDE = 1024
FAINT = 1 / 16  # of the full scale: what 12 bits take of 16
APART = 2  # a value that stands for no data is further from the others than this many times their range
_PNG_DEPTH = slice(24, 25)
_SIGNED, _ZERO_IS_WHITE = (2,), 0  # as TIFF's tags say it


def as_displayed(image: Image.Image) -> Image.Image:
    """A new image in RGB, no larger than `LONGEST_SIDE`."""
    image = _in_shades(image)
    image = _on_a_ground(image.convert("RGBA")) if image.has_transparency_data else image.convert("RGB")
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    return image


def shade_range(image: Image.Image) -> float:
    """Of the whole RGB image, since one small mark makes it more than blank."""
    return float(np.ptp(image.getextrema(), axis=1).max())


def page_of(file: Image.Image, raw: bytes) -> Image.Image:
    """As `as_displayed`, for the page that an open file is at."""
    refuse_scrambled(file)
    return as_displayed(_with_all_bits(file, raw))


def refuse_scrambled(file: Image.Image) -> None:
    if _is_scrambled(file):
        raise UnreadableError("the TIFF has its 16 or 32 bits in an order that we do not read; convert it to PNG")


def _is_scrambled(image: Image.Image) -> bool:
    """Whether it is one of the deep TIFFs whose bytes Pillow would take in a wrong order, without an error."""
    if not isinstance(image, TiffImageFile):
        return False
    tags = image.tag_v2
    if image.info.get("compression") != "raw":
        return tags.prefix == b"MM" and image.mode in ("I", "F")
    is_planar = tags.get(ExifTags.Base.PlanarConfiguration) == 2 and len(image.getbands()) > 1
    return is_planar and 16 in tags.get(ExifTags.Base.BitsPerSample, ())


def _with_all_bits(image: Image.Image, raw: bytes) -> Image.Image:
    """Of 16-bit colour Pillow keeps the high bytes. Where those show next to nothing, OpenCV reads the page again."""
    if image.mode not in ("RGB", "RGBA") or not _may_be_deep(image, raw):
        return image
    if np.ptp(image.getextrema()[:3]) > 256 * FAINT:
        return image
    import cv2

    how, page = cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH, image.tell()
    _, pages = cv2.imdecodemulti(np.frombuffer(raw, np.uint8), how, range=(page, page + 1))
    if not pages or pages[0].dtype != np.uint16 or pages[0].shape[1::-1] != image.size:
        return image
    if _scale(values := pages[0].astype(np.float32), whole=True) == (0, 65535):
        return image
    picture = _eight_bits(values[..., ::-1], whole=True)  # from its order, BGR
    if image.mode == "RGBA":  # its opacity may have as few bits as its colours
        most = int((opacity := np.asarray(image.getchannel("A"))).max())
        picture.putalpha(Image.fromarray(opacity * (255 // most if 0 < most <= 256 * FAINT else 1)))
    return picture


def _may_be_deep(image: Image.Image, raw: bytes) -> bool:
    if isinstance(image, TiffImageFile):
        return 16 in image.tag_v2.get(ExifTags.Base.BitsPerSample, ())
    return raw[_PNG_DEPTH] == b"\x10" if image.format == "PNG" else image.format in ("PPM", "JPEG2000")


def _in_shades(image: Image.Image) -> Image.Image:
    """Numbers as 8-bit grey. Pillow does not always heed what a TIFF says of their sign, or that zero is white."""
    tags = image.tag_v2 if isinstance(image, TiffImageFile) else {}
    is_signed = tags.get(ExifTags.Base.SampleFormat) == _SIGNED
    if image.mode == "L" and is_signed:
        return _eight_bits(np.asarray(image).view(np.int8).astype(np.float32), whole=True)
    if not image.mode.startswith(("I", "F")):
        return image
    numbers = np.asarray(image).view(np.uint32) if tags and image.mode == "I" and not is_signed else image
    grey = _eight_bits(np.array(numbers, dtype=np.float32), whole=image.mode != "F")
    return ImageOps.invert(grey) if tags.get(ExifTags.Base.PhotometricInterpretation) == _ZERO_IS_WHITE else grey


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
