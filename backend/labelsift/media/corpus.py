"""The readable tasks of one run, by row, with whatever is derived from their content."""

import os
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress
from pathlib import Path

import numpy as np

from labelsift.compute.executors import cluster
from labelsift.compute.fuzzy import Partition
from labelsift.compute.threads import ahead, in_threads
from labelsift.compute.vectors import at_most, single
from labelsift.core.errors import InputError
from labelsift.core.types import Array, Content, Modality, Progress, no_progress
from labelsift.media.content import ImageProfile
from labelsift.media.image.check_features import ImageFeatures
from labelsift.media.text.check_features import TextFeatures
from labelsift.networks.extractor import Encoder, Extractor
from labelsift.networks.remote import extract_all
from labelsift.store.arrays import ArrayCache

BLOCK, MAPPED = 20_000, 128 * 2**20
CHUNK = {"image": 128, "text": 512, "record": 4096}


def chunk_size(modality: Modality) -> int:
    """We hold a few chunks for each of a cluster's workers. Pictures are large, so more workers get fewer at a time."""
    pairs = (executor.size + 1) // 2 if modality == "image" and (executor := cluster()) else 1
    return max(CHUNK[modality] // pairs, 1)


@dataclass
class Corpus:
    """Arrays are computed when first asked for, and kept on disk by content key."""

    modality: Modality | None
    """None where there is no content, only arrays."""
    keys: Sequence[str]
    load: Callable[[int], Content]
    encoder: Encoder
    cache: Path
    look: ImageProfile = field(default_factory=ImageProfile)
    device: str = "auto"
    progress: Progress = no_progress
    given: Array | None = None
    """Embeddings that stand in for the encoder's."""
    outputs: Array | None = None
    """For each row, the number that a program under test gave, or NaN."""
    _held: dict[tuple[str, str], tuple[Array, Array]] = field(default_factory=dict, repr=False)

    def keys_of(self, rows: Array) -> list[str]:
        return list(map(self.keys.__getitem__, rows.tolist()))

    def embeddings(self, rows: Array, encoder: Extractor | None = None) -> Array:
        if self.given is not None:
            return single(self.given[rows])
        if self.modality == "record":
            return self._partition.encode(self.read(self.encoder, "cells", rows), scalars=False)
        return single(self.column(encoder or self.encoder, "embeddings", rows))

    def centre(self, rows: Array, encoder: Extractor) -> Array:
        """The mean embedding, from a sample of a large set."""
        return np.asarray(self.embeddings(rows[at_most(len(rows), 20_000, 0)], encoder).mean(0))

    @property
    def surface(self) -> Extractor | None:
        if self.modality == "image":
            return ImageFeatures(self.look)
        return TextFeatures() if self.modality == "text" else None

    @cached_property
    def _partition(self) -> Partition:
        return Partition.fit(self.read(self.encoder, "cells", at_most(len(self.keys), 20_000, 0)), sets=5)

    def layers(self, extractor: Extractor, rows: Array) -> list[Array]:
        """The extractor's `layer/…` arrays, earliest first."""
        self.prepare(extractor, rows[:1])
        names = ArrayCache(self.cache, extractor.identity).names()
        return [single(self.read(extractor, name, rows)) for name in names if name.startswith("layer/")]

    def prepare(self, extractor: Extractor, rows: Array) -> None:
        """Compute what the cache lacks. Each chunk is stored as it is done, so interrupted work resumes."""
        if self.modality is None:
            raise InputError("These settings need images, texts or embeddings, and the data has only other arrays.")
        cache = ArrayCache(self.cache, extractor.identity)
        row_of = dict(zip(self.keys_of(rows), rows.tolist(), strict=True))
        keys = list(compress(row_of, ~cache.holds(list(row_of))))
        step = chunk_size(self.modality)
        parts = [keys[start : start + step] for start in range(0, len(keys), step)]
        chunks = ahead(self._contents, ([row_of[key] for key in part] for part in parts))
        for done, (part, arrays) in enumerate(zip(parts, extract_all(extractor, chunks), strict=True) if parts else ()):
            cache.put(part, arrays)
            self.progress("encode", done * step + len(part), len(keys))

    def _contents(self, rows: list[int]) -> list[Content]:
        return in_threads(self.load, rows) if self.modality == "image" else list(map(self.load, rows))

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
            known |= ArrayCache(self.cache, extractor.identity).fill(name, self.keys, values)
            wanted = rows[~known[rows]]
        for part in (wanted[at : at + BLOCK] for at in range(0, len(wanted), BLOCK)):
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
        cache, keys = ArrayCache(self.cache, extractor.identity), self.keys_of(rows)
        for damaged in (False, True):  # a row that is still not there after `prepare` is lost in a damaged index
            try:
                return cache.get(name, keys)
            except KeyError:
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
