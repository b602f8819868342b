"""Batches for any network: making them, and pooling what comes out."""

from collections.abc import Callable, Sequence
from itertools import chain, groupby
from operator import itemgetter
from typing import Any, TypeAlias, TypeVar

import numpy as np
import torch

from labelsift.compute.devices import has_bfloat16, out_of_memory
from labelsift.core import Array, Content

T = TypeVar("T")
U = TypeVar("U")
TASKS = {"cpu": 32}  # in one batch; on a GPU, 128
TOKENS = {"cpu": 768}  # padding included; on a GPU, 16,384
SHARES = "shares"  # beside a classifier's inputs, if some tasks have several rows of them: see `Pieces`
WINDOW, MOST_WINDOWS = 2000, 8  # about how many characters fill one row of a batch, and the most rows for one text
Prepare: TypeAlias = Callable[[Sequence[Content]], Any]
Tokens: TypeAlias = dict[str, list[int]]


def by_count(contents: Sequence[Content], device: torch.device) -> list[list[int]]:
    """Batches, as positions. Texts of like length go together, so that little is padding; and fewer long ones."""
    lengths, batches = list(map(_letters, contents)), []
    order = np.argsort(lengths, kind="stable").tolist()
    for rows, alike in groupby(order, lambda n: min(lengths[n] // WINDOW + 1, MOST_WINDOWS)):
        group, step = list(alike), TASKS.get(device.type, 128) // rows
        batches += [group[at : at + step] for at in range(0, len(group), step)]
    return batches


def _letters(content: Content) -> int:
    return (
        sum(map(_letters, content)) if isinstance(content, tuple) else len(content) if isinstance(content, str) else 0
    )


def by_tokens(texts: Sequence[Tokens], device: torch.device) -> list[list[int]]:
    """As `by_count`, with fewer texts in a batch the longer they are."""
    lengths, batches, start = np.array([len(text["input_ids"]) for text in texts], int), [], 0
    order = np.argsort(-lengths, kind="stable").tolist()
    while start < len(order):
        count = max(TOKENS.get(device.type, 16_384) // max(lengths.item(order[start]), 1), 1)
        batches.append(order[start : (start := start + count)])
    return batches


def in_batches(
    items: Sequence[T],
    batches: list[list[int]],
    run: Callable[[list[T]], dict[str, torch.Tensor]],
    *,
    finish: Callable[[torch.Tensor], torch.Tensor] = torch.Tensor.float,
    precision: torch.autocast | None = None,
) -> dict[str, Array]:
    """Results are in the order of `items`. They are fetched last, so a GPU works while the next batch is made."""

    def whole() -> dict[str, torch.Tensor]:
        results = [one for batch in batches for one in halving([items[row] for row in batch], run)]
        return {name: torch.cat([part[name] for part in results]) for name in results[0]}

    back = np.argsort(np.concatenate(batches))
    return {name: finish(values).cpu().numpy()[back] for name, values in in_precision(precision, whole).items()}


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


def padded(texts: Sequence[Tokens], pad: int, device: torch.device) -> dict[str, torch.Tensor]:
    lengths = np.array([len(text["input_ids"]) for text in texts])
    filled, inputs = np.arange(max(lengths.max(), 1)) < lengths[:, None], {}
    for name in texts[0]:
        rows = np.full(filled.shape, pad if name == "input_ids" else 0, np.int64)
        rows[filled] = np.fromiter(chain.from_iterable(map(itemgetter(name), texts)), np.int64, lengths.sum())
        inputs[name] = torch.from_numpy(rows).to(device)
    return inputs


def pooled(state: torch.Tensor, mask: torch.Tensor | None = None) -> torch.Tensor:
    """One vector a task: the mean over tokens, or over the positions of a feature map."""
    if state.ndim == 4:
        return state.mean((2, 3))
    if state.ndim == 3 and mask is not None and mask.shape == state.shape[:2]:
        return (state * mask[..., None]).sum(1) / mask.sum(1, keepdim=True).clamp(min=1)
    return state.mean(1) if state.ndim == 3 else state.reshape(len(state), -1)


def train_mode(network: torch.nn.Module) -> None:
    """Dropout is on, and normalisation keeps its trained statistics, which small batches of hard tasks would spoil."""
    for part in network.modules():
        part.training = not isinstance(part, torch.nn.modules.batchnorm._NormBase)
