"""Decode an image file to the pixels that are keyed and encoded.

The header of an ordinary picture bounds the work, so it is decoded here. Any other goes to a child process with a cap.
"""

import io
import re
import threading
import warnings
from contextlib import nullcontext, suppress
from typing import cast

import simplejpeg
from PIL import ExifTags, Image, ImageOps, JpegImagePlugin, PngImagePlugin, UnidentifiedImageError

from labelsift.core import Array, LabelsiftError, UnreadableError
from labelsift.decoders.capped import CHILDREN
from labelsift.media.image.frames import has_frames, of_all_frames
from labelsift.media.image.shades import LONGEST_SIDE, as_displayed, page_of, refuse_scrambled
from labelsift_connectors.orientation import orientation_of

MAX_PIXELS = 150_000_000
LARGE_PIXELS = 16_000_000  # decoding may take 16 bytes a pixel, so threads take turns at larger images
MEMORY = 4 * 2**30  # for the child; enough for `MAX_PIXELS`
MOST_SCANS, LARGE_FILE = 100, 32 * 2**20  # each scan of a JPEG passes over all its pixels; it usually has up to ten
_ONE_AT_A_TIME = threading.Lock()
# Formats that Pillow decodes by itself; EPS, for one, would start another program.
FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF", "ICO", "PPM", "JPEG2000")
_JPEG_START, _JPEG_SCAN, _JPEG_END = b"\xff\xd8", re.compile(b"\xff\xda"), b"\xff\xd9"
_ARITHMETIC = re.compile(b"\xff[\xc9-\xcf]")  # a rare coding, which Pillow reads only in small files
_OTHER_FILES = {
    rb"\A\Z": "empty",
    rb"\A....ftyp(he[iv][cxms]|m[is]f1)": "HEIC, which we do not read; convert it to JPEG",
    rb"\A(II\*\0|MM\0\*)": "a TIFF that is damaged, or has bands or numbers that we do not read; convert it to PNG",
    rb"\A%PDF": "a PDF; show it with a Pdf tag, or convert its pages to PNG",
    rb"<!doctype html|<html": "a web page; check that its address leads to the image itself and needs no sign-in",
    rb"<svg": "SVG, which we do not draw; convert it to PNG",
}
PngImagePlugin.MAX_TEXT_CHUNK = max(PngImagePlugin.MAX_TEXT_CHUNK, 32 * 2**20)  # editors keep their history there
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)  # our own limit applies
warnings.filterwarnings("ignore", "(Possibly )?corrupt EXIF", module="PIL")


def decode_image(raw: bytes | Image.Image, *, capped: bool = False) -> Image.Image:
    """Upright, in RGB, and no larger than `LONGEST_SIDE`. `capped` says that this process is the child."""
    try:
        return as_displayed(raw) if isinstance(raw, Image.Image) else _decode_file(raw, capped)
    except LabelsiftError:
        raise
    except Image.DecompressionBombError:
        raise UnreadableError(f"the image has more than {MAX_PIXELS:,} pixels") from None
    except MemoryError:
        raise UnreadableError("there is not enough memory to decode the image; shrink it, or add memory") from None
    except UnidentifiedImageError:
        raise UnreadableError(f"the file is {_sort_of(raw)}") from None
    except Exception as error:  # decoders raise many types on damaged files
        raise UnreadableError(f"the image is damaged ({error})") from None


def plain_jpeg(raw: bytes) -> Array | None:
    """The pixels of `decode_image`, if the file is a flawless JPEG that needs no turning or scaling.

    simplejpeg runs the same decoder as Pillow, but writes straight into an array, which saves a third of the time.
    """
    if raw.startswith(_JPEG_START):
        with suppress(Exception):  # `decode_image` will mend it, or say what is wrong
            header = JpegImagePlugin.JpegImageFile(file := io.BytesIO(raw))
            is_kept = max(header.size) <= LONGEST_SIDE > min(header.size) and header.mode in ("RGB", "L")
            is_usual = not _ARITHMETIC.search(raw, 0, file.tell()) and not _may_take_long(header, raw)
            if is_kept and is_usual and orientation_of(header) == 1:
                return cast(Array, simplejpeg.decode_jpeg(raw, strict=True))
    return None


def decode_in_child(raw: bytes) -> Image.Image:
    return decode_image(raw, capped=True)


def _decode_file(raw: bytes, capped: bool) -> Image.Image:
    try:
        return _decode(raw, capped)
    except OSError as error:
        if not raw.startswith(_JPEG_START) or "truncated" not in str(error):
            raise
        # It may lack only its end mark. Then further bytes before that mark change no pixel.
        if (image := _decode(raw + _JPEG_END, capped)) != _decode(raw + b"\x55" * 1024 + _JPEG_END, capped):
            raise
        return image


def _decode(raw: bytes, capped: bool) -> Image.Image:
    image = Image.open(io.BytesIO(raw), formats=FORMATS)
    if image.width * image.height > MAX_PIXELS:
        raise Image.DecompressionBombError
    refuse_scrambled(image)
    image.draft(None, (LONGEST_SIDE // 2, LONGEST_SIDE // 2))
    large = image.width * image.height > LARGE_PIXELS
    with _ONE_AT_A_TIME if large else nullcontext():
        if not capped and (large or _may_take_long(image, raw)):
            return cast(Image.Image, CHILDREN.call(f"{__name__}:decode_in_child", raw, MEMORY))
        orientation = orientation_of(image)
        image.load()
        try:
            image.getexif()[ExifTags.Base.Orientation] = orientation
            ImageOps.exif_transpose(image, in_place=True)
        except Exception as error:  # browsers pass over EXIF that they cannot read
            if isinstance(error, MemoryError):
                raise
        return of_all_frames(image, page_of(image, raw), raw, MAX_PIXELS)


def _may_take_long(image: Image.Image, raw: bytes) -> bool:
    if len(raw) > LARGE_FILE or image.format == "JPEG2000":
        return True
    return len(_JPEG_SCAN.findall(raw)) > MOST_SCANS if raw.startswith(_JPEG_START) else has_frames(image)


def _sort_of(raw: bytes | Image.Image) -> str:
    head = raw[:4096] if isinstance(raw, bytes) else b""
    known = (words for mark, words in _OTHER_FILES.items() if re.search(mark, head, re.IGNORECASE | re.DOTALL))
    return next(known, "not an image in a format that we read, such as JPEG, PNG, WebP, GIF, BMP, TIFF or AVIF")
