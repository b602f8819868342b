"""Threads: how many to use, and maps for work that waits on the network or runs outside Python's lock."""

import os
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from threading import Event
from typing import TypeVar

from labelsift.compute import cgroups

T = TypeVar("T")
U = TypeVar("U")
V = TypeVar("V")
MOST = 8  # more only wait for Python's lock
THREADS_DO = 2  # cores; with so few, further processes would only take time from the encoder
_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS")
_QUOTAS = (("cpu.max",), ("cpu.cfs_quota_us", "cpu.cfs_period_us"))
_CALLERS_LEFT = ContextVar[tuple[Event, ...]]("callers_left", default=())
"""One for each of the threads that wait for this one."""


def cores(cgroup: Path = cgroups.ROOT) -> int:
    """Those that this process may use. Numerical libraries count the machine's, not a container's share."""
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    limits = (limit for files in _QUOTAS for limit in cgroups.numbers_in(cgroup, "cpu", *files))
    return min([count, *(max(quota // period, 1) for quota, period in limits if quota > 0)])


def thread_limits(*, beside_server: bool) -> dict[str, str]:
    """For the environment of a process that has not imported NumPy yet. OMP_NUM_THREADS, if set, wins.

    Beside a server one core is left free, unless there are only two: then the worker's low priority has to do.
    """
    count = cores()
    threads = os.environ.get("OMP_NUM_THREADS") or str(count - (beside_server and count > 2))
    # The short timeout puts idle OpenBLAS threads to sleep, or they would spin on the cores that torch needs.
    usual = dict.fromkeys(_VARIABLES, threads) | {"OPENBLAS_THREAD_TIMEOUT": "12"}
    return {name: os.environ.get(name, value) for name, value in usual.items()}


def in_threads(function: Callable[[U], T], items: Sequence[U], *, at_least: int = 1) -> list[T]:
    """As `map`, with a thread for each core."""
    if len(items) < 2 or (count := min(max(min(cores(), MOST), at_least), len(items))) < 2:  # `cores` reads files
        return while_wanted(function, items)
    step = max(len(items) // (16 * count), 1)
    with _threads(count) as threads:
        parts = threads.map(lambda at: while_wanted(function, items[at : at + step]), range(0, len(items), step))
        return [result for part in parts for result in part]


def ahead(function: Callable[[U], T], items: Iterable[U]) -> Generator[T, None, None]:
    """As `map`, with the next result worked out in a thread while the caller uses this one."""
    with _threads(1) as thread:
        coming = None
        for item in items:
            ready, coming = coming, thread.submit(function, item)
            if ready:
                yield ready.result()
        if coming:
            yield coming.result()


def in_two_steps(first: Callable[[U], T], second: Callable[[T], V], items: Iterable[U]) -> Iterator[V]:
    """Both functions in turn, with a thread at the next item's first step during this one's second.

    Unlike with `ahead`, that thread is idle whenever the caller runs, so the caller may use what the steps use.
    """
    with _threads(1) as thread:
        coming: Future[T] | None = None
        for item in items:
            ready, coming = coming, thread.submit(first, item)
            results = [second(ready.result())] if ready else []
            wait([coming])
            yield from results
        if coming:
            yield second(coming.result())


@contextmanager
def _threads(count: int) -> Iterator[ThreadPoolExecutor]:
    """A caller that leaves early, as on Ctrl-C, waits only for the items that they are at."""
    left = Event()
    with ThreadPoolExecutor(count, initializer=_CALLERS_LEFT.set, initargs=((*_CALLERS_LEFT.get(), left),)) as threads:
        try:
            yield threads
        finally:
            left.set()


def while_wanted(function: Callable[[U], T], items: Sequence[U]) -> list[T]:
    """As `map`. In one of the threads from this file, it gives up between items once its caller has left."""
    callers, results = _CALLERS_LEFT.get(), []
    for item in items:
        if any(map(Event.is_set, callers)):
            raise CancelledError
        results.append(function(item))
    return results
