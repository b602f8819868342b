"""Decode a sound of any format, rate and number of channels to one channel at one rate."""

import hashlib
from collections.abc import Callable, Iterator
from itertools import chain, groupby
from typing import Any

import av
import numpy as np
from numpy.typing import NDArray

from labelsift.core.digests import key_of
from labelsift.decoders.containers import frames_in, opened, packets, require_short, survey
from labelsift.decoders.contents import RATE, Sound
from labelsift_connectors.errors import UnreadableError

EXCERPTS, EXCERPT = 8, 5 * RATE
BLOCK = 2**15  # samples that are worked on at a time
FAINT = 0.05  # an excerpt this much fainter than the loudest part near it has missed what there is to hear
LOUDEST = 5e4  # some files of floats use the scale of 16 bits


def decode(raw: bytes) -> Sound:
    if (sound := sound_in(raw, EXCERPTS)) is None:
        raise UnreadableError("the file has no sound track, or an empty one")
    return sound


def sound_in(raw: bytes, excerpts: int) -> Sound | None:
    """Of the first track. A lossless one is keyed by its samples, and any other by its packets.

    What a lossy codec decodes to can differ between versions of FFmpeg, and a key may not.
    """
    with opened(raw) as file:
        if not file.streams.audio or not (found := survey(file.streams.audio[0])).count:
            return None
    exact, level = hashlib.sha256(), 0.0
    with opened(raw) as file:
        stream = file.streams.audio[0]
        codec = stream.codec_context
        lossless = codec.codec.lossless and not codec.codec.lossy

        def measure(block: NDArray[np.float32]) -> None:
            nonlocal level
            level = max(level, float(np.ptp(block, axis=1).max()) / 2)
            if lossless:
                exact.update(block.T.tobytes())

        parts, length = [], 0
        for part in _resampled(frames_in(stream, packets(stream)), measure):
            require_short((length := length + len(part)) / RATE)
            parts.append(part.astype(np.float16))
        if not length:
            raise UnreadableError("the file is damaged: none of its sound can be decoded")
        whole = f"{exact.hexdigest() if lossless else found.digest} {codec.sample_rate} {codec.channels}"
    samples = _excerpts(np.concatenate(parts), excerpts).astype(np.float32)
    samples /= max(float(abs(samples).max()), 1e-6)
    return Sound(key_of(whole.encode()), samples.astype(np.float16), level)


def _resampled(frames: Iterator[Any], watch: Callable[[NDArray[np.float32]], None]) -> Iterator[NDArray[np.float32]]:
    """`watch` sees each block before that, as channels × samples. Files that were joined may change rate midway."""
    for (rate, *_), run in groupby(frames, lambda frame: (frame.sample_rate, frame.format.name, frame.layout.name)):
        floats, mono = av.AudioResampler("flt", frame_size=BLOCK), av.AudioResampler("flt", "mono", RATE)
        for frame in chain.from_iterable(map(floats.resample, chain(run, [None]))):
            block = np.ascontiguousarray(frame.to_ndarray().reshape(frame.samples, -1).T, np.float32)
            if (broken := ~(abs(block) <= LOUDEST)).any():
                if broken.mean() > 0.01:
                    raise UnreadableError("the file is damaged: many of its samples are not numbers, or out of range")
                block = np.where(broken, 0, block)
            watch(block)
            mixed = av.AudioFrame.from_ndarray(_mixed(block)[None], "flt", "mono")
            mixed.sample_rate = rate
            yield from (done.to_ndarray()[0] for done in mono.resample(mixed))
        yield from (done.to_ndarray()[0] for done in mono.resample(None))


def _mixed(block: NDArray[np.float32]) -> NDArray[np.float32]:
    """The mean of the channels, unless they cancel each other."""
    mean, swings = block.mean(0), np.ptp(block, axis=1)
    return np.asarray(mean if np.ptp(mean) >= 0.1 * swings.mean() else block[swings.argmax()])


def _excerpts(samples: NDArray[np.float16], count: int) -> NDArray[np.float16]:
    """Evenly spaced from start to end. One that falls into a lull moves to the loudest part of its stretch."""
    if len(samples) <= count * EXCERPT:
        return samples
    chosen = []
    for number, stretch in enumerate(np.array_split(samples, count)):
        last, loudness = len(stretch) - EXCERPT, abs(stretch.astype(np.float32))
        start = last * number // (count - 1)
        if loudness[start : start + EXCERPT].max() < FAINT * loudness.max():
            start = min(max(int(loudness.argmax()) - EXCERPT // 2, 0), last)
        chosen.append(stretch[start : start + EXCERPT])
    return np.concatenate(chosen)
