"""Decode a few frames from the whole length of a video, and excerpts of its sound."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import groupby, takewhile
from typing import Any

import av
from PIL import Image

from labelsift.core.digests import key_of
from labelsift.decoders.containers import MAX_PIXELS, Survey, frames_in, opened, packets, survey
from labelsift.decoders.contents import BLANK, Video, shade_span, spread
from labelsift.decoders.sound import sound_in
from labelsift_connectors.errors import UnreadableError

FRAMES, EXCERPTS = 8, 4
SIDE = 320
SEARCHED = 200  # frames, before a video is taken for blank
CHEAP = 10**8  # pixels. Up to here it costs little to decode every frame


def decode(raw: bytes) -> Video:
    with opened(raw) as file:
        found = survey(_picture_of(file))
    if not (frames := list(_frames(raw, found, FRAMES))):
        raise UnreadableError("the file is damaged, or its frames are larger than 8K: none can be decoded")
    if shade_span(frames) <= BLANK:
        shown = (frame for frame in _frames(raw, found, SEARCHED) if shade_span([frames[0], frame]) > BLANK)
        frames[len(frames) // 2] = next(shown, frames[len(frames) // 2])
    sound = sound_in(raw, EXCERPTS)
    return Video(key_of(f"{found.digest} {sound and sound.key}".encode()), frames, sound)


def _picture_of(file: Any) -> Any:
    """The cover of an album is not one."""
    moving = (one for one in file.streams.video if not one.disposition & av.stream.Disposition.attached_pic)
    if (stream := next(moving, None)) is None:
        raise UnreadableError("the file has no picture; show it with an Audio tag")
    if codec := stream.codec_context:
        if codec.width * codec.height > MAX_PIXELS:
            raise UnreadableError(f"its frames of {codec.width} × {codec.height} are larger than 8K; shrink it")
        codec.thread_count = 1  # the stack of each thread counts against the cap on memory
    return stream


def _frames(raw: bytes, found: Survey, count: int) -> Iterator[Image.Image]:
    """Decoding can start only at a key frame, so each wanted frame costs all those since the last one."""
    with opened(raw) as file:
        stream = _picture_of(file)
        starts, wanted = found.key_frames or [0], spread(found.count, count)

        def start_of(place: int) -> int:
            return starts[max(bisect_right(starts, place) - 1, 0)]

        if found.count * stream.codec_context.width * stream.codec_context.height > CHEAP:
            near = found.count / count / 2
            wanted = [start_of(place) if place - start_of(place) < near else place for place in wanted]
        runs = {start: {max(place, start) for place in own} for start, own in groupby(wanted, start_of)}
        numbered = (pair for pair in enumerate(packets(stream)) if pair[0] >= starts[0])
        for start, run in groupby(numbered, lambda pair: start_of(pair[0])):
            if start in runs:
                yield from _picked(stream, run, start, runs[start])


def _picked(stream: Any, run: Iterator[tuple[int, Any]], start: int, places: set[int]) -> Iterator[Image.Image]:
    """Where the decoder gives fewer frames than it got packets, the last one stands in."""
    end, left = max(places), None
    needed = (packet for _, packet in takewhile(lambda pair: pair[0] <= end, run))
    for place, frame in enumerate(frames_in(stream, needed), start):
        left = frame if place < end and place not in places else None
        if place in places:
            yield _upright(frame)
    if left is not None:
        yield _upright(left)


def _upright(frame: Any) -> Image.Image:
    scale = min(SIDE / max(frame.width, frame.height), 1)
    width, height = (max(round(side * scale), 1) for side in (frame.width, frame.height))
    picture: Image.Image = frame.to_image(width=width, height=height, interpolation="AREA")
    return picture.rotate(frame.rotation, expand=True)
