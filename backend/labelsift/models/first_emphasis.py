"""Which of a task's several inputs the class names are about.

A model takes this emphasis only until labels differ. The first few labels are too few to tell whether it is right.
"""

import re
from collections.abc import Sequence

import numpy as np

from labelsift.compute.vectors import at_most, unit
from labelsift.core import Array
from labelsift.media import Blocks, Corpus
from labelsift.models.embedder import Embedder
from labelsift.models.evidence import dimensions_of, scaled
from labelsift.models.names import name_differences
from labelsift.networks import Encoder

JUDGED_ON = 2000  # tasks
FEW = 3  # classes. Those of a relation are mostly so few, and have too many names for any list, such as good and bad
_OF_A_RELATION = re.compile(
    r"\b(left|right|first|second|both|neither|tie|better|worse|same|different|equal|equivalent|exact|substitute"
    r"|(?:dis)?similar|duplicates?|paraphrases?|entail\w*|contradict\w*|(?:ir)?relevant|(?:un)?related"
    r"|(?:mis)?match(?:es|ing)?|support(?:s|ed)|refute[sd]?|(?:dis)?agrees?|(?:in)?correct|(?:in)?consistent"
    r"|(?:un)?faithful|(?:un)?grounded|hallucinat\w+|(?:un)?answerable|(?:un)?helpful)\b"
)


def first_emphasis(corpus: Corpus, encoder: Encoder, phrases: Sequence[str], rows: Array) -> Array | None:
    """Blocks × blocks, with a largest factor of one. None unless there are several inputs, and the names suit them."""
    if not corpus.inputs or not len(rows):
        return None

    def work() -> Array | None:
        if (blocks := corpus.blocks(encoder)) is None or _may_relate(phrases, blocks):
            return None
        if (names := name_differences(corpus, Embedder(encoder), phrases)) is None:
            return None
        if any(
            not (one.tabular or own.any())
            for one, own in zip(corpus.inputs.values(), blocks.split(names), strict=False)
        ):
            return None  # the classes may show in a picture or a sound whose encoder knows no words
        return by_names(corpus.embeddings(rows[at_most(len(rows), JUDGED_ON, 0)], encoder), blocks, names)

    return corpus.as_before(first_emphasis, (phrases, encoder.identity, rows.tobytes()), work)


def by_names(embeddings: Array, blocks: Blocks, names: Array) -> Array | None:
    """Each input counts by how well it suits the names, and those of one encoder are added up."""
    parts, named = blocks.split(embeddings), blocks.split(names[names.any(1)])
    fits = np.zeros(len(parts))
    fits[: len(blocks.encoders)] = [_fit(parts[n], named[n]) for n in range(len(blocks.encoders))]
    return np.outer(fits, fits) * blocks.mixable / fits.max() ** 2 if fits.any() else None


def _may_relate(phrases: Sequence[str], blocks: Blocks) -> bool:
    """The classes may be about how the inputs relate, which only labels can teach."""
    if len(phrases) <= FEW and len(blocks.widths) > len(blocks.encoders):
        return True
    return 3 * sum(bool(_OF_A_RELATION.search(phrase.split(": ")[0])) for phrase in phrases) >= len(phrases)


def _fit(part: Array, names: Array) -> float:
    """How much more its values vary along the names than along any direction, times its breadth.

    Its commonest value is left out, or the blanks of a missing input would be all that varies.
    """
    _, which, counts = np.unique(part, axis=0, return_inverse=True, return_counts=True)
    if len(counts) < 2:
        return 0
    rest = scaled(part[which != counts.argmax()])
    spread = np.square(rest @ unit(names).T).mean() * part.shape[1]
    return float(max(spread - 1, 0) * dimensions_of(rest) * len(rest) / len(part))
