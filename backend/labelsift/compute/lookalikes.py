"""Pairs of nearly equal vectors, by random hyperplanes, in time that grows little faster than their number."""

import numpy as np

from labelsift.compute.vectors import blocks, single
from labelsift.core import Array

TABLES, BITS = 10, 14
BLOCK = 8192


def close_pairs(vectors: Array, within: float, seed: int) -> Array:
    """Rows of (later, earlier), sorted, for vectors less than `within` apart. It misses a few near that limit."""
    random, rows = np.random.default_rng(seed), np.arange(len(vectors))
    planes = random.standard_normal((vectors.shape[1], TABLES * (BITS + 2)), dtype=np.float32)
    sides = np.concatenate([single(block) @ planes for block in blocks(vectors, BLOCK)])
    sides -= sides.mean(0)
    found, places = [np.zeros(0, int)], np.empty_like(rows)
    for table in np.split(sides, TABLES, axis=1):
        codes = ((table[:, :BITS] > 0) @ 2 ** np.arange(BITS, dtype=np.float32)).astype(np.uint16)
        order = np.argsort(table[:, BITS], kind="stable")
        order = order[np.argsort(codes[order], kind="stable")]
        codes, table = codes[order], table[order]
        opens = np.flatnonzero(np.diff(codes, prepend=-1))
        places[order] = rows
        first = places[np.repeat(np.minimum.reduceat(order, opens), np.diff(opens, append=len(rows)))]
        # Compare each vector with its bucket's earliest, which catches many copies of one, and with the two before it.
        for one, other in ((np.s_[:], first), (np.s_[1:], np.s_[:-1]), (np.s_[2:], np.s_[:-2])):
            gaps = table[one] - table[other]
            likely = np.einsum("ij,ij->i", gaps, gaps) / table.shape[1] < 2.5 * within**2  # an estimate of the distance
            likely &= (codes[one] == codes[other]) & (order[one] != order[other])
            ends = np.sort([order[one][likely], order[other][likely]], axis=0)
            found.append(ends[1] * len(vectors) + ends[0])
    pairs, close = np.column_stack(np.divmod(np.unique(np.concatenate(found)), len(vectors))), []
    for part in np.split(pairs, range(BLOCK, len(pairs), BLOCK)):
        gaps = single(vectors[part[:, 0]]) - single(vectors[part[:, 1]])
        close.append(part[np.einsum("ij,ij->i", gaps, gaps) < within**2])
    return np.concatenate(close)
