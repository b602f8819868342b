"""Records: named fields that hold numbers, categories or blanks. The content is their JSON."""

import json
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, Self, cast

import numpy as np

from labelsift.compute.fuzzy import Partition, peaks
from labelsift.compute.vectors import at_most
from labelsift.core import Array, Content, Reads, UnreadableError
from labelsift.media.base import Medium, without_spacing
from labelsift.media.corpus import Corpus, Handling
from labelsift.networks import Extractor
from labelsift.store.arrays import ragged
from labelsift_connectors.strings import without_surrogates

MAX_SIZE = 1_000_000  # characters
WIDTH, STEPS = 1024, 8
ANY_SCALE = (-1e4, -100, -1, 0, 1, 10, 100, 1e3, 1e4, 1e6)  # the knots of a field that the profile lacks


def _code(text: str) -> int:
    return zlib.crc32(text.encode("utf-8", "replace"))  # JSON can carry lone surrogates


@dataclass(frozen=True)
class FieldReader:
    """Gives `cells`: for each field, a code for its name, its number, and a code for its category, or else NaN."""

    name: str = "fields"
    size: int = 0
    identity: str = "fields 1"
    knots: str = "{}"
    """As in the profile."""

    def __call__(self, contents: Sequence[Content]) -> dict[str, Array]:
        def cell(name: str, value: object) -> tuple[float, float, float]:
            category = _code(value) if isinstance(value, str) else np.nan
            return _code(name), value if isinstance(value, float) else np.nan, category

        rows = [[cell(*pair) for pair in json.loads(str(item)).items()] for item in contents]
        return {"cells": ragged([np.array(row, float).reshape(-1, 3) for row in rows])}

    def embedded(self, cells: Array) -> Array:
        """A vector from the record alone. Each category, and each step between knots, is hashed to a column."""
        flat = np.concatenate([np.zeros((0, 3)), *cells])
        owners = np.repeat(np.arange(len(cells)), [len(own) for own in cells])
        vectors, knots = np.zeros((len(cells), WIDTH), np.float32), json.loads(self.knots)

        def add(which: Array, codes: Array, values: Array | float) -> None:
            mixed = (flat[which, 0].astype(np.uint64) * 40503 + codes.astype(np.uint64)) * np.uint64(0x9E3779B97F4A7C15)
            np.add.at(vectors, (owners[which], (mixed >> 40) % WIDTH), np.where(mixed >> 63, 1, -1) * values)

        is_number = ~np.isnan(flat[:, 1])
        add(~is_number, np.nan_to_num(flat[~is_number, 2], nan=2**32), 1.0)
        for name in np.unique(flat[is_number, 0]):
            own, which = knots.get(str(int(name)), ANY_SCALE), np.flatnonzero(is_number & (flat[:, 0] == name))
            for step, ends in enumerate(pairwise(own)):
                add(which, np.full(len(which), step), np.interp(flat[which, 1], ends, (-1, 1)) / (len(own) - 1) ** 0.5)
        return vectors


class RecordCorpus(Corpus):
    """Embeddings are fuzzy memberships at the quantiles of all records, so they cannot be cached for one."""

    tabular = True

    @cached_property
    def _partition(self) -> Partition:
        return Partition.fit(self.read(self.encoder, "cells", at_most(len(self.keys), 20_000, 0)), sets=5)

    def embeddings(self, rows: Array, encoder: Extractor | None = None) -> Array:
        """A head names its encoder. It outlives this corpus, so what it gets owes nothing to the other records."""
        if encoder or self.given is not None:
            return super().embeddings(rows, encoder)
        return self._partition.encode(self.read(self.encoder, "cells", rows), scalars=False)

    def encoded(self, rows: Array, encoder: Extractor) -> Array:
        return cast(FieldReader, encoder).embedded(self.read(encoder, "cells", rows))


@dataclass(frozen=True)
class Records(Medium):
    knots: str = "{}"
    """JSON: the quantiles of each field of numbers, under the code for its name."""
    name, tag = "record", "table"
    corpus_type = RecordCorpus
    handling = Handling(frozenset({"embeddings"}), chunk=4096)  # no check runs: unusual numbers are test cases

    def profiled(self, contents: Sequence[str]) -> Self:
        flat, knots = np.concatenate([np.zeros((0, 3)), *(FieldReader()(contents)["cells"] if contents else ())]), {}
        for name in np.unique(flat[:, 0]):
            own = peaks(flat[flat[:, 0] == name, 1], STEPS + 1)
            if len(own := own[np.isfinite(own)]) > 1:
                knots[str(int(name))] = own.tolist()
        return type(self)(json.dumps(knots))

    def decode(self, raw: str) -> str:
        if len(raw) > MAX_SIZE:
            raise UnreadableError(f"its fields have more than {MAX_SIZE:,} characters; split it into several tasks")
        return raw

    def nothing(self) -> str:
        return "{}"

    def key(self, content: str, reads: Reads = "whole") -> str:
        return super().key(without_spacing(content))

    def encoder(self, *_: Any, **__: Any) -> FieldReader:
        return FieldReader(knots=self.knots)

    def preview(self, content: str) -> str:
        return ", ".join(f"{name}: {_shown(value)}" for name, value in json.loads(content).items())


def _shown(value: float | str | None) -> str:
    return without_surrogates(value) if isinstance(value, str) else json.dumps(value).removesuffix(".0")
