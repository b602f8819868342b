"""Threads, for work that waits on the network or that Pillow does outside Python's lock."""

from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from labelsift.compute.cores import cores

T = TypeVar("T")
U = TypeVar("U")
MOST = 8  # more only wait for Python's lock


def in_threads(function: Callable[[U], T], items: Sequence[U], *, at_least: int = 1) -> list[T]:
    """As `map`, with a thread for each core."""
    if (count := min(max(min(cores(), MOST), at_least), len(items))) < 2:
        return list(map(function, items))
    step = max(len(items) // (4 * count), 1)
    with ThreadPoolExecutor(count) as threads:
        parts = threads.map(lambda at: list(map(function, items[at : at + step])), range(0, len(items), step))
        return [result for part in parts for result in part]


def ahead(function: Callable[[U], T], items: Iterable[U]) -> Generator[T, None, None]:
    """As `map`, with the next result worked out in a thread while the caller uses this one."""
    with ThreadPoolExecutor(1) as thread:
        coming = None
        for item in items:
            ready, coming = coming, thread.submit(function, item)
            if ready:
                yield ready.result()
        if coming:
            yield coming.result()
