"""What a selector declares."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from labelsift.core import Array, Options
from labelsift.outputs import Need, Outputs, Scores


@dataclass(frozen=True)
class Selector:
    """The server reads this, so a selector's module imports torch only inside its function."""

    name: str
    when: str
    """One line on when to use it."""
    score: Callable[[Outputs, Any], Scores]
    """Gets the outputs and an instance of `options`."""
    options: type[Options] = Options
    needs: tuple[Need, ...] = ("model", "probs")
    """Until there is a model and a reference, `coverage` stands in for a selector that needs them."""
    by_part: bool = False
    """It can score each word or other answer unit as if that were a task."""
    learns: bool = False
    """Its order depends on the labelled tasks even when the model is fixed."""
    tests_prelabels: bool = False
    """Where tasks have pre-labels, it needs no other model."""
    wants: Callable[[Outputs, Any], Array] | None = None
    """Marks the tasks of the pool that it is looking for. The screen does not flag those for being unusual."""


def within_reach(score: Callable[[Outputs], Scores], outputs: Outputs) -> Scores:
    """Score the tasks that the model looks at. The others come last, in random order."""
    if (reached := outputs.reach(outputs.pool.rows)).all():
        return score(outputs)
    scores = score(outputs.within(np.flatnonzero(reached))) if reached.any() else Scores(np.zeros(0))
    values = scores.values.min(initial=0) - 1 - np.random.default_rng(outputs.seed).random(len(reached))
    values[reached], places = scores.values, np.cumsum(reached) - 1

    def reason(row: int) -> str:
        return scores.reason(places.item(row)) if reached[row] else "the model has not looked at it yet"

    unseen = f"The model has not looked at {(~reached).sum():,} tasks, which follow the rest."
    return Scores(values, reason, (*scores.notes, f"{unseen} Each label brings in more."))


def picks_first(picks: Array, rest: Array) -> Array:
    """Values that put `picks` first, in order, and then all others by `rest`, which lies in [0, 1]."""
    values = np.array(rest, dtype=np.float64)
    values[picks] = 2 - np.arange(len(picks)) / (len(values) + 1)
    return values
