"""Where heavy steps run: in this process, unless a cluster is in use."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any, ParamSpec, Protocol, TypeVar

P = ParamSpec("P")
T = TypeVar("T")
U = TypeVar("U")


class Executor(Protocol):
    def call(self, function: Callable[..., T], *arguments: Any, **named: Any) -> T:
        """On one worker, which has a GPU if any does."""

    def spread(self, function: Callable[[U], T], items: Iterable[U]) -> Iterator[T]:
        """Over all workers. Results come in order, and `items` is read only a little ahead."""

    def install(self, has: Callable[[], object], installer: Callable[[], Callable[[], object]]) -> None:
        """Run what `installer` gives on each worker where `has` is false."""

    @property
    def size(self) -> int: ...


_CLUSTER: ContextVar[Executor | None] = ContextVar("cluster", default=None)


def cluster() -> Executor | None:
    return _CLUSTER.get()


@contextmanager
def using(executor: Executor | None) -> Iterator[None]:
    before = _CLUSTER.set(executor)
    try:
        yield
    finally:
        _CLUSTER.reset(before)


def heavy(function: Callable[P, T]) -> Callable[P, T]:
    """Run the function on the cluster, if one is in use. Workers import it by name, so define it at module level."""

    @wraps(function)
    def anywhere(*arguments: P.args, **named: P.kwargs) -> T:
        executor = cluster()
        return executor.call(anywhere, *arguments, **named) if executor else function(*arguments, **named)

    return anywhere


def spread(function: Callable[[U], T], items: Iterable[U]) -> Iterator[T]:
    return executor.spread(function, items) if (executor := cluster()) else map(function, items)
