"""Sounds, videos and PDFs, made in memory."""

import hashlib
import io
import struct
from fractions import Fraction

import av
import numpy as np

CODECS = {"wav": "pcm_s16le", "flac": "flac", "mp3": "libmp3lame", "ogg": "libopus", "ipod": "aac", "mp4": "aac"}


def tone(pitch, seconds=1.0, rate=16_000):
    """A note with overtones that swells and fades twice a second. It is the same sound at any rate."""
    time = np.arange(round(seconds * rate)) / rate
    note = sum(np.sin(2 * np.pi * pitch * n * time) / n for n in (1, 2, 3))
    return (0.3 * note * np.sin(2 * np.pi * time) ** 2).astype(np.float32)


def _add_sound(file, codec, samples, rate):
    """Returns what writes it, since all streams must be added first."""
    samples = np.atleast_2d(samples).astype(np.float32)
    layout = {1: "mono", 2: "stereo", 6: "5.1"}[len(samples)]
    stream = file.add_stream(codec, rate, layout=layout)

    def write():
        if samples.size:
            frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples.T).reshape(1, -1), "flt", layout)
            frame.sample_rate, frame.pts = rate, 0
            file.mux(stream.encode(frame))
        file.mux(stream.encode(None))

    return write


def audio(samples, rate=16_000, format="wav", codec=None, **tags):
    """`samples` are one channel, or channels × samples."""
    with av.open(out := io.BytesIO(), "w", format) as file:
        file.metadata.update(tags)
        write = _add_sound(file, codec or CODECS[format], samples, rate)
        file.start_encoding()
        write()
    return out.getvalue()


def moving_square(colour, count=12, side=48):
    frames = np.full((count, side, side, 3), 128, np.uint8)
    for number, frame in enumerate(frames):
        left = number * (side - 16) // count
        frame[16:32, left : left + 16] = colour
    return frames


def video(frames, sound=None, format="mp4", codec="libx264", fps=10, options=None, **tags):
    with av.open(out := io.BytesIO(), "w", format) as file:
        file.metadata.update(tags)
        stream = file.add_stream(codec, Fraction(fps), options=options or {})
        stream.height, stream.width = frames[0].shape[:2]
        write = None if sound is None else _add_sound(file, "aac", sound, 16_000)
        for pixels in frames:
            file.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        file.mux(stream.encode(None))
        if write:
            write()
    return out.getvalue()


def pdf(*texts, size=(200, 260), catalogue="", trailer=""):
    """A page for each text, which is blank if that is empty."""
    kids = " ".join(f"{4 + 2 * n} 0 R" for n in range(len(texts)))
    objects = [
        f"<</Type/Catalog/Pages 2 0 R{catalogue}>>",
        f"<</Type/Pages/Count {len(texts)}/Kids[{kids}]/MediaBox[0 0 {size[0]} {size[1]}]>>",
        "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>",
    ]
    for n, text in enumerate(texts):
        ink = f"BT /F 9 Tf 10 200 Td ({text}) Tj ET" if text else ""
        objects.append(f"<</Type/Page/Parent 2 0 R/Resources 3 0 R/Contents {5 + 2 * n} 0 R>>")
        objects.append(f"<</Length {len(ink)}>>\nstream\n{ink}\nendstream")
    parts = ["%PDF-1.4\n", *(f"{n} 0 obj\n{one}\nendobj\n" for n, one in enumerate(objects, 1))]
    *starts, end = np.cumsum([len(part) for part in parts])
    table = f"xref\n0 {len(parts)}\n0000000000 65535 f \n" + "".join(f"{start:010} 00000 n \n" for start in starts)
    close = f"trailer\n<</Size {len(parts)}/Root 1 0 R{trailer}>>\nstartxref\n{end}\n%%EOF\n"
    return ("".join(parts) + table + close).encode()


def locked_pdf():
    """The empty password does not open it."""
    marks = hashlib.sha256(b"locked").hexdigest()
    return pdf("secret", trailer=f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{marks}>/U<{marks}>>>/ID[<00><00>]")


def wav_header(rate, size):
    """Of one channel of 16 bits, which claims `size` bytes."""
    form = struct.pack("<IHHIIHH", 16, 1, 1, rate, 2 * rate, 2, 16)
    return b"RIFF" + struct.pack("<I", size + 36) + b"WAVEfmt " + form + b"data" + struct.pack("<I", size)
