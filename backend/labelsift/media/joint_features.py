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
from labelsift.media.blocks import Blocks

COMPARED = 6  # pairs of inputs; the first input's come first
DIRECTION = 1.25  # more helps labels that are about the pair, and harms those that are about one input
AT_A_TIME = 256  # tasks
WIDEST, FOR_PAIRS = 4096, 512  # the inputs keep columns of their own if that leaves so many for the comparisons


def joint_features(embeddings: Sequence[Array], encoders: Sequence[str]) -> Array:
    """A few tasks at a time, since the comparisons are several times as wide before they are folded."""
    starts = range(0, max(len(embeddings[0]), 1), AT_A_TIME)
    parts = ([one[start : start + AT_A_TIME] for one in embeddings] for start in starts)
    return np.concatenate([_folded(np.hstack(_blocks(own, encoders)), _kept_apart(own)) for own in parts])


def joint_words(words: Sequence[Array], encoders: Sequence[str]) -> Array:
    """Phrases among the `joint_features`, from each input's vectors for them. They say nothing of any pair."""
    blocks = _blocks(words, encoders)
    return _folded(np.hstack([*blocks[: len(words)], *map(np.zeros_like, blocks[len(words) :])]), _kept_apart(words))


def joint_blocks(embeddings: Sequence[Array], encoders: Sequence[str]) -> Blocks | None:
    """Of the `joint_features`. Comparisons that are folded make one block. None if the inputs are folded too."""
    widths, apart = [block.shape[1] for block in _blocks(embeddings, encoders)], _kept_apart(embeddings)
    if sum(widths) <= WIDEST:
        return Blocks(widths, list(encoders))
    return Blocks([*widths[: len(encoders)], WIDEST - apart], list(encoders)) if apart else None


def _blocks(embeddings: Sequence[Array], encoders: Sequence[str]) -> list[Array]:
    """Each input at length one; then for each pair |u − v|, its direction, and the cosine."""
    pairs = [(a, b) for a, b in combinations(range(len(encoders)), 2) if encoders[a] == encoders[b]][:COMPARED]
    blocks, weight = list(map(unit, embeddings)), np.float32(max(len(pairs), 1) ** -0.5)
    for a, b in pairs:
        # Where two inputs are alike, `gap` is too small for the head to see what the difference is.
        gap, cosine = abs(blocks[a] - blocks[b]), np.einsum("ij,ij->i", blocks[a], blocks[b])[:, None]
        blocks += [weight * one for one in (gap, DIRECTION * unit(gap), cosine)]
    return blocks


def _kept_apart(embeddings: Sequence[Array]) -> int:
    width = sum(one.shape[1] for one in embeddings)
    return width if width <= WIDEST - FOR_PAIRS else 0


def _folded(vectors: Array, apart: int) -> Array:
    """No wider than `WIDEST`. Further columns are shuffled onto those after `apart`, which roughly keeps distances."""
    folded, room = np.ascontiguousarray(vectors[:, :WIDEST]), WIDEST - apart
    for start in range(WIDEST, vectors.shape[1], room):
        further, random = vectors[:, start : start + room], np.random.RandomState(start)  # its stream never changes
        signs = random.choice(np.array([-1, 1], np.float32), further.shape[1])
        folded[:, apart + random.permutation(room)[: further.shape[1]]] += further * signs
    return folded
