"""One vector for a task from those of its inputs.

Side by side, they let a linear head judge each input, but not whether two agree. So inputs that share an encoder are
also compared, as in InferSent (Conneau et al., arXiv 1705.02364). Of its u × v only the sum is kept: with few labels,
the single products are more noise than help.
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from labelsift.compute.vectors import unit
from labelsift.core import Array
from labelsift.media.corpus import Blocks

COMPARED = 6  # pairs of inputs; the first input's come first
DIRECTION = 1.25  # more helps labels that are about the pair, and harms those that are about one input
WIDEST = 4096


def joint_features(embeddings: Sequence[Array], encoders: Sequence[str]) -> Array:
    """Each input at length one; then for each pair |u − v|, its direction, and the cosine."""
    own = list(map(unit, embeddings))
    pairs = [(own[a], own[b]) for a, b in _compared(encoders)]
    blocks, weight = list(own), np.float32(max(len(pairs), 1) ** -0.5)
    for one, other in pairs:
        # Where two inputs are alike, `gap` is too small for the head to see what the difference is.
        gap, cosine = abs(one - other), np.einsum("ij,ij->i", one, other)[:, None]
        blocks.append(weight * np.hstack([gap, DIRECTION * unit(gap), cosine]))
    return _folded(np.hstack(blocks))


def joint_words(words: Sequence[Array], encoders: Sequence[str]) -> Array:
    """Phrases among the `joint_features`, from each input's vectors for them. They say nothing of any pair."""
    own, width = np.hstack(list(map(unit, words))), sum(_widths(words, encoders))
    return _folded(np.pad(own, [(0, 0), (0, width - own.shape[1])]))


def joint_blocks(embeddings: Sequence[Array], encoders: Sequence[str]) -> Blocks | None:
    """Of the `joint_features`. None if those are folded, and so mixed."""
    widths = _widths(embeddings, encoders)
    return Blocks(widths, len(embeddings)) if sum(widths) <= WIDEST else None


def _compared(encoders: Sequence[str]) -> list[tuple[int, int]]:
    return [(a, b) for a, b in combinations(range(len(encoders)), 2) if encoders[a] == encoders[b]][:COMPARED]


def _widths(embeddings: Sequence[Array], encoders: Sequence[str]) -> list[int]:
    own = [one.shape[1] for one in embeddings]
    return [*own, *(width for a, _ in _compared(encoders) for width in (own[a], own[a], 1))]


def _folded(vectors: Array) -> Array:
    """No wider than `WIDEST`. Columns beyond that are shuffled onto the first, which roughly keeps distances."""
    folded = np.ascontiguousarray(vectors[:, :WIDEST])
    for start in range(WIDEST, vectors.shape[1], WIDEST):
        further, random = vectors[:, start : start + WIDEST], np.random.RandomState(start)  # its stream never changes
        signs = random.choice(np.array([-1, 1], np.float32), further.shape[1])
        folded[:, random.permutation(WIDEST)[: further.shape[1]]] += further * signs
    return folded
