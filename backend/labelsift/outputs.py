"""What selectors and checks get: model outputs, filled on demand, and never the model."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, Protocol, TypeAlias

import numpy as np

from labelsift.compute.vectors import at_most
from labelsift.parts import Parts
from labelsift.types import Array
from labelsift_connectors.labels import readable

Need: TypeAlias = Literal[
    "model", "reference", "embeddings", "layers", "content", "images", "texts",
    "probs", "parts", "classes", "activations", "dropout", "numbers",
]  # fmt: skip
Memory: TypeAlias = Callable[[str, str, Sequence[str], Callable[[Array], Array]], Array]
"""Given a name, an identity, content keys and a way to compute rows by position, it gives a row for each key."""

ENOUGH = 200  # labels, before checks compare tasks with them
MOST_HELD = 3000
BLOCK = 50_000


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

    def answers(self, rows: Array) -> tuple[list[str], Array]: ...

    def parts(self, rows: Array) -> Parts: ...

    def traces(self, rows: Array) -> Array: ...

    def doubt(self, rows: Array) -> Array: ...

    def expectations(self, rows: Array) -> Array: ...

    def layers(self, rows: Array) -> list[Array]: ...

    def surface(self, name: str, rows: Array) -> Array: ...

    def identity(self, of: Literal["embeddings", "layers"]) -> str | None:
        """Changes when a content's arrays do; None if that cannot be told."""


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
    def parts(self) -> Parts:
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
        return self._source.surface("thumbnails", self.rows)

    @cached_property
    def sketches(self) -> Array:
        """Of texts: vectors that are close for like wording."""
        return self._source.surface("sketches", self.rows)

    @cached_property
    def traits(self) -> Array:
        """Measures of the content itself, for the checks that need no labels."""
        return self._source.surface("traits", self.rows)

    def dropout(self, samples: int, seed: int) -> Array:
        """Tasks × samples × classes, with dropout on. Ask for a few thousand tasks at a time."""
        return self._source.dropout(self.rows, samples, seed)


@dataclass(frozen=True, eq=False)
class Basis:
    """The labelled tasks that checks compare with, and those held out to set thresholds on."""

    fit: Tasks
    held: Tasks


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
    skipped: Tasks | None = None
    recent: int = 0
    """How many of the last labelled tasks stay out of the basis, so that what rests on it can be reused."""
    memory: Memory | None = None
    kind: str = "classes"
    wrong: Callable[[], Array] = lambda: np.zeros(0, bool)
    """For each labelled task, whether the model answers it wrongly without its label."""

    @cached_property
    def known(self) -> Tasks:
        """The labelled tasks, then the rest of the reference."""
        rest = ~np.isin(self.reference.rows, self.labelled.rows)
        return self.labelled + self.reference.take(rest) if rest.any() else self.labelled

    @cached_property
    def basis(self) -> Basis:
        """Tasks of the pool's own kind are held out where there are enough, since the reference may be tidier."""
        own = np.arange(len(self.labelled) - self.recent)
        places = np.concatenate([own, np.arange(len(self.labelled), len(self.known))])
        among, share = (own, 2) if ENOUGH <= len(own) < len(places) else (places, 3)
        held = among[at_most(len(among), min(len(among) // share, MOST_HELD), self.seed)]
        return Basis(self.known.take(np.setdiff1d(places, held)), self.known.take(held))

    @cached_property
    def judged(self) -> Tasks:
        """The held-out tasks, then the pool."""
        return self.basis.held + self.pool

    def recall(
        self,
        name: str,
        settings: object,
        compute: Callable[[Tasks], Array],
        *,
        of: Sequence[Literal["embeddings", "layers"]] = (),
    ) -> Array:
        """`compute(judged)`, reusing rows of earlier cycles with this basis. `of` is what it reads, if not content."""
        source = [self.pool._source.identity(part) for part in of]
        if self.memory is None or None in source:
            return compute(self.judged)
        identity = hashlib.sha256(repr((settings, source, self.seed)).encode() + self.basis.fit.keys.tobytes())
        keys = self.judged.keys.tolist()
        return self.memory(name, identity.hexdigest(), keys, lambda which: compute(self.judged.take(which)))

    @property
    def offers(self) -> frozenset[Need]:
        extra: set[Need] = {"reference"} if len(self.reference) else set()
        return self.pool._source.offers | extra

    def within(self, which: Array) -> "Outputs":
        """The same, with a part of the pool."""
        return replace(self, pool=self.pool.take(which))

    def says(self, row: int) -> str:
        """The model's answer for a task of the pool, in words."""
        answers, confidences = self.pool.answers
        return f"model says {readable(answers[row], self.kind)[:100]} ({confidences[row]:.0%})"


@dataclass(frozen=True)
class Scores:
    """One value for each task of the pool; higher is more urgent. `reason` puts a task's value into words."""

    values: Array
    reason: Callable[[int], str] = field(default=lambda row: "")
