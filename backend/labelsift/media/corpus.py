"""The readable tasks of one run, by row, with whatever is derived from their content."""

import os
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from itertools import compress, tee
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, TypeVar, cast

import numpy as np

from labelsift.compute.cluster import cluster
from labelsift.compute.threads import ahead, in_threads
from labelsift.compute.vectors import at_most, blocks, single
from labelsift.core import Array, Content, Progress, UnreadableError, digest, no_progress
from labelsift.decoders.capped import processes_fitting
from labelsift.media.blocks import Blocks
from labelsift.networks import Encoder, Extractor, for_screen
from labelsift.networks.cache_names import arrays_of
from labelsift.networks.encoders import OnceCut
from labelsift.networks.remote import extract_all
from labelsift.outputs import Need
from labelsift.store.doubted_arrays import DoubtedCache

BLOCK, MAPPED = 20_000, 128 * 2**20
QUICK, MOST_GROWTH = 0.15, 32  # a chunk that takes fewer seconds is followed by a larger one, up to so many times
SLOW = 2  # after a chunk that takes more seconds, they are as small as at first
ROOM = 2**30  # bytes of the machine's memory for each of the feed's processes, which takes up to a third of that
T = TypeVar("T")


def large_growth() -> int:
    """Large contents get one chunk's room for every four cores and 4 GB, up to what the shared memory holds."""
    return min(max(processes_fitting(ROOM, fewest=1) // 4, 1), 4)


class Shrunk(NamedTuple):
    """Stands for a content between the feed's decoding and its encoding."""

    key: str
    forms: dict[str, Any]
    """What each extractor reads in place of the content, by its identity."""


@dataclass(frozen=True)
class Handling:
    """What a corpus must know of its medium."""

    offers: frozenset[Need]
    """What selectors and checks can have from the content alone."""
    check_features: Extractor | None = None
    chunk: int = 512
    """How many tasks are read and encoded at a time."""
    large: bool = False
    """Contents are slow to decode and take much memory."""

    @property
    def chunk_size(self) -> int:
        """A few chunks are held for each of a cluster's workers, so large contents come in smaller ones."""
        pairs = (executor.size + 1) // 2 if self.large and (executor := cluster()) else 1
        return max(self.chunk // pairs, 1)

    def chunks(self, items: Sequence[T], together: int = 1, growth: int = MOST_GROWTH) -> Iterator[Sequence[T]]:
        """Chunks grow while they are done quickly, since each costs a write and stalls a GPU."""
        start, asked = 0, list[float]()
        step = least = together * self.chunk_size
        growth = min(growth, large_growth()) if self.large else growth
        most = least if cluster() else growth * least
        while start < len(items):
            yield items[start : (start := start + step)]
            asked.append(time.monotonic())
            if asked[3:]:  # the first three may be asked for at once
                seconds = asked[-1] - asked[-2]
                step = min(2 * step, most) if seconds < QUICK else least if seconds > SLOW else step


@dataclass
class Corpus:
    """Arrays are computed when first asked for, and kept on disk by content key."""

    handling: Handling
    keys: Sequence[str]
    load: Callable[[int], Content]
    encoder: Encoder
    cache: Path
    device: str = "auto"
    progress: Progress = no_progress
    given: Array | None = None
    """Embeddings that stand in for the encoder's."""
    outputs: Array | None = None
    """For each row, the number that a program under test gave, or NaN."""
    names: Sequence[str] = ()
    """What users call each input, such as its field or column."""
    at_hand: bool = False
    """The contents are decoded already, so threads would only slow `load`."""
    _held: dict[tuple[str, str], tuple[Array, Array]] = field(default_factory=dict, repr=False)
    _last: dict[object, tuple[object, Any]] = field(default_factory=dict, init=False, repr=False)
    tabular: ClassVar[bool] = False
    """Its encoder gives the `cells` of named fields."""

    @property
    def offers(self) -> frozenset[Need]:
        return self.handling.offers or frozenset(() if self.given is None else ("embeddings", "layers"))

    @property
    def steady(self) -> bool:
        """A task's embedding depends only on its content and the encoder, so what rests on it may be cached."""
        return self.given is None and not self.tabular

    @property
    def inputs(self) -> dict[str, "Corpus"]:
        """If a task has several inputs: the corpus of each, under the words that a flag's reason has for it."""
        return {}

    def part(self, n: int) -> "Corpus":
        """The corpus of each task's nth input, with the same rows."""
        return [self][n]

    def keys_of(self, rows: Array) -> list[str]:
        return list(map(self.keys.__getitem__, rows.tolist()))

    def embeddings(self, rows: Array, encoder: Extractor | None = None) -> Array:
        return single(self.encoded(rows, encoder or self.encoder) if self.given is None else self.given[rows])

    def words(self, texts: Sequence[str], encoder: Extractor | None = None) -> Array | None:
        """A vector for each phrase, in the space of the `embeddings`. None if the encoder knows no words."""
        phrases = getattr(encoder or self.encoder, "phrases", None) if self.given is None else None
        if phrases is None or not texts:
            return None
        own = Corpus(Handling(frozenset()), list(map(digest, texts)), texts.__getitem__, self.encoder, self.cache)
        return single(own.read(phrases, "embeddings", np.arange(len(texts))))

    def blocks(self, encoder: Extractor) -> Blocks | None:
        """None unless the `embeddings` join those of several inputs, or of an input's two parts."""
        return None

    @property
    def screen_encoder(self) -> Encoder:
        return for_screen(self.encoder)

    def encoded(self, rows: Array, encoder: Extractor) -> Array:
        return self.column(encoder, "embeddings", rows)

    def holds(self, extractor: Extractor) -> Array:
        """For each row, whether its arrays are cached."""
        return arrays_of(self.cache, extractor).holds(self.keys)

    def centre(self, rows: Array, encoder: Extractor) -> Array:
        """The mean embedding, from a sample of a large set."""
        return np.asarray(self.embeddings(rows[at_most(len(rows), 20_000, 0)], encoder).mean(0))

    def as_before(self, asker: object, key: object, work: Callable[[], T]) -> T:
        """The result of `work`, not done again while the asker's `key` stays the same: a replay fits many heads."""
        if (last := self._last.get(asker)) is None or last[0] != key:
            last = self._last[asker] = key, work()
        return cast(T, last[1])

    def layers(self, extractor: Extractor, rows: Array) -> list[Array]:
        """The extractor's `layer/…` arrays, earliest first."""
        self.prepare(extractor, rows[:1])
        names = arrays_of(self.cache, extractor).names()
        return [single(self.read(extractor, name, rows)) for name in names if name.startswith("layer/")]

    def prepare(self, extractor: Extractor, rows: Array) -> None:
        """Compute what the cache lacks. Each chunk is stored while the next is encoded, so interrupted work resumes."""
        cache = arrays_of(self.cache, extractor)
        row_of = dict(zip(self.keys_of(rows), rows.tolist(), strict=True))
        try:
            if isinstance(cache, DoubtedCache):
                self._review(cache, cast(OnceCut, extractor), row_of)
            keys = list(compress(row_of, ~cache.holds(list(row_of))))
            for _ in ahead(lambda chunk: cache.put(*chunk), self._extracted(extractor, keys, row_of)):
                pass
        except UnreadableError:  # `load` notes each content that is lost, so let it meet them all in this one pass
            in_threads(self._try, rows[~cache.holds(self.keys_of(rows))].tolist())
            raise

    def _extracted(
        self, extractor: Extractor, keys: list[str], row_of: dict[str, int]
    ) -> Iterator[tuple[Sequence[str], dict[str, Array]]]:
        """The keys and the arrays of each chunk."""
        (parts, coming), identity, done = tee(self.handling.chunks(keys)), extractor.identity, 0
        with closing(ahead(lambda part: self._contents([row_of[key] for key in part], identity), coming)) as chunks:
            for arrays in extract_all(extractor, chunks) if keys else ():
                yield (part := next(parts)), arrays
                self.progress("encode", done := done + len(part), len(keys))

    def _review(self, cache: DoubtedCache, extractor: OnceCut, row_of: dict[str, int]) -> None:
        """Trust what release 0.1.0 cached of contents that it read whole."""
        for rows in blocks(np.fromiter(row_of.values(), int)[cache.doubted(list(row_of))], self.handling.chunk_size):
            outgrown = np.array(extractor.outgrown(self._contents(rows.tolist(), extractor.identity)))
            cache.trust(self.keys_of(rows[~outgrown]))

    def _try(self, row: int) -> None:
        with suppress(UnreadableError):
            self.load(row)

    def _contents(self, rows: list[int], reader: str) -> list[Content]:
        """As the extractor with that identity takes them."""
        loaded = in_threads(self.load, rows) if self.handling.large and not self.at_hand else map(self.load, rows)
        return [one.forms[reader] if isinstance(one, Shrunk) else one for one in loaded]

    def column(self, extractor: Extractor, name: str, rows: Array) -> Array:
        """One of the extractor's arrays for `rows`."""
        slot = (extractor.identity, name)
        if slot not in self._held:
            sample = self.read(extractor, name, rows[:1] if len(rows) else np.zeros(1, int))
            shape = (len(self.keys), *sample.shape[1:])
            self._held[slot] = self._room(shape, sample), np.zeros(len(self.keys), bool)
        values, known = self._held[slot]
        wanted = rows[~known[rows]]
        if (before := np.count_nonzero(known)) <= BLOCK < before + len(wanted):
            # Tasks are encoded in random order, so any large share of them touches nearly every block of the cache.
            known |= arrays_of(self.cache, extractor).fill(name, self.keys, values)
            wanted = rows[~known[rows]]
        for part in blocks(wanted, BLOCK):
            values[part], known[part] = self.read(extractor, name, part), True
        return np.asarray(values[rows])

    def _room(self, shape: tuple[int, ...], sample: Array) -> Array:
        """A large column is mapped from a nameless file, so the system may page it out."""
        if shape[0] * sample.nbytes < MAPPED:
            return np.zeros(shape, sample.dtype)
        with tempfile.TemporaryFile(dir=self.cache) as file:
            if hasattr(os, "posix_fallocate"):  # a full disk is an error here; later it would be a crash
                os.posix_fallocate(file.fileno(), 0, shape[0] * sample.nbytes)
            return np.memmap(file, sample.dtype, "w+", shape=shape)

    def read(self, extractor: Extractor, name: str, rows: Array) -> Array:
        """As `column`, without keeping it in memory."""
        cache, keys = arrays_of(self.cache, extractor), self.keys_of(rows)
        for damaged in (False, True):  # a row that is still not there after `prepare` is lost in a damaged index
            try:
                return cache.get(name, keys)
            except KeyError:
                if damaged and name not in cache.names() and name not in extractor([self.load(0)]):
                    raise  # the caller asked for an array that this extractor never gives
                if damaged:
                    cache.delete()
                self.prepare(extractor, rows if len(rows) else np.zeros(1, int))
        return cache.get(name, keys)


def distinct(keys: Sequence[str], rows: Array) -> Array:
    """The first of `rows` for each content."""
    first: dict[str, int] = {}
    for row in rows.tolist():
        first.setdefault(keys[row], row)
    return np.fromiter(first.values(), int, len(first))
