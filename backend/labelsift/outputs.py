"""What selectors and checks get: model outputs, filled on demand, and never the model."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, Protocol, TypeAlias

import numpy as np

from labelsift.types import Array

Need: TypeAlias = Literal["model", "reference", "embeddings", "activations", "dropout", "images", "texts"]


class Source(Protocol):
    """Gives arrays for rows of one run. Each has a row for each task asked for."""

    @property
    def offers(self) -> frozenset[Need]: ...
    def keys(self, rows: Array) -> Array: ...
    def embeddings(self, rows: Array) -> Array: ...
    def probs(self, rows: Array) -> Array: ...
    def activations(self, rows: Array) -> Array: ...
    def dropout(self, rows: Array, samples: int, seed: int) -> Array: ...
    def held_out(self, rows: Array, labels: Array) -> Array: ...


@dataclass(frozen=True, eq=False)
class Tasks:
    """Some tasks, seen through their arrays. `labels` holds class numbers, and −1 where there is none."""

    _source: Source
    rows: Array
    labels: Array

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, which: Array) -> "Tasks":
        return Tasks(self._source, self.rows[which], self.labels[which])

    @cached_property
    def keys(self) -> Array:
        """Equal for tasks with the same content."""
        return self._source.keys(self.rows)

    @cached_property
    def embeddings(self) -> Array:
        """The pretrained encoder's view, which owes nothing to the labels."""
        return self._source.embeddings(self.rows)

    @cached_property
    def probs(self) -> Array:
        """Tasks × classes."""
        return self._source.probs(self.rows)

    @cached_property
    def predicted(self) -> Array:
        return np.asarray(self.probs.argmax(1))

    @cached_property
    def activations(self) -> Array:
        """The model's own view, from the layers that the user chose."""
        return self._source.activations(self.rows)

    @cached_property
    def held_out(self) -> Array:
        """For labelled tasks: probabilities from the model as it is without that task's label."""
        return self._source.held_out(self.rows, self.labels)

    def dropout(self, samples: int, seed: int) -> Array:
        """Tasks × samples × classes, with dropout on. Ask for a few thousand tasks at a time."""
        return self._source.dropout(self.rows, samples, seed)


@dataclass(frozen=True, eq=False)
class Outputs:
    """`pool` is to be ranked. Audit tasks are in none of these sets."""

    pool: Tasks
    labelled: Tasks
    """Tasks of the pool's kind that people have labelled."""
    reference: Tasks
    """What the model was trained on; the labelled tasks where that is not given."""
    classes: tuple[str, ...]
    own_model: bool = False
    """The model is the user's, not our head."""
    seed: int = 0
    device: str = "auto"
    places: int = 1000
    """How many places a greedy selector must get exactly right."""

    @cached_property
    def known(self) -> Tasks:
        """The labelled tasks, then the rest of the reference."""
        rest = ~np.isin(self.reference.rows, self.labelled.rows)
        if not rest.any():
            return self.labelled
        rows = np.concatenate([self.labelled.rows, self.reference.rows[rest]])
        return Tasks(self.pool._source, rows, np.concatenate([self.labelled.labels, self.reference.labels[rest]]))

    @property
    def offers(self) -> frozenset[Need]:
        extra: set[Need] = {"reference"} if len(self.reference) else set()
        return self.pool._source.offers | extra

    def within(self, which: Array) -> "Outputs":
        """The same, with a part of the pool."""
        return replace(self, pool=self.pool.take(which))

    def says(self, row: int) -> str:
        """The model's answer for a task of the pool, in words."""
        answer = self.pool.predicted[row]
        return f"model says {self.classes[answer]} ({self.pool.probs[row, answer]:.0%})"


@dataclass(frozen=True)
class Scores:
    """One value for each task of the pool; higher is more urgent. `reason` puts a task's value into words."""

    values: Array
    reason: Callable[[int], str] = field(default=lambda row: "")
