"""Several inputs as one medium, so that a stage need not know how many a task has.

The content is a tuple, and the joint key lists the inputs' keys. So tasks are copies only if all their inputs are,
while arrays are still cached for each input by itself.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, cast

import numpy as np

from labelsift.compute.vectors import unit
from labelsift.core import Array, Content, InputError, Reads
from labelsift.media.base import Medium
from labelsift.media.corpus import Corpus, Handling
from labelsift.networks import Encoder, Extractor

AND = "+"


@dataclass(frozen=True)
class JointEncoder:
    media: tuple[Medium, ...]
    parts: list[Encoder]
    name: str
    size: int

    @property
    def identity(self) -> str:
        return AND.join(part.identity for part in self.parts)

    def __call__(self, contents: Sequence[Content]) -> dict[str, Array]:
        raise TypeError("Each input is encoded by its own corpus.")


class JointCorpus(Corpus):
    @property
    def steady(self) -> bool:
        return super().steady and all(corpus.steady for corpus in self._corpora)

    @property
    def inputs(self) -> dict[str, Corpus]:
        names = [f" ({name})" for name in self.names] or [""] * len(self._corpora)
        return {f"input {n + 1}{names[n]}": corpus for n, corpus in enumerate(self._corpora)}

    def part(self, n: int) -> Corpus:
        return self._corpora[n]

    def encoded(self, rows: Array, encoder: Extractor) -> Array:
        """Each input's embedding has length one, so that each counts as much."""
        return np.hstack([unit(corpus.embeddings(rows, own)) for corpus, own in self._by_input(encoder)])

    def holds(self, extractor: Extractor) -> Array:
        return np.asarray(np.all([corpus.holds(own) for corpus, own in self._by_input(extractor)], axis=0))

    def prepare(self, extractor: Extractor, rows: Array) -> None:
        for corpus, own in self._by_input(extractor):
            corpus.prepare(own, rows)

    def _by_input(self, encoder: Extractor) -> list[tuple[Corpus, Encoder]]:
        return list(zip(self._corpora, cast(JointEncoder, encoder).parts, strict=True))

    @cached_property
    def _corpora(self) -> list[Corpus]:
        joint, keys = cast(JointEncoder, self.encoder), [key.split(AND) for key in self.keys]

        def loader(n: int) -> Callable[[int], Content]:
            return lambda row: self.load(row)[n]

        return [
            medium.corpus([key[n] for key in keys], loader(n), encoder, self.cache, self.device, self.progress)
            for n, (medium, encoder) in enumerate(zip(joint.media, joint.parts, strict=True))
        ]


@dataclass(frozen=True)
class Joint(Medium):
    media: tuple[Medium, ...]
    name, corpus_type = "joint", JointCorpus

    def profiled(self, contents: Sequence[Content]) -> Self:
        return type(self)(tuple(one.profiled([task[n] for task in contents]) for n, one in enumerate(self.media)))

    @property
    def parts(self) -> tuple[Medium, ...]:
        return self.media

    @property
    def handling(self) -> Handling:
        """All of a task's inputs are held together, so the most demanding one sets the pace."""
        own = [medium.handling for medium in self.media]
        return replace(super().handling, chunk=min(one.chunk for one in own), large=any(one.large for one in own))

    def decode(self, raw: Sequence[Any]) -> tuple[Content, ...]:
        return tuple(medium.decode(own) for medium, own in zip(self.media, raw, strict=True))

    def key(self, content: Sequence[Content], reads: Reads | Sequence[Reads] = "whole") -> str:
        """`reads` is one for all inputs, or one for each."""
        each = [reads] * len(self.media) if isinstance(reads, str) else reads
        return AND.join(medium.key(own, how) for medium, own, how in zip(self.media, content, each, strict=True))

    def encoder(self, name: str | None, size: int | None, device: str, **how: Any) -> JointEncoder:
        """`name` lists an encoder for each input; an empty one stands for that medium's default."""
        names = name.split(AND) if name else [""] * len(self.media)
        if len(names) != len(self.media):
            raise InputError(f"A task has {len(self.media)} inputs. Name an `encoder` for each, joined by {AND}.")
        parts = [one.encoder(own or None, size, device, **how) for one, own in zip(self.media, names, strict=True)]
        if not size and (size := max(one.size for one in parts)):  # a version stores one size, so all must use it
            return self.encoder(name, size, device, **how)
        return JointEncoder(self.media, parts, AND.join(one.name for one in parts), max(one.size for one in parts))


def joined(media: Sequence[Medium]) -> Medium:
    return media[0] if len(media) == 1 else Joint(tuple(media))
