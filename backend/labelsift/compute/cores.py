"""How many threads numerical libraries may use. They count the machine's cores, not a container's share."""

import os
from contextlib import suppress
from pathlib import Path

_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS")
_QUOTAS = (("cpu.max",), ("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"))


def cores(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for files in _QUOTAS:
        with suppress(OSError, ValueError):  # there is no such limit
            quota, period = (int(word) for name in files for word in (cgroup / name).read_text().split())
            count = min(count, max(quota // period, 1)) if quota > 0 else count
    return count


def thread_limits(*, beside_server: bool) -> dict[str, str]:
    """For the environment of a process that has not imported NumPy yet. OMP_NUM_THREADS, if set, wins.

    Beside a server one core is left free, unless there are only two: then the worker's low priority has to do.
    """
    count = cores()
    threads = os.environ.get("OMP_NUM_THREADS") or str(count - (beside_server and count > 2))
    # The short timeout puts idle OpenBLAS threads to sleep, or they would spin on the cores that torch needs.
    usual = dict.fromkeys(_VARIABLES, threads) | {"OPENBLAS_THREAD_TIMEOUT": "12"}
    return {name: os.environ.get(name, value) for name, value in usual.items()}
