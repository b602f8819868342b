"""Batches for any network: making them, and pooling what comes out."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np
import torch

from labelsift.compute.devices import has_bfloat16, out_of_memory
from labelsift.core import Array, Content
from labelsift.networks.token_rows import TokenRows

T = TypeVar("T")
U = TypeVar("U")
CPU_TASKS, GPU_TASKS = 32, 128  # in one batch, at most
SHARES = "shares"  # beside a classifier's inputs, if some tasks have several rows of them: see `Pieces`
WINDOW, MOST_WINDOWS = 2000, 8  # about how many bytes of text fill one row of a batch, and the most rows for one text
Prepare: TypeAlias = Callable[[Sequence[Content]], Any]


def by_count(contents: Sequence[Content], device: torch.device) -> list[list[int]]:
    """Batches, as positions. Texts of like length go together, so that little is padding; and fewer long ones."""
    most, room = (CPU_TASKS, MOST_WINDOWS * WINDOW) if device.type == "cpu" else (GPU_TASKS, GPU_TASKS * WINDOW)
    sizes, batches = list(map(bytes_in, contents)), list[list[int]]()
    for n in np.argsort(sizes, kind="stable").tolist():
        size = sizes[n] if sizes[n] < WINDOW else min(sizes[n] // WINDOW + 1, MOST_WINDOWS) * WINDOW
        if not batches or len(batches[-1]) >= min(most, room // max(size, 1)):
            batches.append([])
        batches[-1].append(n)
    return batches


def bytes_in(content: Content) -> int:
    """Of its texts. Bytes tell the number of tokens better than letters do, as a Chinese letter is a whole token."""
    if isinstance(content, str):
        return len(content.encode(errors="replace"))
    return sum(map(bytes_in, content)) if isinstance(content, tuple) else 0


def taken(items: Sequence[Any], rows: list[int]) -> Sequence[Any]:
    return items.take(rows) if isinstance(items, TokenRows) else [items[row] for row in rows]


def in_batches(
    items: Sequence[T],
    batches: list[list[int]],
    run: Callable[[Sequence[T]], dict[str, torch.Tensor]],
    *,
    finish: Callable[[torch.Tensor], torch.Tensor] = torch.Tensor.float,
    precision: torch.autocast | None = None,
) -> dict[str, Array]:
    """Results are in the order of `items`. They are fetched last, so a GPU works while the next batch is made."""

    def whole() -> dict[str, torch.Tensor]:
        results = [one for batch in batches for one in halving(batch, lambda rows: run(taken(items, rows)))]
        return {name: torch.cat([part[name] for part in results]) for name in results[0]}

    back = torch.from_numpy(np.argsort(np.concatenate(batches)))
    return {name: finish(values)[back].cpu().numpy() for name, values in in_precision(precision, whole).items()}


def in_precision(precision: torch.autocast | None, run: Callable[[], dict[T, torch.Tensor]]) -> dict[T, torch.Tensor]:
    """Run in that lower precision, and again in full if a value overflows, as those of T5 do in half precision."""
    if precision is None:
        return run()
    with precision:
        found = run()
    return found if all(values.isfinite().all() for values in found.values()) else run()


def halving(batch: list[T], run: Callable[[list[T]], U]) -> list[U]:
    """The results of `run` on the batch, or on its halves where it does not fit in memory."""
    try:
        return [run(batch)]
    except (RuntimeError, MemoryError) as error:
        if len(batch) < 2 or not out_of_memory(error):
            raise
    torch.cuda.empty_cache()  # only now has the traceback let go of the tensors
    return [*halving(batch[: len(batch) // 2], run), *halving(batch[len(batch) // 2 :], run)]


def half_precision(device: torch.device) -> torch.autocast | None:
    return None if device.type == "cpu" else torch.autocast(device.type, torch.float16)


def brain_floats(device: torch.device) -> torch.autocast | None:
    """As `half_precision`, and bfloat16 on a CPU that has instructions for it."""
    if device.type == "cpu" and has_bfloat16():
        return torch.autocast("cpu", torch.bfloat16)
    return half_precision(device)


def pooled(state: torch.Tensor, mask: torch.Tensor | None = None) -> torch.Tensor:
    """One vector a task: the mean over tokens, or over the positions of a feature map."""
    if state.ndim == 4:
        return state.mean((2, 3))
    if state.ndim == 3 and mask is not None and mask.shape == state.shape[:2]:
        return (state * mask[..., None]).sum(1) / mask.sum(1, keepdim=True).clamp(min=1)
    return state.mean(1) if state.ndim == 3 else state.reshape(len(state), -1)
