"""A corpus of mildly changed copies, which show the screen how far a good task may stray from the labelled ones."""

import zlib
from dataclasses import replace
from typing import Protocol, runtime_checkable

import numpy as np

from labelsift.core import Array, Content, UnreadableError, digest
from labelsift.media import Corpus
from labelsift.networks import Extractor

MOST_FAILURES = 5  # files that cannot be read, before the rest are not tried in this ranking


@runtime_checkable
class Changes(Extractor, Protocol):
    """A medium's check features may also have these."""

    @property
    def most_changed(self) -> int:
        """How many copies are worth their encoding."""

    def changed(self, content: Content, random: np.random.Generator) -> Content: ...


@runtime_checkable
class LoadsQuietly(Protocol):
    """A corpus's `load` that takes note of what it cannot read also has a way that does not."""

    def quietly(self, row: int) -> Content: ...


def changed_copies(corpus: Corpus, rows: Array) -> tuple[Array, Corpus] | None:
    """Some of `rows`, and a corpus with a copy of each; None if no copies can be made.

    The choice and the changes depend only on content, so later cycles find most of the arrays cached. A task whose
    file is gone gets no copy, and keeps its label.
    """
    features = corpus.handling.check_features
    if not isinstance(features, Changes) or "content" not in corpus.offers or corpus.given is not None:
        return None
    rows = rows[np.argsort(corpus.keys_of(rows))[: features.most_changed]]
    read = corpus.load.quietly if isinstance(corpus.load, LoadsQuietly) else corpus.load

    def copies_of(originals: Array) -> Corpus:
        keys = [digest(key, "changed 1") for key in corpus.keys_of(originals)]

        def load(n: int) -> Content:
            return features.changed(read(int(originals[n])), np.random.default_rng(zlib.crc32(keys[n].encode())))

        return replace(corpus, keys=keys, load=load, _held={})

    wanted, failures = copies_of(rows), 0
    usable = wanted.holds(features) & wanted.holds(corpus.encoder)
    for n in np.flatnonzero(~usable):
        try:
            read(int(rows[n]))
            usable[n] = True
        except UnreadableError:
            if (failures := failures + 1) == MOST_FAILURES:
                break
    return (rows[usable], copies_of(rows[usable])) if usable.any() else None
