"""A set of tasks as selectors and checks see it: arrays, filled on demand."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np

from labelsift.core import Array, LabelsiftError
from labelsift.outputs.answer_units import AnswerUnits

Need: TypeAlias = Literal[
    "model", "reference", "embeddings", "layers", "content", "images", "texts",
    "probs", "parts", "classes", "activations", "dropout", "numbers",
]  # fmt: skip
BLOCK = 50_000


class Source:
    """Gives arrays for rows of one run; `Tasks` says what each holds. A subclass has those that it `offers`."""

    @property
    def offers(self) -> frozenset[Need]:
        return frozenset()

    def keys(self, rows: Array) -> Array:
        raise _lacking("content")

    def embeddings(self, rows: Array) -> Array:
        raise _lacking("embeddings")

    def activations(self, rows: Array) -> Array:
        return self.embeddings(rows)

    def traces(self, rows: Array) -> Array:
        return self.activations(rows)

    def layers(self, rows: Array) -> list[Array]:
        return [self.activations(rows)]

    def check_features(self, name: str, rows: Array) -> Array:
        raise _lacking("content")

    def answers(self, rows: Array) -> tuple[list[str], Array]:
        raise _lacking("model")

    def doubt(self, rows: Array) -> Array:
        return np.asarray(1 - self.answers(rows)[1])

    def probs(self, rows: Array) -> Array:
        raise _lacking("probs")

    def held_out(self, rows: Array, labels: Array) -> Array:
        return self.probs(rows)

    def parts(self, rows: Array) -> AnswerUnits:
        return AnswerUnits(self.probs(rows), np.ones(len(rows), int))

    def dropout(self, rows: Array, samples: int, seed: int) -> Array:
        raise _lacking("dropout")

    def expectations(self, rows: Array) -> Array:
        raise _lacking("numbers")

    def identity(self, of: Literal["embeddings", "layers"]) -> str | None:
        """Changes when a content's arrays do; None if that cannot be told."""
        return None


def _lacking(need: Need) -> LabelsiftError:
    return LabelsiftError(f"`{need}` is not to be had here. A selector that uses it must list it among its needs.")


@dataclass(frozen=True, eq=False)
class Tasks:
    """Some tasks, seen through their arrays. `labels` holds class numbers, and −1 where there is none."""

    _source: Source
    rows: Array
    labels: Array

    def __len__(self) -> int:
        return len(self.rows)

    def __add__(self, other: "Tasks") -> "Tasks":
        return Tasks(self._source, np.concatenate([self.rows, other.rows]), np.concatenate([self.labels, other.labels]))

    def blocks(self, size: int = BLOCK) -> Iterator["Tasks"]:
        """Parts whose arrays fit in memory however many tasks there are."""
        for start in range(0, len(self), size):
            yield self.take(np.arange(start, min(start + size, len(self))))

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
        return (
            np.concatenate([self._source.probs(part.rows) for part in self.blocks()])
            if len(self) > BLOCK
            else self._source.probs(self.rows)
        )

    @cached_property
    def predicted(self) -> Array:
        return np.asarray(self.probs.argmax(1))

    @cached_property
    def runner_up(self) -> Array:
        others = self.probs.astype(np.float32)
        others[np.arange(len(self)), self.predicted] = -1
        return np.asarray(others.argmax(1))

    @cached_property
    def activations(self) -> Array:
        """The model's own view, from the layers that the user chose."""
        return self._source.activations(self.rows)

    @cached_property
    def held_out(self) -> Array:
        """For labelled tasks: probabilities from the model as it is without that task's label."""
        return self._source.held_out(self.rows, self.labels)

    @cached_property
    def answers(self) -> tuple[list[str], Array]:
        """The model's answers, and its confidence in each."""
        return self._source.answers(self.rows)

    @cached_property
    def doubt(self) -> Array:
        """From 0 to 1, for any kind of task."""
        return np.concatenate([self._source.doubt(part.rows) for part in self.blocks()])

    @cached_property
    def parts(self) -> AnswerUnits:
        return self._source.parts(self.rows)

    @cached_property
    def traces(self) -> Array:
        """Activations, with a row for each of `parts`."""
        return self._source.traces(self.rows)

    @cached_property
    def expectations(self) -> Array:
        """Of numbers, tasks × 3: the expected value, its tolerance, and the output under test or NaN."""
        return self._source.expectations(self.rows)

    @cached_property
    def layers(self) -> list[Array]:
        """Activations of a few late layers, earliest first."""
        return self._source.layers(self.rows)

    @cached_property
    def thumbnails(self) -> Array:
        """Of images: uint8, tasks × side × side × channels."""
        return self._source.check_features("thumbnails", self.rows)

    @cached_property
    def sketches(self) -> Array:
        """Of texts: vectors that are close for like wording."""
        return self._source.check_features("sketches", self.rows)

    @cached_property
    def traits(self) -> Array:
        """Measures of the content itself, for the checks that need no labels."""
        return self._source.check_features("traits", self.rows)

    def dropout(self, samples: int, seed: int) -> Array:
        """Tasks × samples × classes, with dropout on. Ask for a few thousand tasks at a time."""
        return self._source.dropout(self.rows, samples, seed)
