"""Choose the device, and move arrays to it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import numpy as np
import torch

from labelsift.compute.cluster import ON_WORKER
from labelsift.core import Array, InputError


def pick_device(name: str = "auto") -> torch.device:
    """CUDA, else MPS, else the CPU, unless `name` asks for one. A cluster's worker chooses for itself."""
    return _present("auto" if ON_WORKER.get() else name)


@cache
def _present(name: str) -> torch.device:
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if name == "auto":
        return torch.device(next(kind for kind, found in present.items() if found))
    device = torch.device(name)
    if not present[device.type]:
        raise InputError(f"PyTorch finds no {name} device here. Set LABELSIFT_DEVICE to auto or cpu.")
    return device


def has_bfloat16() -> bool:
    """Whether the CPU has instructions for it. On any other, bfloat16 is slower than full precision."""
    return torch.cpu._is_avx512_bf16_supported()


def out_of_memory(error: BaseException) -> bool:
    """MPS, the CPU and NVIDIA's libraries raise plain `RuntimeError`."""
    return isinstance(error, torch.OutOfMemoryError | MemoryError) or bool(
        re.search("out of memory|allocate memory|ALLOC(ATION)?_FAILED", str(error))
    )


def to_device(array: Array, device: str) -> torch.Tensor:
    """As a tensor on the device, in single precision, since MPS has no double."""
    return torch.from_numpy(np.require(array, np.float32, ["C", "W"])).to(pick_device(device))


@contextmanager
def one_thread() -> Iterator[None]:
    """Run torch on one thread. Over many small steps, threads mostly wait for each other if the machine is busy."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
