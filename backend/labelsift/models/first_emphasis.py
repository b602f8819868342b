"""Which of a task's several inputs the class names are about, and how long that counts once labels come."""

import re
from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from labelsift.compute.vectors import at_most, unit
from labelsift.core import Array
from labelsift.media import Blocks, Corpus
from labelsift.models.embedder import Embedder
from labelsift.models.evidence import common, dimensions_of, evidence_in, scaled
from labelsift.models.names import name_differences
from labelsift.networks import Encoder

JUDGED_ON = 2000  # tasks
FEW = 3  # classes. Those of a relation are mostly so few, and have too many names for any list, such as good and bad
HALVED_AT = 80  # labels, at which it counts half, however well they bear it out
TRUSTED = 2.0  # the log odds, before any label, that the names are about the inputs that it favours
AGREEMENT = 1.3  # standard deviations, by which a task then scores higher for its own class's name
OVERRULED = 1, 3  # standard errors by which a block that it leaves out says more, as trust starts to go and has gone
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


def blended(first: Array, learned: Array, parts: Sequence[Array], labels: Array, names: Sequence[Array]) -> Array:
    """Its share fades as labels come, and soon if they do not follow the names, or follow another block better."""
    first = _borne_out(first, parts, labels, names)
    weighed = np.hstack([np.sqrt(factor) * own for factor, own in zip(first.diagonal(), names, strict=True)])
    trust = _chance_of(AGREEMENT, _agreement(np.hstack(parts), labels, weighed), labels)
    said, read = (
        np.array([evidence_in(one, common(one, one).sum(), labels)[0] for one in parts]),
        first.diagonal() > 0.5,
    )
    trust *= np.interp(said[~read].max(initial=0) - said[read].max(initial=0), OVERRULED, (1, 0))
    trust /= 1 + (len(labels) / HALVED_AT) ** 2
    return np.asarray(trust * first + (1 - trust) * learned / learned.max())


def _may_relate(phrases: Sequence[str], blocks: Blocks) -> bool:
    """The classes may be about how the inputs relate, which only labels can teach."""
    if len(phrases) <= FEW and len(blocks.widths) > len(blocks.encoders):
        return True
    return 3 * sum(bool(_OF_A_RELATION.search(phrase.split(": ")[0])) for phrase in phrases) >= len(phrases)


def _fit(part: Array, names: Array) -> float:
    """How much more its values vary along the names than along any direction, times its breadth.

    Each value counts once, or the blanks of a missing input would be all that varies. They lower its share instead.
    """
    values, counts = np.unique(part, axis=0, return_counts=True)
    values = scaled(values)
    spread = np.square(values @ unit(names).T).mean() * part.shape[1]
    return float(max(spread - 1, 0) * dimensions_of(values) * (1 - counts.max() / len(part)))


def _borne_out(first: Array, parts: Sequence[Array], labels: Array, names: Sequence[Array]) -> Array:
    """Without the inputs that the labels follow far less than another. The names may suit two, and be about one."""
    agreements = np.array([_agreement(part, labels, own) for part, own in zip(parts, names, strict=True)])
    best = agreements[first.diagonal() > 0].max().clip(0) / (np.square(labels).sum() + 1e-9)
    chances = _chance_of(best, agreements, labels)
    kept = first * np.outer(chances, chances)
    return np.asarray(kept / kept.max())


def _agreement(vectors: Array, labels: Array, names: Array) -> float:
    """In standard deviations, summed over the tasks: how much higher each scores for the name of its own class."""
    scores = vectors @ unit(names).T
    return float((scores * labels).sum() / (scores.std() + 1e-9))


def _chance_of(expected: float, agreement: Array | float, labels: Array) -> Array:
    """That tasks agree with the names by so much each, and not by nothing."""
    return np.asarray(expit(TRUSTED + expected * agreement - expected**2 * np.square(labels).sum() / 2))
