"""A corpus of mildly changed copies, which show the screen how far a good task may stray from the labelled ones."""

import zlib
from dataclasses import replace
from typing import Protocol, runtime_checkable

import numpy as np

from labelsift.core import Array, Content, digest
from labelsift.media.corpus import Corpus


@runtime_checkable
class Changes(Protocol):
    """A medium's check features may also have these."""

    @property
    def most_changed(self) -> int:
        """How many copies are worth their encoding."""

    def changed(self, content: Content, random: np.random.Generator) -> Content: ...


def changed_copies(corpus: Corpus, rows: Array) -> tuple[Array, Corpus] | None:
    """Some of `rows`, and a corpus with a copy of each; None if the medium has no changes or the arrays were given.

    The choice and the changes depend only on content, so later cycles find most of the arrays cached.
    """
    changes = corpus.handling.check_features
    if not isinstance(changes, Changes) or corpus.given is not None:
        return None
    rows = rows[np.argsort(corpus.keys_of(rows))[: changes.most_changed]]
    keys = [digest(key, "changed 1") for key in corpus.keys_of(rows)]

    def load(n: int) -> Content:
        return changes.changed(corpus.load(int(rows[n])), np.random.default_rng(zlib.crc32(keys[n].encode())))

    return rows, replace(corpus, keys=keys, load=load, _held={})
