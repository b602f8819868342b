"""Weigh a task's inputs by what they say of the labels, so that one beside the point drowns no other."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from labelsift.compute.vectors import at_most, unit
from labelsift.core import Array
from labelsift.media import Blocks, Corpus
from labelsift.models.embedder import Embedder
from labelsift.models.names import name_differences
from labelsift.networks import Encoder

JUDGED_ON = 3000  # labels
GRANTED = 0.5  # to each block, over the root of `alike`. It keeps them about equal while labels are few
OF_NAMES = 3.0  # the weight of what the names find, against what like labels have in common
BREADTH = 0.25  # a power on a block's number of dimensions, or a category would decide who a task's neighbours are
AHEAD = 3  # times the evidence of its rivals, which an input needs to single out a class
FLOOR = 0.15  # each block keeps this share of the largest factor, so that a model can still learn from it
HALVED_AT = 80  # labels, at which the first emphasis counts half, however well they bear it out
TRUSTED = 2.0  # the log odds, before any label, that the names are about the inputs that it favours
AGREEMENT = 1.3  # standard deviations, by which a task then scores higher for its own class's name
STEPS = 16  # factors are rounded to so many, so that the work which rests on them outlasts a few more labels
# Standard errors at which an input starts to seem telling, and at which it surely is.
OF_ALL, OF_ONE_CLASS = (1, 6), (4, 8)


def embedder_for(
    corpus: Corpus,
    encoder: Encoder,
    rows: Array,
    applies: Array,
    phrases: Sequence[str] = (),
    first: Array | None = None,
) -> Embedder:
    """The one that suits these labels, or the `first_emphasis`. `applies` is `rows` × the classes of the `phrases`."""
    if len(rows) < 2 or (blocks := corpus.blocks(encoder)) is None:
        return Embedder(encoder, None if first is None else _rounded(first))
    sample, names = at_most(len(rows), JUDGED_ON, 0), name_differences(corpus, Embedder(encoder), phrases)
    return Embedder(encoder, emphasis(corpus.embeddings(rows[sample], encoder), applies[sample], blocks, names, first))


def emphasis(
    embeddings: Array, applies: Array, blocks: Blocks, names: Array | None = None, first: Array | None = None
) -> Array:
    """Blocks × blocks: how much of each goes into each. `names` has a vector for each class."""
    parts, labels = scaled_parts(embeddings, blocks), np.asarray(applies - applies.mean(0), np.float32)
    alike, inputs = max(_common(labels, labels).sum(), 1e-3), len(blocks.encoders)
    factors = _shares(parts, labels, blocks.mixable) / alike + np.eye(len(parts)) * GRANTED / np.sqrt(alike)
    if names is not None:  # among many classes, they tell long before two tasks have the same label
        fits = [_likeness(part, labels, own) for part, own in zip(parts, blocks.split(names), strict=True)]
        factors += OF_NAMES * np.outer(fits, fits) * blocks.mixable
        if first is not None:
            first = _borne_out(first, parts, labels, blocks.split(names))
            trust = _trust(np.hstack(parts), labels, names * np.repeat(np.sqrt(first.diagonal()), blocks.widths))
            factors = trust * first + (1 - trust) * factors / factors.max()

    # An input that surely says something counts as much as the best one, since no other may say the same.
    overlaps = [_common(part, part).sum() for part in parts]  # of any two tasks, whatever their labels
    evidence = (_evidence(parts[n], overlaps[n], labels, alike) for n in range(inputs))
    of_all, of_each = map(np.array, zip(*evidence, strict=True))
    certainties = np.maximum(np.interp(of_all, OF_ALL, (0, 1)), np.interp(of_each.max(1), OF_ONE_CLASS, (0, 1)))
    own = np.diag_indices(inputs)
    factors[own] = np.maximum(factors[own], certainties * factors[own].max())

    # A block with few dimensions counts for less, unless it is an input that singles out some class.
    dimensions = np.array(list(map(dimensions_of, parts, overlaps)))
    breadths = (dimensions / dimensions[:inputs].max()).clip(max=1) ** BREADTH
    breadths[:inputs] = np.maximum(breadths[:inputs], _singling_out(of_each[:, labels.any(0)]))
    factors *= np.sqrt(np.outer(breadths, breadths))
    return _rounded(factors)


def scaled_parts(embeddings: Array, blocks: Blocks) -> list[Array]:
    """Each block about its mean, with a total variance of one."""
    centred = np.asarray(embeddings - embeddings.mean(0), np.float32)
    return [part / np.sqrt(part.var(0).sum() + 1e-6) for part in blocks.split(centred)]


def _rounded(factors: Array) -> Array:
    return np.asarray(np.round(STEPS * factors / factors.max()) / STEPS + FLOOR * np.eye(len(factors)))


def _shares(parts: Sequence[Array], labels: Array, mixable: Array) -> Array:
    """What tasks with like labels have in common in each block, and from one block to another.

    So inputs that show a label in the same way are added up, and those of a preference are subtracted.
    """
    shares = np.zeros(mixable.shape)
    for a, b in np.argwhere(np.tril(mixable)):
        shares[a, b] = _common(parts[a], labels, parts[b]).sum()
    values, axes = np.linalg.eigh(shares)  # it reads the lower triangle
    return np.asarray((axes * values.clip(0)) @ axes.T)  # below zero is chance


def _likeness(part: Array, labels: Array, names: Array) -> float:
    """About the mean cosine of a task with the name of its class, or else zero."""
    return max(float((part * (labels @ unit(names))).sum() / np.sqrt(len(labels) * np.square(labels).sum() + 1e-9)), 0)


def _borne_out(first: Array, parts: Sequence[Array], labels: Array, names: Sequence[Array]) -> Array:
    """Without the inputs that the labels follow far less than another. The names may suit two, and be about one."""
    agreements = np.array([_agreement(part, labels, own) for part, own in zip(parts, names, strict=True)])
    best = agreements[first.diagonal() > 0].max().clip(0) / (np.square(labels).sum() + 1e-9)
    chances = _chance_of(best, agreements, labels)
    kept = first * np.outer(chances, chances)
    return np.asarray(kept / kept.max())


def _trust(vectors: Array, labels: Array, names: Array) -> float:
    """The first emphasis's share. It fades as labels come, and soon if they do not fall where the `names` say."""
    return float(
        _chance_of(AGREEMENT, _agreement(vectors, labels, names), labels) / (1 + (len(labels) / HALVED_AT) ** 2)
    )


def _agreement(vectors: Array, labels: Array, names: Array) -> float:
    """In standard deviations, summed over the tasks: how much higher each scores for the name of its own class."""
    scores = vectors @ unit(names).T
    return float((scores * labels).sum() / (scores.std() + 1e-9))


def _chance_of(expected: float, agreement: Array | float, labels: Array) -> Array:
    """That tasks agree with the names by so much each, and not by nothing."""
    return np.asarray(expit(TRUSTED + expected * agreement - expected**2 * np.square(labels).sum() / 2))


def dimensions_of(part: Array, overlap: float | None = None) -> float:
    """In how many directions it varies, if it did so equally in all."""
    overlap = _common(part, part).sum() if overlap is None else overlap
    return max(float(np.square(part).sum() ** 2 / max(overlap, 1e-6)), 1)


def _evidence(part: Array, overlap: float, labels: Array, alike: float) -> tuple[float, Array]:
    """In standard errors: that it says something of the labels, and of each class."""
    squares, common = np.square(labels), _common(part, labels)
    by_chance = 2 * max(overlap, 1e-12) / (len(part) * (len(part) - 1))
    of_each = common / np.sqrt(by_chance * (squares.sum(0) ** 2 - np.square(squares).sum(0)).clip(1))
    return common.sum() / np.sqrt(by_chance * alike), of_each


def _singling_out(evidence: Array) -> Array:
    """For each input, from 0 to 1: that it shows some class far better than most others, and than other inputs do."""
    if not evidence.size:
        return np.zeros(len(evidence))
    rivals = np.maximum(np.median(evidence, axis=1, keepdims=True), np.sort(evidence, axis=0)[-2]).clip(0)
    return np.asarray(np.interp((evidence - AHEAD * rivals).max(1), OF_ONE_CLASS, (0, 1)))


def _common(vectors: Array, columns: Array, others: Array | None = None) -> Array:
    """For each column, a sum over all pairs of different tasks: their vectors' product times that of their values.

    With `others`, the second task's vector is taken from those.
    """
    others = vectors if others is None else others
    with_themselves = (vectors * others).sum(1) @ np.square(columns)
    return np.asarray(((vectors.T @ columns) * (others.T @ columns)).sum(0, dtype=float) - with_themselves)
