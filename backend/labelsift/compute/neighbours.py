"""Nearest neighbours in blocks, so memory does not grow with the product of the two sets."""

import warnings

import numpy as np
import torch

from labelsift.compute.cluster import heavy
from labelsift.compute.devices import pick_device, to_device
from labelsift.compute.products import linear
from labelsift.compute.vectors import at_most, blocks
from labelsift.core import Array
from labelsift.core.progress import advance

EXACT = 100_000  # above so many rows, and their square in comparisons, a search is approximate; on CUDA, ten times
GROUP = 32
CELLS = {"cpu": 2**23}  # similarities held at once; on a GPU, 2**27
COMPARED = 16_000  # an approximate search compares each query with about so many rows, and at most twice that
CLUSTER, MOST_CLUSTERS, PROBES = 1000, 4096, 64  # rows in a cluster, on average; clusters that a query may search
BLOCK = 131_072
LONG = 2**30  # comparisons, from which a search reports its progress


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
    most = EXACT * (10 if pick_device(device).type == "cuda" else 1)
    if len(base) > most and len(base) * len(queries) > most**2:
        return approximate(queries, base, k, euclidean=euclidean, skip=skip, device=device)
    return _exact(queries, base, k, euclidean, skip, device)


def _exact(
    queries: Array, base: Array, k: int, euclidean: bool, skip: Array | None, device: str
) -> tuple[Array, Array]:
    points, asked = to_device(base, device), to_device(queries, device)
    if euclidean:  # distances lose less precision near the origin
        centre = points.mean(0)
        points, asked = points - centre, asked - centre
    bias = -points.square().sum(1) / 2 if euclidean else None
    cells = max(len(points), k * points.shape[1] * euclidean)  # for each query: its similarities, or its differences
    step = min(max(CELLS.get(points.device.type, 2**27) // cells, 32), len(asked))
    values = torch.empty(len(asked), k, device=points.device)
    rows = torch.empty(len(asked), k, dtype=torch.long, device=points.device)
    for start in range(0, len(asked), step):
        part = asked[start : start + step]
        scores = linear(part, points, bias)
        if skip is not None:
            scores[torch.arange(len(part)), torch.as_tensor(skip[start : start + step])] = -torch.inf
        top, found = top_k(scores, k)
        rows[start : start + step] = found
        values[start : start + step] = (part[:, None] - points[found]).norm(dim=2) if euclidean else top
        if len(asked) * len(points) > LONG:
            advance(start + len(part), len(asked))
    return values.cpu().numpy(), rows.cpu().numpy()


def top_k(scores: torch.Tensor, k: int) -> tuple[torch.Tensor, torch.Tensor]:
    """As `torch.topk` along rows, and several times as fast on a CPU when they are long.

    The k best cells lie in the k groups with the best maxima, or among those left over, and maxima are cheap.
    """
    groups = scores.shape[1] // GROUP
    if groups < 4 * k:
        return tuple(scores.topk(k))  # type: ignore[return-value]
    best = scores[:, : GROUP * groups].unflatten(1, (GROUP, groups)).amax(1).topk(k, sorted=False).indices
    columns = (best[:, :, None] + groups * torch.arange(GROUP, device=scores.device)).flatten(1)
    left_over = torch.arange(GROUP * groups, scores.shape[1], device=scores.device)
    columns = torch.cat([columns, left_over.expand(len(scores), -1)], 1)
    top = scores.gather(1, columns).topk(k)
    return top.values, columns.gather(1, top.indices)


def approximate(
    queries: Array, base: Array, k: int, *, euclidean: bool, skip: Array | None, device: str = "auto"
) -> tuple[Array, Array]:
    """As `nearest`, in a time that is linear in the queries: each searches only its nearest clusters of the base.

    Where the vectors have no structure that clusters can follow, a neighbour is close but often not the closest.
    """
    centres, members = _clusters(base, device)
    sizes, wanted, sign = np.array(list(map(len, members))), k + (skip is not None), 1 if euclidean else -1
    costs: Array = np.full((len(queries), wanted), np.inf, np.float32)  # lower is closer
    rows: Array = np.zeros(costs.shape, int)
    for block in blocks(np.arange(len(queries)), BLOCK):
        probes = _exact(queries[block], centres, min(PROBES, len(centres)), euclidean, None, device)[1]
        owners, turns = np.nonzero(sizes[probes].cumsum(1) - sizes[probes] < COMPARED)
        done = 0
        for own, pairs in zip(members, _grouped(probes[owners, turns], len(members)), strict=True):
            asked = block[owners[pairs]]
            if len(asked):
                values, places = _exact(queries[asked], base[own], min(wanted, len(own)), euclidean, None, device)
                both = np.hstack([costs[asked], sign * values]), np.hstack([rows[asked], own[places]])
                costs[asked], rows[asked] = _lowest(*both, wanted)
                advance(block[0].item() + (done := done + len(asked)) * len(block) // len(owners), len(queries))
    if len(short := np.flatnonzero(np.isinf(costs).any(1))):  # their clusters held too few rows
        values, rows[short] = _exact(queries[short], base, wanted, euclidean, None, device)
        costs[short] = sign * values
    if skip is not None:
        costs, rows = _lowest(np.where(rows == skip[:, None], np.inf, costs), rows, k)
    return sign * costs, rows


def _clusters(base: Array, device: str) -> tuple[Array, list[Array]]:
    """Their centres, and their rows. Only near copies fill a cluster beyond `COMPARED`, so that many stand for all."""
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    count = min(-(-len(base) // CLUSTER), MOST_CLUSTERS)
    sample = np.asarray(base[at_most(len(base), 40 * count, 0)], np.float32)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # copies can leave a cluster empty
        centres = KMeans(count, init="random", n_init=1, max_iter=8, random_state=0).fit(sample).cluster_centers_
    homes = np.concatenate([_exact(part, centres, 1, True, None, device)[1][:, 0] for part in blocks(base, BLOCK)])
    used, homes = np.unique(homes, return_inverse=True)
    return centres[used], [rows[:COMPARED] for rows in _grouped(homes, len(used))]


def _grouped(clusters: Array, count: int) -> list[Array]:
    """The positions that belong to each cluster."""
    return np.split(np.argsort(clusters, kind="stable"), np.bincount(clusters, minlength=count).cumsum()[:-1])


def _lowest(costs: Array, rows: Array, k: int) -> tuple[Array, Array]:
    kept = np.argsort(costs, axis=1, kind="stable")[:, :k]
    return np.take_along_axis(costs, kept, 1), np.take_along_axis(rows, kept, 1)
