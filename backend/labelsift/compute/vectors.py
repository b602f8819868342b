"""Small operations on rows of vectors that need no device."""

import numpy as np

from labelsift.types import Array


def unit(vectors: Array, centre: Array | float = 0.0) -> Array:
    """Rows moved by `centre` and scaled to length one. A zero row stays zero."""
    moved = np.subtract(vectors, centre, dtype=np.float32)
    moved /= np.maximum(np.sqrt(np.einsum("ij,ij->i", moved, moved)), 1e-12)[:, None]
    return np.asarray(moved)


def at_most(count: int, limit: int, seed: int) -> Array:
    """All row numbers below `count`, or a sorted random `limit` of them."""
    if count <= limit:
        return np.arange(count)
    return np.sort(np.random.default_rng(seed).choice(count, limit, replace=False))
