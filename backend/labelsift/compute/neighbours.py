"""Nearest neighbours in blocks, so memory does not grow with the product of the two sets."""

from typing import Any

import numpy as np
import torch

from labelsift.compute.cluster import heavy
from labelsift.compute.devices import pick_device, to_device
from labelsift.compute.vectors import at_most, blocks
from labelsift.core import Array

EXACT = 100_000  # where both sets are larger, a CPU searches approximately; a GPU, from ten times that
GROUP = 32
CELLS = {"cpu": 2**23}  # similarities held at once; on a GPU, 2**27
RECALL, TRIED = 0.98, 500  # an approximate search aims for this on so many queries, so the whole stays above 0.95
BLOCK = 65_536


@heavy
@torch.inference_mode()
def nearest(
    queries: Array, base: Array, k: int, *, euclidean: bool = False, skip: Array | None = None, device: str = "auto"
) -> tuple[Array, Array]:
    """For each query, the `k` closest rows of `base`, closest first: inner products or distances, and rows.

    `skip` names one row of `base` for each query, usually itself, that may not be its neighbour.
    `k` is cut to the rows there are.
    """
    k = max(min(k, len(base) - (skip is not None)), 0)
    if k == 0 or len(queries) == 0:
        return np.zeros((len(queries), k), np.float32), np.zeros((len(queries), k), int)
    if min(len(base), len(queries)) > EXACT * (1 if pick_device(device).type == "cpu" else 10):
        return approximate(queries, base, k, euclidean=euclidean, skip=skip)
    points, asked = to_device(base, device), to_device(queries, device)
    if euclidean:  # distances lose less precision near the origin
        centre = points.mean(0)
        points, asked = points - centre, asked - centre
    bias = -points.square().sum(1) / 2 if euclidean else None
    count, width = len(points), -(-len(points) // GROUP) * GROUP
    step = min(max(CELLS.get(points.device.type, 2**27) // width, 32), len(asked))
    block = torch.full((step, width), -torch.inf, device=points.device)
    values = torch.empty(len(asked), k, device=points.device)
    rows = torch.empty(len(asked), k, dtype=torch.long, device=points.device)
    for start in range(0, len(asked), step):
        part = asked[start : start + step]
        scores = block[: len(part)]
        if bias is None:
            torch.mm(part, points.T, out=scores[:, :count])
        else:
            torch.addmm(bias, part, points.T, out=scores[:, :count])
        if skip is not None:
            scores[torch.arange(len(part)), torch.as_tensor(skip[start : start + step])] = -torch.inf
        top, found = top_k(scores, k)
        rows[start : start + step] = found
        values[start : start + step] = (part[:, None] - points[found]).norm(dim=2) if euclidean else top
    return values.cpu().numpy(), rows.cpu().numpy()


def top_k(scores: torch.Tensor, k: int) -> tuple[torch.Tensor, torch.Tensor]:
    """As `torch.topk` along rows, and several times as fast on a CPU when they are long.

    The k best cells lie in the k groups with the best maxima, and maxima are cheap.
    """
    groups = scores.shape[1] // GROUP
    if groups < 4 * k or scores.shape[1] % GROUP:
        return tuple(scores.topk(k))  # type: ignore[return-value]
    best = scores.view(len(scores), GROUP, groups).amax(1).topk(k, sorted=False).indices
    columns = (best[:, :, None] + groups * torch.arange(GROUP, device=scores.device)).flatten(1)
    top = scores.gather(1, columns).topk(k)
    return top.values, columns.gather(1, top.indices)


def approximate(queries: Array, base: Array, k: int, *, euclidean: bool, skip: Array | None) -> tuple[Array, Array]:
    """As `nearest`, by a faiss inverted-file index. It searches as many lists as a sample of the queries needs."""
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

    parts = [index.search(np.ascontiguousarray(block, np.float32), wanted) for block in blocks(queries, BLOCK)]
    values, rows = (np.concatenate(column) for column in zip(*parts, strict=True))
    if (short := np.flatnonzero((rows < 0).any(1))).size:  # too few were found, so search these exactly
        values[short], rows[short] = faiss.knn(np.ascontiguousarray(queries[short], np.float32), base, wanted, metric)
    if skip is not None:
        kept = np.argsort(rows == skip[:, None], axis=1, kind="stable")[:, :k]
        values, rows = np.take_along_axis(values, kept, 1), np.take_along_axis(rows, kept, 1)
    return np.sqrt(np.maximum(values, 0)) if euclidean else values, rows
