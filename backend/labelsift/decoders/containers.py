"""Open audio and video files with FFmpeg, so that it reads those bytes and nothing else."""

import hashlib
import io
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import av

from labelsift_connectors.errors import UnreadableError

MAX_HOURS = 2
MAX_PIXELS = 8192 * 4352  # 8K
# Only formats that hold their own data. A playlist would name other files or addresses, and no protocol is allowed.
FORMATS = "aac,ac3,aiff,amr,asf,au,avi,caf,eac3,flac,flv,gif,matroska,mov,mp3,mpeg,mpegts,nistsphere,ogg,w64,wav,wv"
_CLOSED = {"format_whitelist": FORMATS, "protocol_whitelist": "none"}


@dataclass(frozen=True)
class Survey:
    """What the packets of a stream show without being decoded. A file's header may claim anything."""

    digest: str
    count: int
    key_frames: list[int]


def opened(raw: bytes) -> Any:
    try:
        limits = {"max_pixels": str(MAX_PIXELS)}
        return av.open(io.BytesIO(raw), "r", container_options=_CLOSED, options=limits, metadata_errors="replace")
    except (av.FFmpegError, OSError, ValueError):
        raise UnreadableError(
            "the file is damaged, or not in a format that we read, such as WAV, MP3, FLAC, Ogg, MP4 or WebM"
        ) from None


def packets(stream: Any) -> Iterator[Any]:
    """Up to its end, or to where the file breaks off, as a player would."""
    with suppress(av.InvalidDataError, av.EOFError, av.error.OSError):
        yield from (packet for packet in stream.container.demux(stream) if packet.size)


def survey(stream: Any) -> Survey:
    """Also refuses a stream that is too long, which is quick here and slow while decoding."""
    if stream.codec_context is None:
        raise UnreadableError("the file is encrypted, or in a codec that we do not read; convert it")
    digest, key_frames, count, ticks, tick = hashlib.sha256(), [], 0, 0, float(stream.time_base)
    for count, packet in enumerate(packets(stream), 1):
        if not count - 1 and packet.has_sidedata("encryption_info"):
            raise UnreadableError("the file is encrypted; give a copy that is not")
        digest.update(packet)
        require_short((ticks := ticks + (packet.duration or 0)) * tick)
        if packet.is_keyframe:
            key_frames.append(count - 1)
    return Survey(f"{digest.hexdigest()} {stream.codec_context.name}", count, key_frames)


def require_short(seconds: float) -> None:
    if seconds > MAX_HOURS * 3600 + 1:
        raise UnreadableError(f"it is longer than {MAX_HOURS} hours; split it into several tasks")


def frames_in(stream: Any, some: Iterable[Any]) -> Iterator[Any]:
    """Decode those packets. Like a player it passes over a few that are damaged, but not over a quarter of them."""
    codec, count, failed = stream.codec_context, 0, 0
    for packet in some:
        count += 1
        try:
            yield from codec.decode(packet)
        except av.FFmpegError as error:
            if isinstance(error, MemoryError):
                raise
            failed += 1
    if failed > max(count / 4, 1):
        raise UnreadableError("the file is damaged: much of it cannot be decoded")
    with suppress(av.FFmpegError):
        yield from codec.decode(None)
    codec.flush_buffers()
