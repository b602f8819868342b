"""The readable tasks of one run, by row, with whatever is derived from their content."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from labelsift.models.extractor import Extractor
from labelsift.store.arrays import ArrayCache
from labelsift.types import Array, Content, Modality, Progress, no_progress

CHUNK = {"image": 64, "text": 512}


@dataclass
class Corpus:
    """Arrays are computed when first asked for, and kept on disk by content key."""

    modality: Modality
    keys: Sequence[str]
    load: Callable[[int], Content]
    encoder: Extractor
    cache: Path
    side: int = 0
    device: str = "auto"
    progress: Progress = no_progress
    _held: dict[tuple[str, str], tuple[Array, Array]] = field(default_factory=dict, repr=False)

    def embeddings(self, rows: Array) -> Array:
        return self.column(self.encoder, "embeddings", rows).astype(np.float32)

    def layers(self, extractor: Extractor, rows: Array) -> list[Array]:
        """The extractor's `layer/…` arrays, earliest first."""
        self.prepare(extractor, rows[:1])
        names = ArrayCache(self.cache, extractor.identity).names()
        return [self.column(extractor, name, rows).astype(np.float32) for name in names if name.startswith("layer/")]

    def prepare(self, extractor: Extractor, rows: Array) -> None:
        """Compute what the cache lacks. Each chunk is stored as it is done, so interrupted work resumes."""
        cache = ArrayCache(self.cache, extractor.identity)
        row_of = {self.keys[row]: int(row) for row in rows}
        missing = cache.missing(list(row_of))
        keys = [key for key in row_of if key in missing]
        for start in range(0, len(keys), CHUNK[self.modality]):
            self.progress("encode", start, len(keys))
            part = keys[start : start + CHUNK[self.modality]]
            cache.put(part, extractor([self.load(row_of[key]) for key in part]))
        if keys:
            self.progress("encode", len(keys), len(keys))

    def column(self, extractor: Extractor, name: str, rows: Array) -> Array:
        """One of the extractor's arrays for `rows`."""
        slot = (extractor.identity, name)
        if slot not in self._held:
            sample = self._read(extractor, name, rows[:1] if len(rows) else np.zeros(1, int))
            shape = (len(self.keys), *sample.shape[1:])
            self._held[slot] = np.zeros(shape, sample.dtype), np.zeros(len(self.keys), bool)
        values, known = self._held[slot]
        if len(wanted := rows[~known[rows]]):
            values[wanted], known[wanted] = self._read(extractor, name, wanted), True
        return values[rows]

    def _read(self, extractor: Extractor, name: str, rows: Array) -> Array:
        cache, keys = ArrayCache(self.cache, extractor.identity), [self.keys[row] for row in rows]
        try:
            return cache.get(name, keys)
        except KeyError:
            self.prepare(extractor, rows)
            return cache.get(name, keys)
