"""Keep a fast encoder busy: each input is decoded once, and cut down at once to what its extractors read of it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from labelsift.compute.threads import THREADS_DO, cores
from labelsift.core import Content, Reads, UnreadableError
from labelsift.decoders.capped import Children, processes_fitting
from labelsift.decoders.shared_memory import SharedMemory
from labelsift.media.base import Medium, Shrink
from labelsift.media.corpus import ROOM, Corpus, Handling, Shrunk
from labelsift.media.joint import EachInput, joined
from labelsift.networks import Extractor

WORTH_PROCESSES = 500  # tasks; each process takes about half a second to start
SMALL_FILE = 2**20  # bytes
Wanted = Sequence[tuple[int | None, Extractor]]
"""Extractors, each with the place of the one input that it reads, or None if it reads whole tasks."""


@dataclass(frozen=True)
class Shrinking(Medium):
    """Decodes as `medium` does, and gives a `Shrunk` in place of the content."""

    medium: Medium
    reads: Reads
    shrinks: Mapping[str, Shrink]
    """By the identity of the extractor that reads the result."""
    children: Children | None = None
    leaves_small_files: bool = False
    """It gives them back as bytes, without a key, so that several can go to a process together."""

    @property
    def handling(self) -> Handling:
        return self.medium.handling

    def decode(self, raw: Any) -> Shrunk | bytes:
        if isinstance(raw, bytes):
            if self.leaves_small_files and len(raw) <= SMALL_FILE:
                return raw
            if done := self.in_a_process([raw])[0]:
                return done
        return shrunk((self.medium, self.reads, self.shrinks, raw))

    def in_a_process(self, files: Sequence[bytes]) -> list[Shrunk | None]:
        """None for a huge or damaged file, which should be tried again here, under its usual limits."""
        if not (self.children and files):
            return [None] * len(files)
        jobs = [(self.medium, self.reads, self.shrinks, file) for file in files]
        answers = self.children.call_each(f"{__name__}:shrunk", jobs)
        return [None if isinstance(one, UnreadableError) else one for one in answers]

    def nothing(self) -> Content:
        return self.medium.nothing()

    def key(self, content: Shrunk | bytes, reads: Reads = "whole") -> str:
        return "" if isinstance(content, bytes) else content.key


def shrunk(job: tuple[Medium, Reads, Mapping[str, Shrink], Any]) -> Shrunk:
    medium, reads, shrinks, raw = job
    content = medium.decode_for_feed(raw)
    made = {shrink: shrink(content) for shrink in set(shrinks.values())}  # two encoders may read the same
    return Shrunk(medium.key(content, reads), {identity: made[shrink] for identity, shrink in shrinks.items()})


@dataclass
class Feed:
    """Have `read_each` decode a chunk of tasks with `reading`, and hand it to `store`. `close` ends its processes."""

    medium: Medium
    reads: Reads | Sequence[Reads]
    """As `Medium.key` takes it."""
    wanted: Wanted
    corpus: Callable[[Sequence[str], Callable[[int], Content]], Corpus]
    tasks: int
    """About how many are to come."""
    reading: Medium = field(init=False)
    _children: Children | None = field(init=False, default=None)

    def __post_init__(self) -> None:
        self.reading = joined([self._shrinking(n) for n in range(len(self.medium.parts))])

    def close(self) -> None:
        if self._children:
            self._children.stop()

    @property
    def threads(self) -> int:
        """How many tasks should be decoded at a time, at least."""
        return self._children.most if self._children else 1

    def store(self, keys: Sequence[str], contents: Sequence[Content]) -> None:
        """Cache what the extractors make of a chunk."""
        corpus = self.corpus(keys, contents.__getitem__)
        corpus.at_hand = True
        for part, extractor in self.wanted:
            (corpus if part is None else corpus.part(part)).prepare(extractor, np.arange(len(keys)))

    def _shrinking(self, n: int) -> Medium:
        """The nth input's own medium, if any of its extractors needs the whole content."""
        medium, reads = self.medium.parts[n], self.reads if isinstance(self.reads, str) else self.reads[n]
        own = [one.parts[n] if isinstance(one, EachInput) else one for part, one in self.wanted if part in (None, n)]
        found = {one.identity: medium.shrink(one) for one in own if one}
        shrinks = {identity: shrink for identity, shrink in found.items() if shrink}
        if not shrinks or len(shrinks) < len(found):
            return medium
        if cores() > THREADS_DO and self.tasks >= WORTH_PROCESSES:
            self._children = self._children or Children(processes_fitting(ROOM, fewest=1), SharedMemory())
        return Shrinking(medium, reads, shrinks, self._children)
