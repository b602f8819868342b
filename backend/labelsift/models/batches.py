"""Batches for any network: making them, and pooling what comes out."""

import re
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TypeVar

import numpy as np
import torch
from PIL import Image

from labelsift.types import Array, Content

T = TypeVar("T")
U = TypeVar("U")
BATCH = 32


def in_batches(
    contents: Sequence[Content], run: Callable[[list[Content]], dict[str, torch.Tensor]]
) -> dict[str, Array]:
    """Texts of like length go together, so that little is padding. Results are in the order given."""
    order = np.argsort([len(item) if isinstance(item, str) else 0 for item in contents], kind="stable")
    results = [
        one
        for at in range(0, len(order), BATCH)
        for one in halving([contents[row] for row in order[at : at + BATCH]], run)
    ]
    back = np.argsort(order)
    return {name: torch.cat([part[name] for part in results]).float().cpu().numpy()[back] for name in results[0]}


def halving(batch: list[T], run: Callable[[list[T]], U]) -> list[U]:
    """The results of `run` on the batch, or on its halves where it does not fit in memory."""
    try:
        return [run(batch)]
    except (RuntimeError, MemoryError) as error:
        if len(batch) < 2 or not out_of_memory(error):
            raise
    torch.cuda.empty_cache()  # only now has the traceback let go of the tensors
    return [*halving(batch[: len(batch) // 2], run), *halving(batch[len(batch) // 2 :], run)]


def out_of_memory(error: BaseException) -> bool:
    """MPS and the CPU raise plain `RuntimeError`."""
    return isinstance(error, torch.OutOfMemoryError | MemoryError) or bool(
        re.search("out of memory|allocate memory", str(error))
    )


def half_precision(device: torch.device, wanted: bool = True) -> AbstractContextManager[object]:
    return torch.autocast(device.type, torch.float16) if wanted and device.type != "cpu" else nullcontext()


def pixels(contents: Sequence[Content], size: tuple[int, int], mode: str = "RGB") -> torch.Tensor:
    """Whole pictures, uncropped, as N×C×H×W in [0, 1]. `size` is width, height."""
    pictures = [item for item in contents if isinstance(item, Image.Image)]
    resized = [picture.convert(mode).resize(size, Image.Resampling.BICUBIC) for picture in pictures]
    stack = np.stack([np.atleast_3d(np.asarray(picture)) for picture in resized])
    return torch.from_numpy(stack).permute(0, 3, 1, 2).contiguous().float() / 255


def pooled(state: torch.Tensor, mask: torch.Tensor | None = None) -> torch.Tensor:
    """One vector a task: the mean over tokens, or over the positions of a feature map."""
    if state.ndim == 4:
        return state.mean((2, 3))
    if state.ndim == 3 and mask is not None and mask.shape == state.shape[:2]:
        return (state * mask[..., None]).sum(1) / mask.sum(1, keepdim=True).clamp(min=1)
    return state.mean(1) if state.ndim == 3 else state.reshape(len(state), -1)
