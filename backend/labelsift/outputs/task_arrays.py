"""A set of tasks as selectors and checks see it: arrays, filled on demand."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias, TypeVar

import numpy as np

from labelsift.compute.vectors import blocks
from labelsift.core import Array, LabelsiftError

Need: TypeAlias = Literal[
    "model", "reference", "embeddings", "layers", "content", "images", "texts", "sounds", "videos", "documents",
    "probs", "parts", "classes", "activations", "dropout", "numbers", "prelabels", "objects", "class_names",
]  # fmt: skip
BLOCK = 10_000  # tasks; with several inputs, their vectors take up to 160 MB
T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class AnswerUnits:
    """The units of answers, each with probabilities of its own: words, or classes that are on or off."""

    probs: Array
    """Units × outcomes, task after task. Outcome 0 is "nothing here" where there is such a thing."""
    counts: Array
    """How many units each task has; at least one."""
    name: Callable[[int], str] = lambda unit: ""

    @property
    def starts(self) -> Array:
        return np.asarray(np.cumsum(self.counts) - self.counts)

    def total(self, values: Array) -> Array:
        return np.add.reduceat(values, self.starts)

    def worst(self, values: Array) -> Array:
        """For each task, which unit has its highest value."""
        owners = np.repeat(np.arange(len(self.counts)), self.counts)
        return np.asarray(np.lexsort((-values, owners))[self.starts])


@dataclass(frozen=True, eq=False)
class Objects:
    """What lies in some pictures, with a row for each object."""

    looks: Array
    """Vectors of length one, which are close for objects that look alike."""
    classes: Array
    chances: Array
    """That it is really there; 1 if a person has labelled it."""
    owners: Array
    """The position of its picture among the tasks."""

    def __len__(self) -> int:
        return len(self.owners)

    def take(self, which: Array) -> "Objects":
        return Objects(self.looks[which], self.classes[which], self.chances[which], self.owners[which])


class Source:
    """Gives arrays for rows of one run; `Tasks` says what each holds. A subclass has those that it `offers`."""

    @property
    def offers(self) -> frozenset[Need]:
        return frozenset()

    @property
    def inputs(self) -> dict[str, "Source"]:
        """If a task has several inputs: a source for the content of each alone, by name."""
        return {}

    def keys(self, rows: Array) -> Array:
        raise _lacking("content")

    def embeddings(self, rows: Array) -> Array:
        raise _lacking("embeddings")

    def emphasised(self, rows: Array) -> Array | None:
        """None unless it has an emphasis."""
        return None

    def activations(self, rows: Array) -> Array:
        return self.embeddings(rows)

    def traces(self, rows: Array) -> Array:
        return self.activations(rows)

    def layers(self, rows: Array) -> list[Array]:
        return [self.activations(rows)]

    def check_features(self, rows: Array, name: str) -> Array:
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

    def objects(self, rows: Array, labels: Array) -> Objects:
        raise _lacking("objects")

    def dropout(self, rows: Array, samples: int, seed: int) -> Array:
        raise _lacking("dropout")

    def expectations(self, rows: Array) -> Array:
        raise _lacking("numbers")

    def identity(self, of: Literal["embeddings", "layers"]) -> str | None:
        """Changes when a content's arrays do; None if that cannot be told."""
        return None


def _lacking(need: Need) -> LabelsiftError:
    return LabelsiftError(f"`{need}` is not available here. A selector that uses it must list it among its needs.")


def _on_demand(method: Callable[..., T], *arguments: str) -> "cached_property[T]":
    """An attribute of `Tasks` that is fetched on first use, by that method of its source."""
    return cached_property(lambda tasks: getattr(tasks._source, method.__name__)(tasks.rows, *arguments))


@dataclass(frozen=True, eq=False)
class Tasks:
    """Some tasks, seen through their arrays. `labels` holds codes, and −1 where there is none."""

    _source: Source
    rows: Array
    labels: Array

    keys = _on_demand(Source.keys)
    """Equal for tasks with the same content."""
    embeddings = _on_demand(Source.embeddings)
    """The pretrained encoder's view, which owes nothing to the labels."""
    activations = _on_demand(Source.activations)
    """The model's own view, from the layers that the user chose."""
    answers = _on_demand(Source.answers)
    """The model's answers, and its confidence in each."""
    parts = _on_demand(Source.parts)
    traces = _on_demand(Source.traces)
    """Activations, with a row for each of `parts`."""
    expectations = _on_demand(Source.expectations)
    """Of numbers, tasks × 3: the expected value, its tolerance, and the output under test or NaN."""
    layers = _on_demand(Source.layers)
    """Activations of a few late layers, earliest first."""
    thumbnails = _on_demand(Source.check_features, "thumbnails")
    """Of images: uint8, tasks × side × side × channels."""
    sketches = _on_demand(Source.check_features, "sketches")
    """Of texts: vectors that are close for like wording."""
    traits = _on_demand(Source.check_features, "traits")
    """Measures of the content itself, for the checks that need no labels."""

    def __len__(self) -> int:
        return len(self.rows)

    def __add__(self, other: "Tasks") -> "Tasks":
        return Tasks(self._source, np.concatenate([self.rows, other.rows]), np.concatenate([self.labels, other.labels]))

    def blocks(self, size: int = BLOCK) -> Iterator["Tasks"]:
        """Blocks whose arrays fit in memory however many tasks there are."""
        return map(self.take, blocks(np.arange(len(self)), size))

    def take(self, which: Array) -> "Tasks":
        return Tasks(self._source, self.rows[which], self.labels[which])

    @cached_property
    def emphasised(self) -> Array:
        """The `embeddings`, with a task's inputs or parts weighed as our head weighs them."""
        own = self._source.emphasised(self.rows)
        return self.embeddings if own is None else own

    @cached_property
    def probs(self) -> Array:
        """Tasks × classes."""
        if len(self) <= BLOCK:
            return self._source.probs(self.rows)
        return np.concatenate([self._source.probs(block.rows) for block in self.blocks()])

    @cached_property
    def predicted(self) -> Array:
        return np.asarray(self.probs.argmax(1))

    @cached_property
    def runner_up(self) -> Array:
        others = self.probs.astype(np.float32)
        others[np.arange(len(self)), self.predicted] = -1
        return np.asarray(others.argmax(1))

    @cached_property
    def held_out(self) -> Array:
        """For labelled tasks: probabilities from the model as it is without that task's label."""
        return self._source.held_out(self.rows, self.labels)

    @cached_property
    def objects(self) -> Objects:
        """Of pictures with boxes: those that are labelled, or else those that the model finds."""
        return self._source.objects(self.rows, self.labels)

    @cached_property
    def doubt(self) -> Array:
        """From 0 to 1, for any kind of task."""
        return np.concatenate([self._source.doubt(block.rows) for block in self.blocks()])

    def dropout(self, samples: int, seed: int) -> Array:
        """Tasks × samples × classes, with dropout on. Ask for a few thousand tasks at a time."""
        return self._source.dropout(self.rows, samples, seed)
