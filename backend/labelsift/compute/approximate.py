"""Approximate neighbours for large sets, from a faiss inverted-file index that is sized to the set."""

from typing import Any

import numpy as np

from labelsift.compute.vectors import at_most
from labelsift.core import Array

RECALL = 0.98  # aimed for on a sample, so that the whole stays above 0.95
TRIED = 500
BLOCK = 65_536


def approximate(queries: Array, base: Array, k: int, *, euclidean: bool, skip: Array | None) -> tuple[Array, Array]:
    """As `nearest`. It searches as many lists as a sample of the queries needs to find its true neighbours."""
    import faiss

    base, wanted = np.ascontiguousarray(base, np.float32), k + (skip is not None)
    metric, lists = faiss.METRIC_L2 if euclidean else faiss.METRIC_INNER_PRODUCT, int(2 * len(base) ** 0.5)
    index: Any = faiss.index_factory(base.shape[1], f"IVF{lists},Flat", metric)
    index.cp.niter, index.cp.min_points_per_centroid = 8, 1
    index.train(base[at_most(len(base), 40 * lists, 0)])
    index.add(base)

    sample = np.ascontiguousarray(queries[at_most(len(queries), TRIED, 0)], np.float32)
    exact, sign = faiss.knn(sample, base, wanted, metric)[0], 1 if euclidean else -1
    index.nprobe = 4
    while index.nprobe < lists:
        found = index.search(sample, wanted)[0][:, wanted - k :]
        if np.mean(sign * found <= sign * exact[:, -1:] + 1e-5 * (1 + abs(exact[:, -1:]))) >= RECALL:
            break
        index.nprobe += index.nprobe // 2

    blocks = (np.ascontiguousarray(queries[at : at + BLOCK], np.float32) for at in range(0, len(queries), BLOCK))
    parts = [index.search(block, wanted) for block in blocks]
    values, rows = (np.concatenate(column) for column in zip(*parts, strict=True))
    if (short := np.flatnonzero((rows < 0).any(1))).size:  # too few were found, so search these exactly
        values[short], rows[short] = faiss.knn(np.ascontiguousarray(queries[short], np.float32), base, wanted, metric)
    if skip is not None:
        kept = np.argsort(rows == skip[:, None], axis=1, kind="stable")[:, :k]
        values, rows = np.take_along_axis(values, kept, 1), np.take_along_axis(rows, kept, 1)
    return np.sqrt(np.maximum(values, 0)) if euclidean else values, rows
