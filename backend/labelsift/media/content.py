"""Decode a task's content as the annotator sees it, and name it by a hash."""

import hashlib
import io
import threading
import unicodedata
import warnings
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from labelsift.core.errors import UnreadableError
from labelsift.core.types import Content, Modality, Reads

MAX_PIXELS = 150_000_000
LARGE_PIXELS = 16_000_000  # decoding may take 16 bytes a pixel, so threads take turns at larger pictures
_ONE_AT_A_TIME = threading.Lock()
MAX_LETTERS = 300_000
LONGEST_SIDE = 1024
# Formats that Pillow decodes by itself; EPS, for one, would start another program.
FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF", "ICO", "PPM", "JPEG2000")
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)  # our own limit applies


def decode(modality: Modality, raw: bytes | str | Image.Image) -> Content:
    """An upright RGB picture no larger than `LONGEST_SIDE`, or a string."""
    if isinstance(raw, str):
        return raw.encode("utf-8", "replace").decode()  # JSON can carry lone surrogates; tokenizers cannot
    if modality == "text" and isinstance(raw, bytes):
        return raw.decode("utf-16" if raw[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", "replace")
    try:
        if isinstance(raw, Image.Image):
            return _as_displayed(raw)
        picture = Image.open(io.BytesIO(raw), formats=FORMATS)
        if picture.width * picture.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        picture.draft(None, (LONGEST_SIDE // 2, LONGEST_SIDE // 2))
        with _ONE_AT_A_TIME if picture.width * picture.height > LARGE_PIXELS else nullcontext():
            ImageOps.exif_transpose(picture, in_place=True)
            return _as_displayed(picture)
    except Image.DecompressionBombError:
        raise UnreadableError(f"the image has more than {MAX_PIXELS:,} pixels") from None
    except UnidentifiedImageError:
        raise UnreadableError("the file is not an image in a format that we read") from None
    except Exception as error:  # decoders raise many types on damaged files
        raise UnreadableError(f"the image is damaged ({error})") from None


def _as_displayed(picture: Image.Image) -> Image.Image:
    if picture.mode.startswith(("I", "F")):
        values = np.nan_to_num(np.asarray(picture, dtype=np.float32))
        top = next((limit for limit in (1, 255, 65535) if values.max() <= limit), values.max())
        picture = Image.fromarray((values.clip(0) * (255 / top)).round().astype(np.uint8))
    if picture.has_transparency_data:
        picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA"))
    picture = picture.convert("RGB")
    picture.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    return picture


def within_limits(content: Content, reads: Reads) -> Content:
    """Spans are found in the whole text, so one that is too long is refused rather than cut."""
    if reads != "whole" and isinstance(content, str) and len(content) > MAX_LETTERS:
        raise UnreadableError(f"its text has more than {MAX_LETTERS:,} characters; split it into several tasks")
    return content


def content_key(content: Content, reads: Reads = "whole") -> str:
    """Equal for the same pixels in any file format, and for the same words with any spacing unless offsets matter."""
    if isinstance(content, str):
        data = (" ".join(unicodedata.normalize("NFC", content).split()) if reads == "whole" else content).encode()
    else:
        data = f"{content.size}".encode() + content.tobytes()
    return hashlib.sha256(data).hexdigest()[:32]


@dataclass(frozen=True)
class ImageProfile:
    """What a set's pictures are typically like, from which working sizes are chosen; all zero for text."""

    width: int = 0
    height: int = 0
    grey: bool = False

    @classmethod
    def of(cls, contents: Sequence[Content]) -> "ImageProfile":
        if not (pictures := [content for content in contents if not isinstance(content, str)]):
            return cls()
        width, height = np.median([picture.size for picture in pictures], axis=0)
        coloured = [np.ptp(np.asarray(picture.resize((16, 16))), axis=2).max() > 8 for picture in pictures]
        return cls(int(width), int(height), bool(np.mean(coloured) < 0.5))

    def __repr__(self) -> str:
        """A stored format: it is part of the name under which a user's network caches its outputs."""
        return f"Look(width={self.width}, height={self.height}, grey={self.grey})"

    @property
    def side(self) -> int:
        return min(self.width, self.height)
