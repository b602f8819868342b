"""The mirror at one moment, as arrays. The middle stages see nothing else of a project."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from sqlalchemy import func, literal, select, update

from labelsift.core.errors import InputError, UnreadableError
from labelsift.core.types import Array, Content
from labelsift.cycle.encode import unreadable
from labelsift.kinds.base import last_votes
from labelsift.media.corpus import Corpus, distinct
from labelsift.pipeline.readable import forget_references
from labelsift.project.context import ProjectContext
from labelsift.store.tables import SKIPPED, Membership, Task
from labelsift_connectors.labels import readable


@dataclass(frozen=True, eq=False)
class Snapshot:
    """Arrays have one row for each task that has been read.

    The corpus has those, the reference's and the test set's.
    """

    corpus: Corpus
    ids: Array
    labels: Array
    answered: Array
    skipped: Array
    released: Array
    labelled_at: Array
    audit: Array
    fresh: Array
    cohorts: Array
    reference_labels: Array
    test_labels: Array
    tied: dict[int, str]
    """Tasks whose annotators disagree, and what they said."""
    waiting: list[int]
    """Open tasks that are not read yet."""
    unreadable: dict[int, str]
    """Open tasks that cannot be read, and why."""
    lost: str
    """In words, the labelled tasks that cannot be read."""
    complete: bool
    """No labelled task is waiting."""

    @cached_property
    def training(self) -> Array:
        """Labelled rows that a model may learn from: never an audit task or a copy of one. Earliest first."""
        rows = np.flatnonzero((self.labels >= 0) & ~self.audit)
        return distinct(self.corpus.keys, rows[np.argsort(self.labelled_at[rows], kind="stable")])

    @cached_property
    def audited(self) -> Array:
        """Labelled audit rows. A copy that came with its label was not drawn, so it does not count."""
        return distinct(self.corpus.keys, np.flatnonzero((self.labels >= 0) & self.audit & self.fresh))

    @cached_property
    def pool(self) -> Array:
        return np.flatnonzero(~self.answered & ~self.audit)

    def keys(self, rows: Array) -> list[str]:
        return self.corpus.keys_of(rows)

    @property
    def reference(self) -> Array:
        return len(self.ids) + np.arange(len(self.reference_labels))

    @cached_property
    def fit_rows(self) -> Array:
        """All that a head learns from."""
        return np.concatenate([self.training, self.reference[self.reference_labels >= 0]])

    @property
    def around(self) -> Array:
        return np.flatnonzero(~self.audit) if not self.audit.all() else self.fit_rows

    @cached_property
    def test(self) -> Array:
        """Labelled rows of the supplied test set, without those that a model may have learned from."""
        rows = len(self.ids) + len(self.reference_labels) + np.flatnonzero(self.test_labels >= 0)
        seen = set(self.keys(np.concatenate([self.training, self.reference]))) if len(rows) else set()
        return np.asarray(rows[np.array([key not in seen for key in self.keys(rows)], bool)])

    @cached_property
    def all_labels(self) -> Array:
        """One for each row of the corpus."""
        return np.concatenate([self.labels, self.reference_labels, self.test_labels])


class _Task(NamedTuple):
    id: int
    key: str
    votes: str | None
    answered: bool
    skipped: bool
    released: bool
    output: float | None
    fresh: bool
    problem: str | None
    audit: bool
    cohort: int


def _tasks(context: ProjectContext) -> list[_Task]:
    member = (Membership.project_id == Task.project_id) & (Membership.key == Task.key)
    columns = select(
        Task.id, Task.key, func.nullif(Task.votes, literal("[]")), Task.answered, SKIPPED, Task.released.is_not(None),
        Task.output, Task.fresh, Task.problem, Membership.audit, func.coalesce(Membership.cohort, -1),
    )  # fmt: skip
    query = columns.outerjoin(Membership, member).where(Task.project_id == context.project.id).order_by(Task.id)
    return list(map(_Task._make, context.store.rows(query)))


def take_snapshot(context: ProjectContext, waiting: set[int]) -> Snapshot:
    tasks = _tasks(context)
    ready = [task for task in tasks if task.key and task.id not in waiting]
    unread = [task for task in tasks if not task.problem and (not task.key or task.id in waiting)]
    lost = [task for task in tasks if task.problem and task.votes]
    ids = np.array([task.id for task in ready], int)
    reference, test = context.reference, context.test
    extra = [(part, row) for part in (reference, test) if part for row in range(len(part))]
    trained_on = set(reference.keys if reference else ())

    def load(row: int) -> Content:
        if row < len(ids):
            return _load(context, int(ids[row]))
        part, own = extra[row - len(ids)]
        try:
            return part.load(own)
        except UnreadableError as error:
            forget_references()
            raise InputError(
                f"A task of {part.data.name} can no longer be read ({error}). The next cycle leaves it out."
            ) from None

    corpus = context.corpus(
        [task.key for task in ready] + [part.keys[row] for part, row in extra], load, context.progress
    )
    corpus.outputs = np.array([task.output for task in ready] + [None] * len(extra), float)
    given = json.loads(f"[{','.join(task.votes or '[]' for task in ready)}]")
    votes = context.options.counted(given)
    labels = [context.kind.agree(own) if own else None for own in votes]
    return Snapshot(
        corpus=corpus,
        ids=ids,
        labels=context.kind.targets(labels),
        tied={
            task.id: " / ".join(readable(vote, context.kind.name) for vote in last_votes(own))[:200]
            for task, own, label in zip(ready, votes, labels, strict=True)
            if own and label is None
        },
        test_labels=test.targets(context.kind) if test else np.zeros(0, int),
        answered=np.array([task.answered for task in ready], bool),
        skipped=np.array([task.skipped for task in ready], bool),
        released=np.array([task.released for task in ready], bool),
        labelled_at=np.array([min([vote["at"] for vote in own]) if own else 0 for own in given], float),
        audit=np.array([task.audit and task.key not in trained_on for task in ready], bool),
        reference_labels=reference.targets(context.kind) if reference else np.zeros(0, int),
        fresh=np.array([task.fresh for task in ready], bool),
        cohorts=np.array([task.cohort for task in ready], int),
        waiting=[task.id for task in unread if not task.answered],
        unreadable={task.id: task.problem for task in tasks if task.problem and not task.answered},
        lost=(
            f"{len(lost):,} labels are left out, since their tasks cannot be read; task {lost[0].id}:"
            f" {lost[0].problem}."
            if lost
            else ""
        ),
        complete=not any(task.votes for task in unread),
    )


def _load(context: ProjectContext, task_id: int) -> Content:
    """A task that was readable and no longer is gets marked, so the cycle can start again without it."""
    this = (Task.project_id == context.project.id, Task.id == task_id)
    with context.store.session() as session:
        value = session.scalar(select(Task.value).where(*this))
    try:
        return context.read(task_id, value)
    except UnreadableError as error:
        with context.store.session() as session:
            session.execute(update(Task).where(*this).values(unreadable(error, tries=1)))
        raise
