"""Weigh a task's inputs by what they say of the labels, so that one beside the point drowns no other."""

from collections.abc import Sequence

import numpy as np

from labelsift.compute.vectors import at_most, unit
from labelsift.core import Array
from labelsift.media import Blocks, Corpus
from labelsift.models.embedder import Embedder
from labelsift.models.evidence import alike_in, common, dimensions_of, evidence_in, scaled
from labelsift.models.names import name_differences
from labelsift.networks import Encoder

JUDGED_ON = 3000  # labels
GRANTED = 0.5  # to each block, over the root of `alike`. It keeps them about equal while labels are few
OF_NAMES = 3.0  # the weight of what the names find, against what like labels have in common
BREADTH = 0.25  # a power on a block's number of dimensions, or a category would decide who a task's neighbours are
AHEAD = 3  # times the evidence of its rivals, which an input needs to single out a class
FLOOR = 0.15  # each block keeps this share of the largest factor, so that a model can still learn from it
STEPS = 16  # factors are rounded to so many, so that the work which rests on them outlasts a few more labels
# Standard errors at which an input starts to seem telling, and at which it surely is.
OF_ALL, OF_ONE_CLASS = (1, 6), (4, 8)


def embedder_for(
    corpus: Corpus, encoder: Encoder, rows: Array, applies: Array, phrases: Sequence[str] = ()
) -> Embedder:
    """The one that suits these labels. `applies` is `rows` × the classes of the `phrases`."""
    if len(rows) < 2 or (blocks := corpus.blocks(encoder)) is None:
        return Embedder(encoder)
    sample, names = at_most(len(rows), JUDGED_ON, 0), name_differences(corpus, Embedder(encoder), phrases)
    return Embedder(encoder, emphasis(corpus.embeddings(rows[sample], encoder), applies[sample], blocks, names))


def emphasis(embeddings: Array, applies: Array, blocks: Blocks, names: Array | None = None) -> Array:
    """Blocks × blocks: how much of each goes into each. `names` has a vector for each class."""
    parts, labels = list(map(scaled, blocks.split(embeddings))), np.asarray(applies - applies.mean(0), np.float32)
    alike, inputs = alike_in(labels), len(blocks.encoders)
    factors = _shares(parts, labels, blocks.mixable) / alike + np.eye(len(parts)) * GRANTED / np.sqrt(alike)
    if names is not None:  # among many classes, they tell long before two tasks have the same label
        fits = [_likeness(part, labels, own) for part, own in zip(parts, blocks.split(names), strict=True)]
        factors += OF_NAMES * np.outer(fits, fits) * blocks.mixable

    # An input that surely says something counts as much as the best one, since no other may say the same.
    overlaps = [common(part, part).sum() for part in parts]  # of any two tasks, whatever their labels
    evidence = (evidence_in(parts[n], overlaps[n], labels, alike) for n in range(inputs))
    of_all, of_each = map(np.array, zip(*evidence, strict=True))
    certainties = np.maximum(np.interp(of_all, OF_ALL, (0, 1)), np.interp(of_each.max(1), OF_ONE_CLASS, (0, 1)))
    own = np.diag_indices(inputs)
    factors[own] = np.maximum(factors[own], certainties * factors[own].max())

    # A block with few dimensions counts for less, unless it is an input that singles out some class.
    dimensions = np.array(list(map(dimensions_of, parts, overlaps)))
    breadths = (dimensions / dimensions[:inputs].max()).clip(max=1) ** BREADTH
    breadths[:inputs] = np.maximum(breadths[:inputs], _singling_out(of_each[:, labels.any(0)]))
    factors *= np.sqrt(np.outer(breadths, breadths))
    return rounded(factors)


def rounded(factors: Array) -> Array:
    return np.asarray(np.round(STEPS * factors / factors.max()) / STEPS + FLOOR * np.eye(len(factors)))


def _shares(parts: Sequence[Array], labels: Array, mixable: Array) -> Array:
    """What tasks with like labels have in common in each block, and from one block to another.

    So inputs that show a label in the same way are added up, and those of a preference are subtracted.
    """
    shares = np.zeros(mixable.shape)
    for a, b in np.argwhere(np.tril(mixable)):
        shares[a, b] = common(parts[a], labels, parts[b]).sum()
    values, axes = np.linalg.eigh(shares)  # it reads the lower triangle
    return np.asarray((axes * values.clip(0)) @ axes.T)  # below zero is chance


def _likeness(part: Array, labels: Array, names: Array) -> float:
    """About the mean cosine of a task with the name of its class, or else zero."""
    return max(float((part * (labels @ unit(names))).sum() / np.sqrt(len(labels) * np.square(labels).sum() + 1e-9)), 0)


def _singling_out(evidence: Array) -> Array:
    """For each input, from 0 to 1: that it shows some class far better than most others, and than other inputs do."""
    if not evidence.size:
        return np.zeros(len(evidence))
    rivals = np.maximum(np.median(evidence, axis=1, keepdims=True), np.sort(evidence, axis=0)[-2]).clip(0)
    return np.asarray(np.interp((evidence - AHEAD * rivals).max(1), OF_ONE_CLASS, (0, 1)))
