"""A Gaussian-kernel ridge classifier on landmarks (Nyström), whose leave-one-out scores come in closed form."""

import numpy as np
import torch

from labelsift.compute.cluster import heavy
from labelsift.compute.devices import to_device
from labelsift.compute.products import linear
from labelsift.compute.vectors import at_most
from labelsift.core import Array

LANDMARKS = 2000
RIDGE = 0.05
BLOCK = 4096


@heavy
@torch.inference_mode()
def kernel_scores(
    asked: Array, known: Array, labels: Array, *, classes: int, left_out: int, seed: int, device: str
) -> tuple[Array, Array]:
    """Class scores for `asked`, and for each of the first `left_out` of `known` as if it were not known.

    All vectors have length one.
    """
    landmarks = to_device(known[at_most(len(known), LANDMARKS, seed)], device)
    sharpness = 1.5 / max(1 - float((landmarks @ landmarks.T).median()), 0.1)

    def kernel(vectors: torch.Tensor) -> torch.Tensor:
        return linear(vectors, landmarks).sub_(1).mul_(sharpness).exp_()

    def blocks(vectors: Array) -> tuple[torch.Tensor, ...]:
        return torch.split(to_device(vectors, device), BLOCK)

    # Normal equations square the conditioning, so the kernel is whitened before they are summed.
    own = kernel(landmarks).cpu().double()
    identity = torch.eye(len(own))
    root = torch.linalg.cholesky(own + 1e-3 * identity)
    whiten = torch.linalg.solve_triangular(root, identity.double(), upper=False).T.to(landmarks)
    wanted = torch.nn.functional.one_hot(torch.as_tensor(labels), classes).to(landmarks)
    gram, moment = RIDGE * identity.to(landmarks), torch.zeros(len(own), classes).to(landmarks)
    for part, truth in zip(blocks(known), wanted.split(BLOCK), strict=True):
        features = kernel(part) @ whiten
        gram.addmm_(features.T, features)
        moment.addmm_(features.T, truth)
    inverse = torch.linalg.inv(gram.cpu().double()).float().to(landmarks.device)
    weights = whiten @ (inverse @ moment)

    held = []
    for part, truth in zip(blocks(known[:left_out]), wanted[:left_out].split(BLOCK), strict=True):
        near = kernel(part)
        features = near @ whiten
        leverage = ((features @ inverse) * features).sum(1, keepdim=True).clamp(max=0.999)
        held.append((near @ weights - leverage * truth) / (1 - leverage))
    scores = torch.cat([kernel(part) @ weights for part in blocks(asked)])
    return np.asarray(scores.cpu()), np.asarray(torch.cat(held).cpu())
