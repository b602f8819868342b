"""Greedy weighted coverage under a Gaussian kernel."""

import numpy as np
import torch

from labelsift.compute.cluster import heavy
from labelsift.compute.devices import one_thread, to_device
from labelsift.compute.products import linear
from labelsift.core import Array

RECHECK = 12


@heavy
@one_thread()
@torch.inference_mode()
def herd(
    candidates: Array, points: Array, weights: Array, closest: Array, *, picks: int, sharpness: float, device: str
) -> Array:
    """Rows of `candidates` in the order picked. All vectors have length one.

    `closest` is each point's highest cosine with anything already covered.
    """

    def kernel(cosine: torch.Tensor) -> torch.Tensor:
        return cosine.sub_(1).mul_(2 * sharpness).exp_()

    reach = kernel(linear(to_device(candidates, device), to_device(points, device)))
    covered, weight = kernel(to_device(closest, device).clone()), to_device(weights, device)

    def gain(rows: torch.Tensor) -> torch.Tensor:
        return reach[rows].sub_(covered).clamp_(min=0) @ weight

    # Gains only fall, so an old one is an upper bound, and few need working out again for each pick.
    bounds = torch.cat([gain(rows) for rows in torch.arange(len(reach), device=reach.device).split(256)])
    order: list[int] = []
    for _ in range(min(picks, len(reach))):
        while True:
            top = bounds.topk(min(RECHECK, len(reach) - len(order))).indices
            bounds[top] = fresh = gain(top)
            if fresh.max() >= bounds.max():
                break
        best = int(top[fresh.argmax()])
        order.append(best)
        bounds[best] = -1
        covered = torch.maximum(covered, reach[best])
    return np.array(order, int)
