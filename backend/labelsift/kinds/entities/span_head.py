"""Our head for entities. One logistic model finds where they are, and another says of which class.

All classes share the first, so each labelled entity teaches the boundaries of them all.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from scipy.special import expit

from labelsift.compute.vectors import blocks, unit
from labelsift.core import Array, Weights
from labelsift.kinds.entities.decoding import likely_entities
from labelsift.kinds.entities.punctuation import Punctuation, marks_of
from labelsift.kinds.entities.words import BREAKS, entities_in, located
from labelsift.media import Corpus
from labelsift.models.base import BLOCK
from labelsift.models.head import Head, fit_head, softmax
from labelsift.networks import Extractor

OUTSIDE, BEGINS, CONTINUES = range(3)
MOST_WORDS = 20_000  # that boundaries are learned from: so many in entities, and as many outside
AT_ONCE = 4096  # words of one text that are joined with their neighbours at a time
NEIGHBOURS = 0.5  # the weight of the words on either side, beside a word's own vector
PARTING = 8  # how strongly a change of class between two words speaks for a boundary


@dataclass(frozen=True, eq=False)
class SpanHead:
    classes: Head
    """For a word that is in an entity."""
    boundaries: Head
    """For a word with its neighbours: `OUTSIDE`, `BEGINS` or `CONTINUES`."""
    joining: Array
    """The log of how much rarer it is for an entity to begin right after another than to begin at all."""
    punctuation: Punctuation

    def weights(self) -> dict[str, Array]:
        own = {"boundary_weight": self.boundaries.weight, "boundary_bias": self.boundaries.bias}
        return {**vars(self.classes), **own, "joining": self.joining, **vars(self.punctuation)}

    @classmethod
    def restored(cls, weights: Weights) -> Self:
        weight = weights["boundary_weight"]
        return cls(
            Head(weights["centre"], weights["weight"], weights["bias"]),
            Head(np.zeros_like(weight[0]), weight, weights["boundary_bias"]),
            weights["joining"],
            Punctuation(weights["opening"], weights["closing"], weights["within"]),
        )

    def probs(self, vectors: Array) -> Array:
        """Words × (no entity, and then the classes)."""
        places, logits = self._logits(vectors)
        outside = softmax(places)[:, :1]
        return np.hstack([outside, (1 - outside) * softmax(logits)])

    def entities(self, text: str, words: Array, vectors: Array) -> list[tuple[int, int, int]]:
        """The first word, last word and class of each. None runs over a tab or the end of a line."""
        places, logits = self._logits(vectors)
        roots = np.sqrt(softmax(logits))
        alike = np.append(1, (roots[1:] * roots[:-1]).sum(1)).clip(1e-9)
        links = expit(places[:, CONTINUES] - places[:, BEGINS] + self.joining + PARTING * np.log(alike))
        links *= [False, *(BREAKS.isdisjoint(text[one[1] : after[0]]) for one, after in pairwise(words.tolist()))]
        may_join, may_open, closes = self.punctuation.allows(text, words)
        return likely_entities(may_join * (1 - softmax(places)[:, OUTSIDE]), links, logits, may_open, closes)

    def _logits(self, vectors: Array) -> tuple[Array, Array]:
        own = self.classes.features(vectors)
        places = [self.boundaries.logits(_in_context(own, some)) for some in blocks(np.arange(len(own)), AT_ONCE)]
        return np.concatenate(places), self.classes.logits(own)


def _in_context(features: Array, words: Array) -> Array:
    """Each of these words of a text with the one before and the one after, at length one."""
    around = words[:, None] + np.array([0, -1, 1])
    weights = np.array([1, NEIGHBOURS, NEIGHBOURS], np.float32) * ((around >= 0) & (around < len(features)))
    joined = features.take(around, axis=0, mode="clip") * weights[..., None]
    return unit(joined.reshape(len(words), 3 * features.shape[1]))


def fit_spans(
    corpus: Corpus, encoder: Extractor, rows: Array, labels: Sequence[str], classes: Sequence[str]
) -> SpanHead | None:
    """None if no label marks a word."""
    texts = located(corpus, encoder, rows) if len(rows) else []
    entities = [entities_in(words, label, classes) for (_, words), label in zip(texts, labels, strict=True)]
    if not any(entities):
        return None
    places = [np.full(len(words), OUTSIDE) for _, words in texts]
    for own, spans in zip(places, entities, strict=True):
        for first, last, _ in spans:
            own[first], own[first + 1 : last + 1] = BEGINS, CONTINUES
    counts = np.bincount(np.concatenate(places), minlength=3)
    shares = (MOST_WORDS / np.maximum([counts[OUTSIDE], *[counts[BEGINS:].sum()] * 2], 1)).clip(max=1)
    random = np.random.default_rng(0)
    used = [random.random(len(own)) < shares[own] for own in places]

    def stored() -> Iterator[Array]:
        return (own for block in blocks(rows, BLOCK) for own in corpus.read(encoder, "vectors", block))

    centre = np.asarray(sum(own.sum(0, dtype=np.float32) for own in stored()) / np.float32(counts.sum()))
    in_context, named = [], []
    for vectors, own, which in zip(stored(), places, used, strict=True):
        in_context.append(_in_context(unit(vectors, centre), np.flatnonzero(which)).astype(np.float16))
        named.append(vectors[own != OUTSIDE])
    features, wanted = np.concatenate(in_context), np.concatenate(places)[np.concatenate(used)]
    boundaries = fit_head(
        features, wanted, classes=3, centre=np.zeros(features.shape[1], np.float32), device=corpus.device
    )
    boundaries.bias[:] -= np.log(shares)
    codes = np.array([code for spans in entities for first, last, code in spans for _ in range(first, last + 1)])
    adjacent = sum(one[1] + 1 == after[0] for spans in entities for one, after in pairwise(spans))
    return SpanHead(
        fit_head(np.concatenate(named), codes, classes=len(classes), centre=centre, device=corpus.device),
        boundaries,
        np.log([counts[BEGINS] / (adjacent + 1)], dtype=np.float32),
        Punctuation.learned([marks_of(*one) for one in texts], entities),
    )
