"""What the machine offers to a large encoder."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from labelsift.compute import cgroups
from labelsift.compute.cluster import cluster
from labelsift.compute.threads import cores


@dataclass(frozen=True)
class Machine:
    has_gpu: bool
    cores: int
    """Both count a cluster's workers too."""
    has_bfloat16: bool
    memory: float
    """In gigabytes."""

    @classmethod
    def here(cls, device: str) -> Self:
        from labelsift.compute.devices import has_bfloat16, pick_device

        workers = executor.size if (executor := cluster()) else 0
        has_gpu = pick_device(device).type != "cpu" or bool(executor and executor.has_gpu)
        return cls(has_gpu, max(cores(), workers), has_bfloat16(), memory() / 1e9)


def memory(cgroup: Path = cgroups.ROOT) -> float:
    """The bytes that this process may use: the machine's, or a container's share. Infinite if unknown."""
    limits = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") if hasattr(os, "sysconf") else float("inf")]
    for name in ("memory.max", "memory.limit_in_bytes"):
        limits += [limit for numbers in cgroups.numbers_in(cgroup, "memory", name) for limit in numbers]
    return min(limits)
