"""Structural similarity (Wang et al., 2004) in batches, with an 11×11 Gaussian window of σ 1.5.

Images are uint8, N×H×W×C. Results are those of scikit-image's `structural_similarity` with
`gaussian_weights=True, use_sample_covariance=False`.
"""

import numpy as np
import torch

from labelsift.compute.devices import to_device
from labelsift.core import Array

WINDOW, SIGMA = 11, 1.5
C1, C2 = 0.01**2, 0.03**2
CELLS = {"cpu": 2**18}  # values worked on at once, few enough to stay in a core's cache; on a GPU, 2**26
ROWS = 128


def _window(like: torch.Tensor) -> torch.Tensor:
    weights = torch.exp(-((torch.arange(WINDOW) - WINDOW // 2) ** 2) / (2 * SIGMA**2))
    return (weights / weights.sum()).to(like)


def _planes(images: Array, device: str) -> torch.Tensor:
    """N×C×H×W in [0, 1]."""
    return (to_device(images, device) / 255).permute(0, 3, 1, 2).contiguous()


def _patches(images: Array, device: str) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """Positions × images × values: the window's pixels, centred and weighted; their mean; their variance."""
    planes = _planes(images, device)
    weights = torch.outer(_window(planes), _window(planes)).flatten()
    patches = planes.unfold(2, WINDOW, 1).unfold(3, WINDOW, 1).permute(1, 2, 3, 0, 4, 5)
    patches = patches.reshape(-1, len(planes), WINDOW**2)
    means = (patches @ weights)[..., None]
    patches = (patches - means).mul_(weights.sqrt())
    return patches, means, torch.linalg.vector_norm(patches, dim=2, keepdim=True).square()


@torch.inference_mode()
def all_pairs(first: Array, second: Array, device: str = "auto") -> Array:
    """The SSIM of every pair, `first` × `second`. At each position of the window, its factors are matrix products."""
    result = np.empty((len(first), len(second)), np.float32)
    for column in range(0, len(second), 4 * ROWS):
        theirs, mean, variance = _patches(second[column : column + 4 * ROWS], device)
        one, square = torch.ones_like(mean), mean.square()
        right = [
            (2 * theirs).mT,
            torch.cat([2 * mean, C1 * one], 2).mT,
            torch.cat([one, variance, square, square * variance], 2).mT,
        ]
        for row in range(0, len(first), ROWS):
            block = _block(first[row : row + ROWS], right, device)
            result[row : row + ROWS, column : column + 4 * ROWS] = block.cpu().numpy()
    return result


def _block(images: Array, right: list[torch.Tensor], device: str) -> torch.Tensor:
    ours, mean, variance = _patches(images, device)
    one, light, contrast = torch.ones_like(mean), mean.square() + C1, variance + C2
    left = [ours, torch.cat([mean, one], 2), torch.cat([light * contrast, light, contrast, one], 2)]
    total = ours.new_zeros(len(images), right[0].shape[2])
    step = max(CELLS.get(ours.device.type, 2**26) // total.numel(), 1)
    for at in range(0, len(ours), step):
        structure, brightness, below = (
            torch.bmm(own[at : at + step], other[at : at + step]) for own, other in zip(left, right, strict=True)
        )
        total += structure.add_(C2).mul_(brightness).div_(below).sum(0)
    return total / len(ours)


@torch.inference_mode()
def chosen_pairs(first: Array, second: Array, chosen: Array, device: str = "auto") -> Array:
    """Each image of `first` against the rows of `second` that its row of `chosen` names."""
    used, chosen = np.unique(chosen, return_inverse=True)
    ours, theirs = _planes(first, device), _planes(second[used], device)
    down, across = (_blur(size, ours) for size in ours.shape[2:])

    def blurred(planes: torch.Tensor) -> torch.Tensor:
        return (planes @ across).mT @ down

    def moments(planes: torch.Tensor) -> list[torch.Tensor]:
        """Pixels are centred, or variances would lose their precision in bright images."""
        level = planes.mean((2, 3), keepdim=True)
        offset = blurred(centred := planes - level)
        return [centred, offset, offset + level, blurred(centred.square()) - offset.square()]

    left, right = moments(ours), moments(theirs)
    rows = torch.as_tensor(chosen.reshape(len(first), -1), device=ours.device)
    step, parts = max(CELLS.get(ours.device.type, 2**26) // (rows.shape[1] * ours[0].numel()), 1), []
    for at in range(0, len(rows), step):
        x, offset_x, mean_x, variance_x = (part[at : at + step, None] for part in left)
        y, offset_y, mean_y, variance_y = (part[rows[at : at + step]] for part in right)
        above = (2 * (blurred(y.mul_(x)) - offset_x * offset_y) + C2).mul_(2 * mean_x * mean_y + C1)
        below = (variance_x + C2 + variance_y).mul_(mean_x.square() + C1 + mean_y.square())
        parts.append(above.div_(below).mean((2, 3, 4)))
    return np.asarray(torch.cat(parts).cpu())


def _blur(size: int, like: torch.Tensor) -> torch.Tensor:
    """Pixels × positions: a product with it applies the window along one axis."""
    matrix = like.new_zeros(size, size - WINDOW + 1)
    for position in range(matrix.shape[1]):
        matrix[position : position + WINDOW, position] = _window(like)
    return matrix
