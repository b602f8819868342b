"""What a head for classes starts from."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from labelsift.core import Array
from labelsift.media import Corpus
from labelsift.media.corpus import distinct
from labelsift.models.embedder import Embedder
from labelsift.models.emphasis import embedder_for, rounded
from labelsift.models.first_emphasis import first_emphasis
from labelsift.models.names import Names
from labelsift.networks import Encoder

COUNTS = 0.05  # of the largest factor, from which an input counts
FREE = 0.1  # of the tasks. An input with fewer values than that is a category


class Start(NamedTuple):
    embedder: Embedder
    centre: Array
    names: Array | None
    """The weights that the class names give, if they say something."""


def start_of(
    corpus: Corpus,
    encoder: Encoder,
    phrases: Sequence[str],
    *,
    rows: Array,
    applies: Array,
    like: Array,
    has_labels: bool,
    weights_of: Callable[[Names], Array],
) -> Start | None:
    """None if it has nothing to go by. `applies` is `rows` × classes, and the centre is that of `like`."""
    first = first_emphasis(corpus, encoder, phrases, like)
    names_may_do = first is not None if corpus.inputs else any(phrases) and len(like) > 0
    if not (has_labels or names_may_do):
        return None
    if has_labels or first is None:
        embedder = embedder_for(corpus, encoder, rows, applies, phrases)
    else:
        embedder = Embedder(encoder, rounded(first))

    def work() -> tuple[Array, Array | None]:
        varied = like if first is None else _varied(corpus, like, first.diagonal())
        names = Names.of(corpus, embedder, phrases, varied, centre := embedder.centre(corpus, like))
        return centre, weights_of(names) if names else None

    centre, names = corpus.as_before(start_of, (phrases, embedder.key, like.tobytes(), weights_of), work)
    return Start(embedder, centre, names) if has_labels or names is not None else None


def _varied(corpus: Corpus, rows: Array, factors: Array) -> Array:
    """One for each value of the inputs that count. Tasks that lack one would make a cluster, and draw a class to it."""
    for n in np.argsort(-factors)[: np.sum(factors > COUNTS)]:
        if len(own := distinct(corpus.part(n).keys, rows)) >= FREE * len(rows):
            rows = own
    return rows
