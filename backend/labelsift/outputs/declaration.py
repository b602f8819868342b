"""Declare a selector or a check by decorating its function, and find those that a module declares."""

from collections.abc import Callable
from types import ModuleType
from typing import Any, Concatenate, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


def declare(
    make: Callable[Concatenate[str, str, Any, P], T], *rest: P.args, **named: P.kwargs
) -> Callable[[Callable[..., Any]], T]:
    """The function's name gives the `name`, with hyphens, and its docstring's first line the `when` that users see."""

    def declared(function: Callable[..., Any]) -> T:
        name, when = function.__name__.replace("_", "-"), (function.__doc__ or "").partition("\n")[0]
        return make(name, when, function, *rest, **named)

    return declared


def declared_in(sort: type[T], *modules: ModuleType) -> list[T]:
    """In the order of the modules, and within each in the order written."""
    return [one for module in modules for one in vars(module).values() if isinstance(one, sort)]
