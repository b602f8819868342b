"""Where a text's words are, and which of them a label marks."""

from collections.abc import Sequence

import numpy as np

from labelsift.core import Array
from labelsift.media import Corpus
from labelsift.networks import Extractor
from labelsift_connectors.labels import as_spans

BREAKS = frozenset("\n\t")  # between two words, these end any entity


def located(corpus: Corpus, extractor: Extractor, rows: Array) -> list[tuple[str, Array]]:
    """Each task's text, and the start and end of its words."""
    texts, words = (corpus.read(extractor, name, rows) for name in ("text", "words"))
    return [(text.tobytes().decode(), own) for text, own in zip(texts, words, strict=True)]


def entities_in(words: Array, label: str, classes: Sequence[str]) -> list[tuple[int, int, int]]:
    """The first word, last word and class of each, in order.

    A word that a span only touches counts too. Of spans that share a word, only the longest counts.
    """
    taken, found = np.zeros(len(words), bool), []
    for span in sorted(as_spans(label), key=lambda span: span.start - span.end):
        own = np.flatnonzero((words[:, 0] < span.end) & (words[:, 1] > span.start))
        if span.name in classes and len(own) and not taken[own].any():
            taken[own] = True
            found.append((own.item(0), own.item(-1), classes.index(span.name)))
    return sorted(found)


def tags_of(words: Array, label: str, classes: Sequence[str]) -> Array:
    """0 for a word outside all entities, else its class from 1."""
    tags = np.zeros(len(words), int)
    for first, last, code in entities_in(words, label, classes):
        tags[first : last + 1] = code + 1
    return tags
