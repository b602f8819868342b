"""A model's answer may have parts, each with probabilities of its own: words, or classes that are on or off."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from labelsift.core import Array


@dataclass(frozen=True, eq=False)
class AnswerUnits:
    probs: Array
    """Parts × outcomes, task after task. Outcome 0 is "nothing here" where there is such a thing."""
    counts: Array
    """How many parts each task has; at least one."""
    name: Callable[[int], str] = lambda part: ""

    @property
    def starts(self) -> Array:
        return np.asarray(np.cumsum(self.counts) - self.counts)

    def total(self, values: Array) -> Array:
        return np.add.reduceat(values, self.starts)

    def worst(self, values: Array) -> Array:
        """For each task, which part has its highest value."""
        owners = np.repeat(np.arange(len(self.counts)), self.counts)
        return np.asarray(np.lexsort((-values, owners))[self.starts])
