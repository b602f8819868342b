"""Which way up annotators see a picture. Boxes lie on their objects only if we turn it as their browser does."""

from PIL import ExifTags, Image


def orientation_of(image: Image.Image) -> int:
    """From 1 to 8, as in EXIF, for a file that has been opened and not yet decoded.

    Pillow would also heed XMP, and the EXIF of a WebP file. Chromium passes over both, and over EXIF that is damaged.
    """
    exif = Image.Exif()
    try:
        exif.load(b"" if image.format == "WEBP" else image.info.get("exif", b""))
        found = exif.get(ExifTags.Base.Orientation, 1)
    except Exception:
        return 1
    return int(found) if found in range(1, 9) else 1
