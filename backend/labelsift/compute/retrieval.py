"""SSIM neighbours as in Algorithm 1 of RTS (Sun et al.): the likeliest class, a shortlist by hash, then SSIM."""

import numpy as np
import torch

from labelsift.compute.devices import to_device
from labelsift.compute.products import linear
from labelsift.compute.ssim import all_pairs, chosen_pairs
from labelsift.compute.vectors import at_most, blocks
from labelsift.core import Array

SAMPLED = 100  # reference images that stand for the classes, in all
MEMBERS = 20_000  # a larger class is sampled, so that the work for each image is bounded
SHORTLIST = 0.3
FINALISTS = 30  # our addition: of the shortlist, only those nearest by pixels get an SSIM
BLOCK = 1024


def hashes(images: Array) -> Array:
    """The 64-bit DCT hash, as ±1: whether each of the lowest frequencies is above their median."""
    from scipy.fft import dctn

    low = dctn(images.mean(3, dtype=np.float32), axes=(1, 2))[:, :8, :8].reshape(len(images), 64)
    return np.where(low > np.median(low, axis=1, keepdims=True), 1, -1).astype(np.float32)


def ssim_neighbours(images: Array, reference: Array, labels: Array, *, k: int, seed: int, device: str) -> Array:
    """Images × 2 × `k`: SSIM values, best first, and their rows of `reference`. A small class repeats its last."""
    names = np.unique(labels)
    classes = [np.flatnonzero(labels == label) for label in names]
    samples = [rows[at_most(len(rows), max(SAMPLED // len(classes), 1), seed)] for rows in classes]
    sizes = np.array([len(rows) for rows in samples])
    likeness = all_pairs(images, reference[np.concatenate(samples)], device)
    likeliest = (np.add.reduceat(likeness, np.cumsum(sizes) - sizes, axis=1) / sizes).argmax(1)
    return within_classes(images, names[likeliest], reference, labels, k=k, device=device)


def within_classes(images: Array, classes: Array, reference: Array, labels: Array, *, k: int, device: str) -> Array:
    """As `ssim_neighbours`, where each image's class is given. The reference must have all those classes."""
    found = np.zeros((len(images), 2, k), np.float32)
    for label in np.unique(classes):
        rows, asked = np.flatnonzero(labels == label), np.flatnonzero(classes == label)
        rows = rows[at_most(len(rows), MEMBERS, 0)]
        chosen = _finalists(images[asked], reference[rows], device)
        for part, theirs in zip(blocks(asked, BLOCK), blocks(rows[chosen], BLOCK), strict=True):
            values = chosen_pairs(images[part], reference, theirs, device)
            best = np.argsort(-values, axis=1)[:, np.minimum(np.arange(k), values.shape[1] - 1)]
            found[part] = np.stack([np.take_along_axis(array, best, 1) for array in (values, theirs)], axis=1)
    return found


@torch.inference_mode()
def _finalists(images: Array, members: Array, device: str) -> Array:
    count = min(FINALISTS, len(members))
    listed = max(round(SHORTLIST * len(members)), count)
    theirs, their_hashes = to_device(members, device).flatten(1) / 255, to_device(hashes(members), device)
    bias, parts = -theirs.square().sum(1) / 2, []
    for part in blocks(images, BLOCK):
        agreement = linear(to_device(hashes(part), device), their_hashes).cpu().numpy().astype(np.int8)
        outside = agreement < np.partition(agreement, -listed, axis=1)[:, -listed, None]
        closeness = linear(to_device(part, device).flatten(1) / 255, theirs, bias)
        parts.append(closeness.masked_fill_(torch.as_tensor(outside, device=bias.device), -torch.inf).topk(count)[1])
    return np.asarray(torch.cat(parts).cpu())
