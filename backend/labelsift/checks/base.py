"""What a check declares, and what it finds."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from pydantic import Field

from labelsift.core import Array, Options
from labelsift.outputs import Need, Outputs


class Flag(NamedTuple):
    name: str
    reason: str
    like: int | None = None
    """The row of the task that this one copies, or of its nearest labelled one."""


class CheckOptions(Options):
    enabled: bool = Field(True, description="Run this check.")


@dataclass(frozen=True)
class Rule:
    """A check that needs no labels. `find` gives flags by position in the pool."""

    name: str
    when: str
    find: Callable[[Outputs], dict[int, Flag]]
    needs: tuple[Need, ...] = ()
    alone: bool = True
    """It judges each task by itself."""
    options: type[CheckOptions] = CheckOptions


@dataclass(frozen=True)
class Reading:
    """A value for each of `Outputs.judged`; higher is less like the reference."""

    values: Array
    reason: Callable[[int], str]
    limit: float | None = None
    """A threshold of the check's own, in place of the shared budget."""
    least_spread: float = 1e-6
    """Differences below this mean nothing, however alike the held-out tasks are."""


@dataclass(frozen=True)
class CalibratedCheck:
    """A check that compares tasks with the labelled reference."""

    name: str
    when: str
    read: Callable[[Outputs, Any], Reading]
    needs: tuple[Need, ...] = ()
    options: type[CheckOptions] = CheckOptions
    novelty: bool = True
    """What it flags may be a new class."""
    early: bool = False
    """It judges pictures from a few dozen labels on, and is cheap enough to start afresh with each new label."""
