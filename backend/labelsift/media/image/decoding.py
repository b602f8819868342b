"""Decode an image as the annotator's browser shows it."""

import io
import threading
import warnings
from contextlib import nullcontext

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from labelsift.core import UnreadableError

MAX_PIXELS = 150_000_000
LARGE_PIXELS = 16_000_000  # decoding may take 16 bytes a pixel, so threads take turns at larger images
_ONE_AT_A_TIME = threading.Lock()
LONGEST_SIDE = 1024
# Formats that Pillow decodes by itself; EPS, for one, would start another program.
FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF", "ICO", "PPM", "JPEG2000")
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)  # our own limit applies


def decode_image(raw: bytes | Image.Image) -> Image.Image:
    """Upright, in RGB, and no larger than `LONGEST_SIDE`."""
    try:
        if isinstance(raw, Image.Image):
            return _as_displayed(raw)
        image = Image.open(io.BytesIO(raw), formats=FORMATS)
        if image.width * image.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        image.draft(None, (LONGEST_SIDE // 2, LONGEST_SIDE // 2))
        with _ONE_AT_A_TIME if image.width * image.height > LARGE_PIXELS else nullcontext():
            ImageOps.exif_transpose(image, in_place=True)
            return _as_displayed(image)
    except Image.DecompressionBombError:
        raise UnreadableError(f"the image has more than {MAX_PIXELS:,} pixels") from None
    except UnidentifiedImageError:
        raise UnreadableError("the file is not an image in a format that we read") from None
    except Exception as error:  # decoders raise many types on damaged files
        raise UnreadableError(f"the image is damaged ({error})") from None


def _as_displayed(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        values = np.nan_to_num(np.asarray(image, dtype=np.float32))
        top = next((limit for limit in (1, 255, 65535) if values.max() <= limit), values.max())
        image = Image.fromarray((values.clip(0) * (255 / top)).round().astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    image = image.convert("RGB")
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    return image
