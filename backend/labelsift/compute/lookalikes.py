"""Pairs of nearly equal vectors, by random hyperplanes, in time that grows little faster than their number."""

import numpy as np

from labelsift.types import Array

TABLES, BITS = 10, 14
BLOCK = 8192


def close_pairs(vectors: Array, within: float, seed: int) -> Array:
    """Rows of (later, earlier), sorted, for vectors less than `within` apart. It misses a few near that limit."""
    random, rows = np.random.default_rng(seed), np.arange(len(vectors))
    planes = random.standard_normal((vectors.shape[1], TABLES * (BITS + 2)), dtype=np.float32)
    sides = np.concatenate([vectors[at : at + BLOCK].astype(np.float32) @ planes for at in rows[::BLOCK]])
    sides -= sides.mean(0)
    found = [np.zeros(0, int)]
    for table in np.split(sides, TABLES, axis=1):
        codes = (table[:, :BITS] > 0) @ (1 << np.arange(BITS))
        _, first, bucket = np.unique(codes, return_index=True, return_inverse=True)
        order = np.lexsort((table[:, BITS], codes))
        # Each is tried against its bucket's first, which stands for a flood, and against those beside it.
        for one, other in ((rows, first[bucket]), (order[1:], order[:-1]), (order[2:], order[:-2])):
            together = (codes[one] == codes[other]) & (one != other)
            later, earlier = np.maximum(one, other)[together], np.minimum(one, other)[together]
            likely = np.square(table[later] - table[earlier]).mean(1) < 2.5 * within**2  # an estimate of the distance
            found.append(later[likely] * len(vectors) + earlier[likely])
    pairs, close = np.column_stack(np.divmod(np.unique(np.concatenate(found)), len(vectors))), []
    for part in np.split(pairs, range(BLOCK, len(pairs), BLOCK)):
        gaps = np.subtract(vectors[part[:, 0]], vectors[part[:, 1]], dtype=np.float32)
        close.append(part[np.einsum("ij,ij->i", gaps, gaps) < within**2])
    return np.concatenate(close)
