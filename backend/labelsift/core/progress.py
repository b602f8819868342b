"""Let a long computation deep inside a stage say how far it has come, without each function passing a callback on."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from labelsift.core.types import Progress, no_progress

_WATCHER: ContextVar[tuple[Progress, str]] = ContextVar("watcher", default=(no_progress, ""))


@contextmanager
def phase(progress: Progress, name: str) -> Iterator[None]:
    """Announce a phase. Inside, `advance` reports under its name."""
    progress(name, 0, 0)
    before = _WATCHER.set((progress, name))
    try:
        yield
    finally:
        _WATCHER.reset(before)


def advance(done: int, total: int) -> None:
    """Nobody hears of it outside a `phase`, or on a cluster's worker."""
    progress, name = _WATCHER.get()
    progress(name, done, total)
