"""Resize a batch of pictures of any sizes on a GPU, as Pillow does.

torch resizes one shape at a time, and starting its kernels for each picture takes twice as long as DINOv2 needs.
So each direction is one product of matrices for the whole batch.
"""

from collections.abc import Sequence

import numpy as np
import torch

from labelsift.core import Array


def resized_together(pictures: Sequence[Array], size: tuple[int, int], device: torch.device) -> torch.Tensor:
    """From H×W×3 bytes to N×3×H×W whole numbers. `size` is width, height."""
    shapes, pinned = np.array([one.shape[:2] for one in pictures]), device.type == "cuda"
    (tallest, widest), ends = shapes.max(0).tolist(), np.cumsum(3 * shapes.prod(1))
    staged = torch.empty(ends[-1] + 3 * widest, dtype=torch.uint8, pin_memory=pinned)
    torch.cat([torch.from_numpy(one.reshape(-1)) for one in pictures], out=staged[: ends[-1]])
    rows_left = (shapes[:, :1] - np.arange(tallest)).clip(1)
    layout = torch.from_numpy(np.column_stack([shapes, ends[:, None] - 3 * shapes[:, 1:] * rows_left]))
    layout = (layout.pin_memory() if pinned else layout).to(device, non_blocking=True)
    # Each row is read at the widest width. What follows its own end gets no weight.
    rows = staged.to(device, non_blocking=True).unfold(0, 3 * widest, 1)[layout[:, 2:]]
    planes = rows.unflatten(2, (widest, 3)).permute(0, 3, 1, 2).to(torch.float32, memory_format=torch.contiguous_format)
    with torch.autocast(device.type, enabled=False):
        narrow = _bytes(planes.flatten(1, 2) @ _weights(layout[:, 1], widest, size[0]).mT).unflatten(1, (3, tallest))
        return _bytes(_weights(layout[:, 0], tallest, size[1])[:, None] @ narrow)


def _bytes(values: torch.Tensor) -> torch.Tensor:
    """Pillow rounds and clips after each direction."""
    return values.add_(0.5).floor_().clamp_(0, 255)


def _weights(sides: torch.Tensor, longest: int, wanted: int) -> torch.Tensor:
    """Pictures × `wanted` × `longest`: the bicubic filter with a = −0.5, widened where it shrinks."""
    sides = sides[:, None, None]
    old, new = (torch.arange(0.5, count, device=sides.device) for count in (longest, wanted))
    scales = sides / wanted
    apart = (old - new[:, None] * scales).abs_().div_(scales.clamp(min=1)).clamp_(max=2)
    weights = torch.where(apart < 1, (1.5 * apart - 2.5) * apart**2 + 1, (1 - apart) * (apart - 2) ** 2 / 2)
    return weights.mul_(old < sides).div_(weights.sum(2, keepdim=True))
