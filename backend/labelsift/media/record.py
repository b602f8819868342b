"""Records: named fields that hold numbers, categories or blanks. The content is their JSON."""

import json
import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from labelsift.compute.fuzzy import Partition
from labelsift.compute.vectors import at_most
from labelsift.core import Array, Content, Reads
from labelsift.media.base import Medium, without_spacing
from labelsift.media.corpus import Corpus, Handling
from labelsift.networks import Extractor
from labelsift.store.arrays import ragged


@dataclass(frozen=True)
class FieldReader:
    """Gives `cells`: for each field, a code for its name, its number, and a code for its category, or else NaN."""

    name: str = "fields"
    size: int = 0
    identity: str = "fields 1"

    def __call__(self, contents: Sequence[Content]) -> dict[str, Array]:
        def cell(name: str, value: object) -> tuple[float, float, float]:
            category = zlib.crc32(value.encode()) if isinstance(value, str) else np.nan
            return zlib.crc32(name.encode()), value if isinstance(value, float) else np.nan, category

        rows = [[cell(*pair) for pair in json.loads(str(item)).items()] for item in contents]
        return {"cells": ragged([np.array(row, float).reshape(-1, 3) for row in rows])}


class RecordCorpus(Corpus):
    """Embeddings are fuzzy memberships at the quantiles of all records, so they cannot be cached for one."""

    tabular = True

    @cached_property
    def _partition(self) -> Partition:
        return Partition.fit(self.read(self.encoder, "cells", at_most(len(self.keys), 20_000, 0)), sets=5)

    def encoded(self, rows: Array, encoder: Extractor) -> Array:
        return self._partition.encode(self.read(self.encoder, "cells", rows), scalars=False)


class Records(Medium):
    name, tag = "record", "table"
    corpus_type = RecordCorpus
    handling = Handling(frozenset({"embeddings"}), chunk=4096)  # no check runs: unusual numbers are test cases

    def key(self, content: str, reads: Reads = "whole") -> str:
        return super().key(without_spacing(content))

    def encoder(self, *_: Any, **__: Any) -> FieldReader:
        return FieldReader()

    def preview(self, content: str) -> str:
        return re.sub(r'[{}"]|\.0\b', "", content)
