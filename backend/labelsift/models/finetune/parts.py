"""Work out a batch's gradients in parts that fit in memory.

A GPU refuses what does not fit. With a CPU, the system kills the process instead, so there we count what the forward
pass keeps for the gradient, and stop it ourselves.
"""

import math
from collections.abc import Callable
from functools import partial
from itertools import chain

import torch
from torch import nn
from torch.autograd.graph import saved_tensors_hooks

from labelsift.networks.batches import halving

ROOM = 2**30  # bytes. It is the same on every machine, since the parts decide what dropout draws
FILLED = 0.75  # a part is planned for this much of the room, as its tasks may be longer than the last ones
Loss = Callable[[list[int]], torch.Tensor]


class Parts:
    """On a CPU, each part has as many tasks as would fit, judged by the part before it."""

    def __init__(self, network: nn.Module, device: torch.device) -> None:
        self._is_counted, self._size = device.type == "cpu", math.inf
        self._weights = {_place(one) for one in chain(network.parameters(), network.buffers())}

    def add_gradients(self, batch: list[int], loss: Loss) -> None:
        """`loss` gives some rows' share of the batch's loss."""
        if not self._is_counted:
            halving(batch, lambda rows: torch.autograd.backward(loss(rows)))
            return
        while batch:
            size = int(min(self._size, len(batch)))
            each = max(halving(batch[:size], partial(self._counting, loss)))
            self._size, batch = max(FILLED * ROOM / max(each, 1), 1), batch[size:]

    def _counting(self, loss: Loss, rows: list[int]) -> float:
        """Add the rows' gradients, and return the bytes kept for each row. A single row may take what it needs."""
        seen, kept, room = set(self._weights), 0, ROOM if len(rows) > 1 else math.inf

        def keep(tensor: torch.Tensor) -> tuple[torch.Tensor, int]:
            nonlocal kept
            if (place := _place(tensor)) not in seen:
                seen.add(place)
                kept += place[1]
            if kept > room:
                raise MemoryError
            return tensor.detach(), tensor._version

        try:
            with saved_tensors_hooks(keep, _unchanged):
                value = loss(rows)
        except Exception:
            if kept > room:  # TorchScript, for one, has made another error of ours
                raise MemoryError from None
            raise
        torch.autograd.backward(value)
        return kept / len(rows)


def _place(tensor: torch.Tensor) -> tuple[int, int]:
    """The address and size of its memory, which its views share. A sparse one is not counted."""
    if tensor.layout != torch.strided:
        return 0, 0
    return tensor.untyped_storage().data_ptr(), tensor.untyped_storage().nbytes()


def _unchanged(saved: tuple[torch.Tensor, int]) -> torch.Tensor:
    """PyTorch leaves this check to whoever keeps its tensors. Without it, the gradient would be wrong in silence."""
    tensor, version = saved
    if tensor._version != version:
        raise RuntimeError("the model changes in place a value that its gradient needs")
    return tensor
