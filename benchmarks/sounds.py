"""Accuracy of the default sound encoder with few labels: on noises, on speech, and at other sample rates.

Each of five folds is the test set once, and labels are replayed from the other four. The speech is synthetic: it needs
espeak-ng on PATH, and no voice is in two folds. Name sets as arguments to run only those.
"""

import io
import subprocess
import sys
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np

import labelsift
from benchmarks.common import data_file, print_table
from labelsift.core import Array

FOLDS, BATCH, BUDGET = 5, 20, 100
RATES = (8000, 11_025, 16_000, 22_050, 44_100, 48_000, 96_000)
WORDS = ("yes", "no", "up", "down", "left", "right", "on", "off", "stop", "go")
ACCENTS = ("en-us", "en-gb", "en-gb-scotland", "en-029", "en-gb-x-rp", "en-gb-x-gbclan", "en-us-nyc")
VOICES = (
    *("m1", "m2", "m3", "m4", "m5", "m6", "m7", "f1", "f2", "f3"),
    *("f4", "f5", "klatt", "klatt2", "klatt3", "croak", "whisper", "Andy", "Annie", "grandma"),
)


class Clip(NamedTuple):
    file: bytes
    label: str
    fold: int


def samples_of(file: bytes, rate: int) -> Array:
    resampler = av.AudioResampler("flt", "mono", rate)
    with av.open(io.BytesIO(file), "r") as opened:
        frames = [done for frame in (*opened.decode(audio=0), None) for done in resampler.resample(frame)]
    return np.concatenate([frame.to_ndarray()[0] for frame in frames])


def as_wav(samples: Array, rate: int) -> bytes:
    frame = av.AudioFrame.from_ndarray(samples.clip(-1, 1).astype(np.float32)[None], "flt", "mono")
    frame.sample_rate = rate
    with av.open(out := io.BytesIO(), "w", "wav") as file:
        stream = file.add_stream("pcm_s16le", rate, layout="mono")
        file.mux([*stream.encode(frame), *stream.encode(None)])
    return out.getvalue()


def esc10() -> list[Clip]:
    with zipfile.ZipFile(data_file("esc10/esc10.zip")) as archive:
        paths = [Path(name) for name in sorted(archive.namelist()) if name.endswith(".ogg")]
        return [Clip(archive.read(path.as_posix()), path.parent.name, int(path.name[0]) - 1) for path in paths]


def words() -> list[Clip]:
    """Each word twice in each voice, with a random accent, speed, pitch and pause, under noise 10 to 30 dB below it."""
    random, clips, rate = np.random.default_rng(0), [], 22_050
    for (number, voice), word, _ in product(enumerate(VOICES), WORDS, range(2)):
        how = f"-v {random.choice(ACCENTS)}+{voice} -s {random.integers(110, 220)} -p {random.integers(20, 80)}"
        spoken = subprocess.run(["espeak-ng", "--stdout", *how.split(), word], capture_output=True, check=True).stdout
        samples = np.trim_zeros(samples_of(spoken, rate))
        noise = samples.std() * 10 ** (-random.uniform(10, 30) / 20)
        samples = np.pad(samples, random.integers(rate // 2, size=2))
        clips.append(Clip(as_wav(samples + random.normal(0, noise, len(samples)), rate), word, number % FOLDS))
    return clips


def at_any_rate(clips: Callable[[], list[Clip]]) -> list[Clip]:
    """Each clip at one of `RATES`, drawn at random."""
    drawn = zip(found := clips(), np.random.default_rng(0).choice(RATES, len(found)).tolist(), strict=True)
    return [clip._replace(file=as_wav(samples_of(clip.file, rate), rate)) for clip, rate in drawn]


SETS: dict[str, Callable[[], list[Clip]]] = {
    "esc10": esc10,
    "esc10-mixed": partial(at_any_rate, esc10),
    "words": words,
    "words-mixed": partial(at_any_rate, words),
}


def as_data(clips: list[Clip]) -> labelsift.Data:
    files, labels, _ = zip(*clips, strict=True)
    return labelsift.Data(inputs=files, media=["audio"], labels=labels)


def rows() -> Iterator[list[object]]:
    for name in sys.argv[1:] or SETS:
        clips, ours, random = SETS[name](), [], []
        for fold in range(FOLDS):
            train, test = (as_data([clip for clip in clips if (clip.fold == fold) == held]) for held in (False, True))
            result = labelsift.simulate(train, test, batch=BATCH, budget=BUDGET, seeds=3)
            ours.append(next(iter(result.curves.values())))
            random.append(result.baseline[-1])
        last = [curve[-1] for curve in ours]
        early = np.mean(ours, 0)[result.labels.index(2 * BATCH)]
        span = f"{min(last):.0%} to {max(last):.0%}"
        yield [name, f"{early:.1%}", f"{np.mean(last):.1%}", span, f"{np.mean(random):.1%}"]


if __name__ == "__main__":
    print_table(["Accuracy", f"{2 * BATCH} labels", f"{BUDGET} labels", "By fold", f"{BUDGET} at random"], rows())
