"""Run a selector for single choices on answer units, such as words, and gather its values for each task."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from labelsift.compute.vectors import at_most
from labelsift.core import Array
from labelsift.outputs import Outputs, Scores, Source, Tasks

BLOCK = 4000
REFERENCE = 3000


@dataclass(frozen=True, eq=False)
class _UnitsAsTasks(Source):
    tasks: Tasks

    def probs(self, rows: Array) -> Array:
        return self.tasks.parts.probs[rows]

    def activations(self, rows: Array) -> Array:
        return self.tasks.traces[rows]

    @classmethod
    def of(cls, tasks: Tasks) -> Tasks:
        count = len(tasks.parts.probs)
        return Tasks(cls(tasks), np.arange(count), np.full(count, -1))


def worst_unit(score: Callable[[Outputs, Any], Scores], outputs: Outputs, options: Any, *, reference: bool) -> Scores:
    """A task is as urgent as its most urgent unit: one wrong word makes a wrong answer."""
    values, names, by_unit = [], [], outputs
    if reference:
        sample = outputs.reference.take(at_most(len(outputs.reference), REFERENCE, outputs.seed))
        by_unit = replace(outputs, reference=_UnitsAsTasks.of(sample))
    for block in outputs.pool.blocks(BLOCK):
        found = score(replace(by_unit, pool=_UnitsAsTasks.of(block)), options).values
        worst = block.parts.worst(found)
        values.append(found[worst])
        names += [block.parts.name(unit) for unit in worst]
    doubt = "most unusual is" if reference else "least sure of"
    return Scores(np.concatenate(values), lambda row: outputs.says(row) + (names[row] and f"; {doubt} “{names[row]}”"))
