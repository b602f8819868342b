"""Small operations on rows of vectors that need no device."""

import numpy as np

from labelsift.core import Array


def single(values: Array) -> Array:
    """As float32. Large float16 arrays go through torch, which converts them ten times as fast as NumPy."""
    if values.dtype != np.float16 or values.size < 2**20:
        return np.asarray(values, np.float32)
    import torch

    return torch.from_numpy(np.require(values, requirements=["C", "W"])).float().numpy()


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


def blocks(rows: Array, size: int) -> list[Array]:
    """Consecutive slices of up to `size` rows."""
    return [rows[at : at + size] for at in range(0, len(rows), size)]


def main_directions(centred: Array, count: int, seed: int) -> Array:
    """As columns, the strongest first. There are fewer if the rows are few or short."""
    from sklearn.utils.extmath import randomized_svd

    return np.asarray(randomized_svd(centred, count, n_iter=2, random_state=seed)[2].T)


def compact(parts: list[Array], *, width: int, seed: int) -> list[Array]:
    """The parts, centred together, cut to their `width` main directions, and scaled to length one."""
    filled = [part for part in parts if len(part)]
    sample = np.concatenate([part[at_most(len(part), 4000, seed)] for part in filled]).astype(np.float32)
    centre = sample.mean(0)
    if min(sample.shape) <= width:
        return [unit(part, centre) for part in parts]
    axes = main_directions(sample - centre, width, seed)
    return [unit(part @ axes, centre @ axes) for part in parts]
