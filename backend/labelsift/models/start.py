"""What a head for classes starts from."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from labelsift.core import Array
from labelsift.media import Corpus
from labelsift.media.corpus import distinct
from labelsift.models.embedder import Embedder
from labelsift.models.emphasis import embedder_for
from labelsift.models.first_emphasis import first_emphasis
from labelsift.models.names import Names
from labelsift.networks import Encoder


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
    embedder = embedder_for(corpus, encoder, rows, applies, phrases, first)

    def work() -> tuple[Array, Array | None]:
        # Tasks that lack the leading input would make a cluster, and draw some class to it.
        varied = like if first is None else distinct(corpus.part(int(first.diagonal().argmax())).keys, like)
        names = Names.of(corpus, embedder, phrases, varied, centre := embedder.centre(corpus, like))
        return centre, weights_of(names) if names else None

    centre, names = corpus.as_before(start_of, (phrases, embedder.key, like.tobytes(), weights_of), work)
    return Start(embedder, centre, names) if has_labels or names is not None else None
