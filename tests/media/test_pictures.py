"""Pictures of odd depth, transparency or make: what is seen in them, and whose keys must stay."""

import io

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image, PngImagePlugin
from sklearn.datasets import load_sample_images

from labelsift.core.errors import UnreadableError, explain
from labelsift.media import MEDIA, joined
from tests.support.samples import encoded

IMAGES = MEDIA["image"]()
PHOTO = Image.fromarray(load_sample_images().images[0]).resize((96, 64))
GREY = np.asarray(PHOTO.convert("L"), float)
SHARES = (GREY - GREY.min()) / np.ptp(GREY)
WHITE = Image.new("RGB", PHOTO.size, "white")
TURNED = PHOTO.rotate(180)


def tiff(values, dtype, **options):
    tifffile.imwrite(file := io.BytesIO(), values.astype(dtype), **options)
    return file.getvalue()


def png16(values):
    _, file = cv2.imencode(".png", np.atleast_3d(values)[..., ::-1].astype(np.uint16))
    return file.tobytes()


def drawing(shade):
    ink = Image.fromarray((SHARES * 255).astype(np.uint8))
    return encoded(Image.merge("LA", [Image.new("L", PHOTO.size, shade), ink]))


def frames(format, first, *others, **options):
    return encoded(first, format, save_all=True, append_images=[one.copy() for one in others], **options)


def with_a_spot(values, value):
    values = values.copy()
    values[0, 0] = value
    return values


def as_first_released(file):
    """Written out again here, so that it cannot follow the product."""
    image = Image.open(io.BytesIO(file))
    if image.mode.startswith(("I", "F")):
        values = np.nan_to_num(np.asarray(image, dtype=np.float32))
        top = next((limit for limit in (1, 255, 65535) if values.max() <= limit), values.max())
        image = Image.fromarray((values.clip(0) * (255 / top)).round().astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")


KEPT = {
    "16 bits": png16(SHARES * 65535),
    "14 bits": png16(SHARES * 16383),
    "8 bits in 16": png16(SHARES * 250),
    "faint, and widened from 8 bits": png16((SHARES * 9).round() * 257),
    "blank in 16 bits": png16(30_000 + SHARES * 4),
    "16-bit colour": png16(np.asarray(PHOTO) * 250.0),
    "faint colour, and widened": png16(np.asarray(PHOTO) // 30 * 257.0),
    "a mask": png16(SHARES > 0.5),
    "32 bits": tiff(SHARES * 10**6, np.int32),
    "fractions": tiff(SHARES, np.float32),
    "faint fractions": tiff(0.5 + SHARES / 20, np.float32),
    "floats to 255": tiff(SHARES * 255, np.float32),
    "overshoot": tiff(SHARES * 0.9 - 0.01, np.float32),
    "no data": tiff(with_a_spot(SHARES * 255, -9999), np.float32),
    "not a number": tiff(with_a_spot(SHARES, np.nan), np.float32),
    "black on clear": drawing(0),
    "light grey on clear": drawing(230),
    "all clear": encoded(Image.new("RGBA", (9, 9))),
    "an animation that stands still": frames("GIF", PHOTO, PHOTO, WHITE),
    "a blank animation": frames("GIF", WHITE, Image.new("RGB", PHOTO.size)),
    "a JPEG with a second picture": frames("MPO", PHOTO, TURNED),
    "a TIFF with a preview": frames("TIFF", PHOTO, PHOTO.reduce(2)),
}


@pytest.mark.parametrize("name", KEPT)
def test_what_the_first_release_decoded_rightly_keeps_its_key(name):
    assert IMAGES.key(IMAGES.decode(KEPT[name])) == IMAGES.key(as_first_released(KEPT[name]))


HIDDEN = {
    "just over 8 bits": png16(SHARES * 260),
    "10 bits": png16(SHARES * 1023),
    "12 bits": tiff(SHARES * 4095, np.uint16),
    "a narrow band": tiff(1000 + SHARES * 500, np.uint16),
    "signed": tiff(SHARES * 3000 - 1000, np.int16),
    "just over one": tiff(SHARES * 1.01, np.float32),
    "tiny": tiff(SHARES / 1000, np.float32),
    "around zero": tiff(SHARES * 2 - 1, np.float32),
    "around zero, with no data": tiff(with_a_spot(SHARES * 2 - 1, -9999), np.float32),
    "decibels, with no data": tiff(with_a_spot(SHARES * 25 - 30, -3.4e38), np.float32),
    "heights, with no data": tiff(with_a_spot(3000 + SHARES * 400, -32768), np.int16),
    "kelvin, with a gap": tiff(with_a_spot(290 + SHARES * 9, np.nan), np.float32),
    "infinity": tiff(with_a_spot(SHARES, np.inf), np.float32),
    "10-bit colour PNG": png16(np.dstack([SHARES * 1023] * 3)),
    "10-bit colour TIFF": tiff(np.dstack([SHARES * 1023] * 3), np.uint16),
    "10-bit colour PPM": b"P6 96 64 65535\n" + np.dstack([SHARES * 1023] * 3).astype(">u2").tobytes(),
    "10-bit colour PNG with opacity": png16(np.dstack([SHARES * 0 + 65535, *[SHARES * 1023] * 3])),
    "10-bit colour and opacity": tiff(np.dstack([*[SHARES] * 3, SHARES * 0 + 1]) * 1023, np.uint16, extrasamples=[2]),
    "signed, in 8 bits": tiff((SHARES * 255).round() - 128, np.int8),
    "unsigned, in 32 bits": tiff(SHARES * 4e9, np.uint32),
    "zero for white": tiff((1 - SHARES) * 65535, np.uint16, photometric="miniswhite"),
    "fractions with zero for white": tiff(1 - SHARES, np.float32, photometric="miniswhite"),
    "white on clear": drawing(255),
}


@pytest.mark.parametrize("name", HIDDEN)
def test_a_picture_that_the_usual_scale_or_ground_would_hide_is_seen(name):
    assert abs(np.asarray(IMAGES.decode(HIDDEN[name]))[..., 0] - SHARES * 255).mean() < 1


@pytest.mark.parametrize(
    "file",
    [
        tiff(SHARES, np.float32, byteorder=">", compression="zlib"),
        tiff(SHARES * 3000, np.int16, byteorder=">", compression="zlib"),
        tiff(np.stack([SHARES * 65535] * 3), np.uint16, photometric="rgb", planarconfig="separate"),
        tiff(SHARES, np.float64),
    ],
    ids=["big-endian floats", "big-endian and signed", "planes of 16 bits", "64 bits"],
)
def test_a_tiff_that_would_be_scrambled_is_refused(file):
    with pytest.raises(UnreadableError, match=r"TIFF .* convert it to PNG"):
        IMAGES.decode(file)


@pytest.mark.parametrize("value", [1, 2.5, 300])
def test_a_mask_of_one_value_among_gaps_is_seen(value):
    seen = np.asarray(IMAGES.decode(tiff(np.where(SHARES > 0.5, value, np.nan), np.float32)))
    assert (seen[..., 0] == 255 * (SHARES > 0.5)).all()


def test_a_picture_without_any_data_is_black():
    assert not np.asarray(IMAGES.decode(tiff(SHARES * np.nan, np.float32))).any()


def test_later_pages_in_deep_colour_are_seen_too():
    pages = np.stack([np.dstack([one * 1023] * 3) for one in (SHARES, 1 - SHARES)])
    seen = np.asarray(IMAGES.decode(tiff(pages, np.uint16, photometric="rgb")))[..., 0]
    assert abs(seen - np.hstack([SHARES, 1 - SHARES]) * 255).mean() < 1


def test_deep_colour_keeps_its_channels():
    assert abs(np.asarray(IMAGES.decode(png16(np.asarray(PHOTO) * 4.0)), float) - np.asarray(PHOTO)).mean() < 6


@pytest.mark.parametrize("format", ["GIF", "PNG", "WEBP"])
def test_the_frames_of_an_animation_lie_side_by_side_without_those_that_are_blank(format):
    seen = IMAGES.decode(frames(format, WHITE, PHOTO, TURNED, lossless=True))
    assert abs(np.asarray(seen, float) - np.hstack([PHOTO, TURNED])).mean() < 6


def numbered(number):
    return Image.fromarray(np.uint8([[number % 251, 255], [0, 255]]))


@pytest.mark.parametrize(("format", "shown"), [("GIF", 9), ("TIFF", 16)])
def test_frames_come_from_the_whole_length_and_the_key_covers_them_all(format, shown):
    every = list(map(numbered, range(240)))
    seen = IMAGES.decode(frames(format, *every))
    assert np.asarray(seen)[::2, ::2, 0].ravel() == pytest.approx(np.linspace(0, 239, shown), abs=5)
    other = IMAGES.decode(frames(format, *every[:100], numbered(250), *every[101:]))
    assert other.tobytes() == seen.tobytes()
    assert IMAGES.key(other) != IMAGES.key(seen) == IMAGES.key(IMAGES.decode(frames(format, *every)))


def test_too_many_pages_or_frames_are_refused():
    for file in (frames("GIF", *[numbered(0), numbered(1)] * 1001), tiff(np.zeros((2001, 2, 2)), np.uint8)):
        with pytest.raises(UnreadableError, match=r"^it has more than 2,000 pages or frames"):
            IMAGES.decode(file)


def test_a_picture_that_takes_too_long_is_given_up(monkeypatch):
    file = encoded(Image.new("L", (1500, 1500), 90), "JPEG", progressive=True)
    last_scan = file[file.rindex(b"\xff\xda") : -2]
    assert IMAGES.decode(file[:-2] + last_scan * 101 + file[-2:]) == IMAGES.decode(file)
    monkeypatch.setattr("labelsift.decoders.capped.SECONDS", 0.2)
    with pytest.raises(UnreadableError, match=r"took more than 0\.2 s"):
        IMAGES.decode(file[:-2] + last_scan * 100_000 + file[-2:])


def test_the_pages_of_a_tiff_lie_side_by_side():
    seen = np.asarray(IMAGES.decode(frames("TIFF", PHOTO, TURNED)))
    assert np.array_equal(seen, np.hstack([PHOTO, TURNED]))
    assert max(IMAGES.decode(frames("TIFF", *[PHOTO.resize((600, 400))] * 3)).size) == 1024


@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_may_lack_its_end_mark_but_not_its_pixels(progressive):
    file = encoded(PHOTO, "JPEG", progressive=progressive)
    assert IMAGES.key(IMAGES.decode(file[:-2])) == IMAGES.key(IMAGES.decode(file))
    with pytest.raises(UnreadableError, match="damaged"):
        IMAGES.decode(file[:-100])


def test_notes_in_a_file_do_not_keep_it_from_being_read():
    (text := PngImagePlugin.PngInfo()).add_text("history", "step " * 500_000, zip=True)
    files = [encoded(PHOTO, format, exif=b"Exif\0\0not a header", lossless=True) for format in ("PNG", "WEBP")]
    assert {IMAGES.key(IMAGES.decode(file)) for file in (*files, encoded(PHOTO, pnginfo=text))} == {IMAGES.key(PHOTO)}


@pytest.mark.parametrize(
    ("file", "words"),
    [
        (b'<?xml version="1.0"?>\n<svg xmlns="http://www.w3.org/2000/svg"/>', "SVG.*convert it to PNG"),
        (b"\0\0\0\x18ftypheic\0\0\0\0mif1heic" + bytes(99), "HEIC.*convert it to JPEG"),
        (b"\0\0\0\x18ftypmif1\0\0\0\0mif1heic" + bytes(99), "HEIC"),
        (b"<!DOCTYPE html><html><svg/>", "web page"),
        (b"%PDF-1.7", "PDF"),
        (b"", "empty"),
        (b"anything else", "JPEG, PNG, WebP"),
    ],
)
def test_a_file_that_we_do_not_read_is_named(file, words):
    with pytest.raises(UnreadableError, match=words):
        IMAGES.decode(file)


def test_a_lack_of_memory_is_not_called_damage(monkeypatch):
    def run_out(*arguments):
        raise MemoryError

    file = encoded(PHOTO)
    monkeypatch.setattr(Image.Image, "convert", run_out)
    with pytest.raises(UnreadableError, match="not enough memory"):
        IMAGES.decode(file)
    assert "not enough memory" in explain(ImportError("libtorch_cpu.so: failed to map segment from shared object"))


def test_a_task_with_a_picture_among_its_inputs_is_handled_as_pictures_are():
    handling = joined([MEDIA["text"](), IMAGES]).handling
    assert (handling.large, handling.chunk) == (True, IMAGES.handling.chunk)


@pytest.mark.parametrize(
    ("format", "where", "turned"),
    [("JPEG", "exif", True), ("AVIF", "exif", True), ("WEBP", "exif", False), ("JPEG", "xmp", False)],
)
def test_a_picture_is_turned_only_where_chromium_turns_it(format, where, turned):
    (exif := Image.Exif())[0x0112] = 6
    note = exif.tobytes() if where == "exif" else b'<rdf:Description tiff:Orientation="6"/>'
    assert IMAGES.decode(encoded(PHOTO, format, **{where: note})).size == ((64, 96) if turned else (96, 64))


def test_boxes_are_drawn_on_the_first_frame_of_an_animation():
    frames = [Image.new("RGB", (40, 30), "white") for _ in range(3)]
    for n, frame in enumerate(frames):
        frame.paste(0, (10 * n, 5, 10 * n + 9, 20))
    frames[0].save(file := io.BytesIO(), "GIF", save_all=True, append_images=frames[1:])
    assert IMAGES.boxed(IMAGES.decode(file.getvalue())).tobytes() == frames[0].tobytes()
    assert IMAGES.boxed(frames[1]) is frames[1]
