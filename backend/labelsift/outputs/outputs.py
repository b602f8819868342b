"""The sets of tasks that a selector or check gets, and the scores that a selector gives back."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np

from labelsift.compute.vectors import at_most
from labelsift.core import Array
from labelsift.outputs.predictions import Predictions
from labelsift.outputs.task_arrays import Need, Source, Tasks
from labelsift.outputs.with_copies import WithCopies

Memory: TypeAlias = Callable[[str, str, Sequence[str], Callable[[Array], Array]], Array]
"""Given a name, an identity, content keys and a way to compute rows by position, it gives a row for each key."""

ENOUGH = 200  # labels, before checks compare tasks with them
ENOUGH_PICTURES = 30  # the same for pictures, and the checks that are `early`
MOST_HELD = 3000
PLENTY = 1000  # labelled pictures, before a third of them can be spared for setting thresholds


def everywhere(rows: Array) -> Array:
    return np.ones(len(rows), bool)


@dataclass(frozen=True, eq=False)
class CheckBaseline:
    """The labelled tasks that checks compare with, and those held out to set thresholds on."""

    fit: Tasks
    held: Tasks

    @property
    def leaves_one_out(self) -> bool:
        """Labels are too few to hold any out, so `held` is `fit`, and each is judged without itself."""
        return self.fit is self.held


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
    readable: Callable[[str], str] = str
    """Puts an answer into words."""
    predictions: Predictions | None = None
    """The project's pre-labels, if they are the model under test."""
    held_back: Callable[[], list[str]] = list
    """For each labelled task, the model's answer without its label; empty if it is out of `reach`."""
    whole: bool = True
    """False for one of several `inputs`, which has the same basis as the whole task."""
    for_checks: Source | None = None
    """What checks against the labels read, if another encoder than the model's shows junk better."""
    copies_of: Callable[[Array], tuple[Array, Source] | None] = lambda rows: None
    """Some of the rows, and a source with a mildly changed copy of each, if such copies can be made."""
    reach: Callable[[Array], Array] = everywhere
    """For each row, whether the model looks at it. Selectors get only that part of the pool."""
    asked: Callable[[Array], Array] = everywhere
    """For each row, whether annotators are likely to be asked this target. A follow-up is often hidden."""
    members: Callable[[Array], Array] = lambda labels: np.zeros((len(labels), 0), bool)
    """Given the `labels` of some tasks, tasks × classes: whether each has that class."""
    name_vector: Callable[[str], Array | None] = lambda name: None
    """A class's name and hint in the space of the embeddings; None if they say nothing to the encoder."""
    strays: frozenset[int] = frozenset()
    """Rows of labelled pictures that seem to be junk, and so stay out of a basis of few labels."""

    @cached_property
    def known(self) -> Tasks:
        """The labelled tasks, then the rest of the reference."""
        rest = ~np.isin(self.reference.rows, self.labelled.rows)
        return self.labelled + self.reference.take(rest) if rest.any() else self.labelled

    @property
    def answered(self) -> Tasks:
        """The known tasks, and then the skipped ones."""
        return self.known + self.skipped if self.skipped else self.known

    @cached_property
    def basis(self) -> CheckBaseline:
        """Tasks of the pool's own kind are held out where there are enough, since the reference may be tidier."""
        own = np.arange(len(self.labelled) - self.recent)
        places = np.concatenate([own, np.arange(len(self.labelled), len(self.known))])
        if self.whole and "images" in self.offers and len(places) < PLENTY:
            trusted = self.known.take(places[~np.isin(self.known.rows[places], list(self.strays))])
            return CheckBaseline(trusted, trusted)
        among, share = (own, 2) if ENOUGH <= len(own) < len(places) else (places, 3)
        held = among[at_most(len(among), min(len(among) // share, MOST_HELD), self.seed)]
        return CheckBaseline(self.known.take(np.setdiff1d(places, held)), self.known.take(held))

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

    @cached_property
    def offers(self) -> frozenset[Need]:
        extra: set[Need] = {"reference"} if len(self.reference) else set()
        if self.predictions is not None and self.predictions.have_answers:
            extra.add("prelabels")
        return self.pool._source.offers | extra

    @cached_property
    def inputs(self) -> dict[str, "Outputs"]:
        """If a task has several inputs: the same tasks as each input alone shows them, without a model, by name."""
        return {name: self._through(one, n) for n, (name, one) in enumerate(self.pool._source.inputs.items())}

    def _through(self, source: Source, n: int) -> "Outputs":
        memory = self.memory
        return replace(
            self._from(source),
            own_model=False,
            predictions=None,
            whole=False,
            for_checks=None,
            copies_of=lambda rows: None,
            memory=(lambda name, *rest: memory(f"{name}-{n}", *rest)) if memory else None,
        )

    def as_checked(self) -> "Outputs":
        """The same tasks as the checks against the labels see them."""
        return self if self.for_checks is None else self._from(self.for_checks)

    def with_changed_copies(self) -> "Outputs":
        """The same, with changed copies of held-out tasks at the end of the pool."""
        held = self.basis.held
        if (found := self.copies_of(held.rows)) is None:
            return self
        originals, copies = found
        source = WithCopies(self.pool._source, copies, originals)
        both = self._from(source)
        labels = dict(zip(held.rows.tolist(), held.labels.tolist(), strict=True))
        changed = Tasks(source, ~originals, np.array([labels[row] for row in originals.tolist()]))
        return replace(both, pool=both.pool + changed)

    def _from(self, source: Source) -> "Outputs":
        pool, labelled, reference = (replace(one, _source=source) for one in (self.pool, self.labelled, self.reference))
        skipped = replace(self.skipped, _source=source) if self.skipped else None
        return replace(self, pool=pool, labelled=labelled, reference=reference, skipped=skipped)

    def within(self, which: Array) -> "Outputs":
        """The same, with a part of the pool."""
        return replace(self, pool=self.pool.take(which))

    def says(self, row: int) -> str:
        """The model's answer for a task of the pool, in words."""
        answers, confidences = self.pool.answers
        return f"model says {self.readable(answers[row])[:100]} ({confidences.item(row):.0%})"


@dataclass(frozen=True)
class Scores:
    """One value for each task of the pool; higher is more urgent. `reason` puts a task's value into words."""

    values: Array
    reason: Callable[[int], str] = lambda row: ""
    notes: tuple[str, ...] = ()
    """What the admin should know of the whole ranking."""
