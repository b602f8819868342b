"""Before the labels: which of a task's several inputs the class names are about."""

import re
from collections.abc import Sequence

import numpy as np

from labelsift.compute.vectors import at_most, unit
from labelsift.core import Array
from labelsift.media import Blocks, Corpus
from labelsift.models.embedder import Embedder
from labelsift.models.emphasis import dimensions_of, scaled_parts
from labelsift.models.names import name_differences
from labelsift.networks import Encoder

JUDGED_ON = 2000  # tasks
RICH = 0.25  # of the dimensions of the richest input. A category or a few numbers have fewer
# If a third of the classes have such a word, they are about how the inputs relate, which only labels can teach.
_OF_A_RELATION = re.compile(
    r"\b(left|right|first|second|both|neither|tie|better|worse|same|different|equal|equivalent|exact|substitute"
    r"|(?:dis)?similar|duplicates?|paraphrases?|entail\w*|contradict\w*|(?:ir)?relevant|(?:un)?related"
    r"|(?:mis)?match(?:es|ing)?|support(?:s|ed)|refute[sd]?|(?:dis)?agrees?|(?:in)?correct|(?:in)?consistent"
    r"|(?:un)?faithful|(?:un)?grounded|hallucinat\w+|(?:un)?answerable|(?:un)?helpful)\b"
)


def first_emphasis(corpus: Corpus, encoder: Encoder, phrases: Sequence[str], rows: Array) -> Array | None:
    """Blocks × blocks, with a largest factor of one. None unless there are several inputs, and the names suit them."""
    if not corpus.inputs or not len(rows) or 3 * sum(map(bool, map(_OF_A_RELATION.search, phrases))) >= len(phrases):
        return None

    def work() -> Array | None:
        names, blocks = name_differences(corpus, Embedder(encoder), phrases), corpus.blocks(encoder)
        if names is None or blocks is None:
            return None
        return by_names(corpus.embeddings(rows[at_most(len(rows), JUDGED_ON, 0)], encoder), blocks, names)

    return corpus.as_before(first_emphasis, (phrases, encoder.identity, rows.tobytes()), work)


def by_names(embeddings: Array, blocks: Blocks, names: Array) -> Array | None:
    """An input counts by how much more its tasks vary along the names than along any direction, and by its breadth.

    None if a rich input knows no words, since the classes may show there.
    """
    inputs, named = len(blocks.encoders), blocks.split(names[names.any(1)])
    parts = scaled_parts(embeddings, blocks)[:inputs]
    breadths = (dimensions := np.array(list(map(dimensions_of, parts)))) / dimensions.max()
    if any(breadth >= RICH and not own.any() for breadth, own in zip(breadths, named, strict=False)):
        return None
    spreads = [np.square(part @ unit(own).T).mean() * part.shape[1] for part, own in zip(parts, named, strict=False)]
    fits = np.pad((np.array(spreads) - 1).clip(0) * breadths, (0, len(blocks.widths) - inputs))
    return np.outer(fits, fits) * blocks.mixable / fits.max() ** 2 if fits.any() else None
