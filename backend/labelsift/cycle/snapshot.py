"""The mirror at one moment, as arrays. The middle stages see nothing else of a project."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from sqlalchemy import select, update

from labelsift.cycle.encode import unreadable
from labelsift.cycle.job import Job
from labelsift.errors import UnreadableError
from labelsift.models.corpus import Corpus
from labelsift.store.tables import Membership, Task
from labelsift.types import Array, Content


@dataclass(frozen=True, eq=False)
class Snapshot:
    """Arrays have one row for each task that has been read, as the corpus has."""

    corpus: Corpus
    ids: Array
    labels: Array
    answered: Array
    skipped: Array
    audit: Array
    fresh: Array
    cohorts: Array
    waiting: list[int]
    """Open tasks that are not read yet."""
    unreadable: dict[int, str]
    """Open tasks that cannot be read, and why."""
    complete: bool
    """No labelled task is waiting."""

    @cached_property
    def training(self) -> Array:
        """Labelled rows that a model may learn from: never an audit task or a copy of one."""
        return self._distinct(np.flatnonzero((self.labels >= 0) & ~self.audit))

    @cached_property
    def audited(self) -> Array:
        """Labelled audit rows. A copy that came with its label was not drawn, so it does not count."""
        return self._distinct(np.flatnonzero((self.labels >= 0) & self.audit & self.fresh))

    @cached_property
    def pool(self) -> Array:
        return np.flatnonzero(~self.answered & ~self.audit)

    def keys(self, rows: Array) -> list[str]:
        return [self.corpus.keys[row] for row in rows]

    def _distinct(self, rows: Array) -> Array:
        return rows[np.sort(np.unique(self.keys(rows), return_index=True)[1])]


def take_snapshot(job: Job, waiting: set[int]) -> Snapshot:
    member = (Membership.project_id == Task.project_id) & (Membership.key == Task.key)
    columns = select(
        Task.id,
        Task.key,
        Task.votes,
        Task.answered,
        Task.skips,
        Task.fresh,
        Task.problem,
        Membership.audit,
        Membership.cohort,
    )
    with job.store.session() as session:
        tasks = session.execute(
            columns.outerjoin(Membership, member).where(Task.project_id == job.project.id).order_by(Task.id)
        ).all()
    ready = [task for task in tasks if task.key and task.id not in waiting]
    unread = [task for task in tasks if not task.problem and (not task.key or task.id in waiting)]
    ids = np.array([task.id for task in ready], int)
    corpus = Corpus(
        job.control.modality,
        [task.key for task in ready],
        lambda row: _load(job, int(ids[row])),
        job.encoder,
        job.here.settings.cache,
        job.project.side or 0,
        job.here.settings.device,
        job.progress,
    )
    return Snapshot(
        corpus=corpus,
        ids=ids,
        labels=job.kind.targets([job.kind.agree(task.votes) for task in ready]),
        answered=np.array([task.answered for task in ready], bool),
        skipped=np.array([task.skips > 0 for task in ready], bool),
        audit=np.array([task.audit for task in ready], bool),
        fresh=np.array([task.fresh for task in ready], bool),
        cohorts=np.array([-1 if task.cohort is None else task.cohort for task in ready], int),
        waiting=[task.id for task in unread if not task.answered],
        unreadable={task.id: task.problem for task in tasks if task.problem and not task.answered},
        complete=not any(task.votes for task in unread),
    )


def _load(job: Job, task_id: int) -> Content:
    """A task that was readable and no longer is gets marked, so the cycle can start again without it."""
    this = (Task.project_id == job.project.id, Task.id == task_id)
    with job.store.session() as session:
        value = session.scalar(select(Task.value).where(*this))
    try:
        return job.read(task_id, value)
    except UnreadableError as error:
        with job.store.session() as session:
            session.execute(update(Task).where(*this).values(unreadable(error, tries=1)))
        raise
