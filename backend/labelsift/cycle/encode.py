"""Encode: read tasks not seen before, cache their embeddings, and decide which are audit tasks."""

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from sqlalchemy import Row, select, update
from sqlalchemy.dialects.sqlite import insert

from labelsift.content import Look, content_key
from labelsift.cycle import audit
from labelsift.cycle.job import Job
from labelsift.errors import UnreadableError
from labelsift.models.corpus import CHUNK
from labelsift.store.arrays import ArrayCache
from labelsift.store.tables import Membership, Task
from labelsift.types import Content

SAMPLE = 1000
FIRST_SECONDS, LATER_SECONDS = 30, 120
READERS = 4
Pending = Row[int, str | None, bool, bool, int, int]


def encode(job: Job) -> set[int]:
    """Work for a limited time, so that a queue is published meanwhile. Returns the tasks still waiting."""
    pending, ready = _pending(job)
    first = job.project.ranked_from is None
    deadline = time.monotonic() + (FIRST_SECONDS if first else LATER_SECONDS)
    budget = max(SAMPLE, 3 * ready) if len(pending) > 2 * SAMPLE else len(pending)
    step, done = CHUNK[job.control.modality], 0
    with ThreadPoolExecutor(READERS) as readers:
        while done < len(pending):
            spent = done and (done >= budget or time.monotonic() > deadline)
            if spent and (first or not pending[done].answered):  # after the first queue, no label is left out
                break
            job.progress("encode", ready + done, ready + len(pending))
            part = pending[done : done + step]
            _store(job, part, list(readers.map(lambda item: _read(job, *item), _values(job, part))))
            done += len(part)
    return {task.id for task in pending[done:]}


def _pending(job: Job) -> tuple[list[Pending], int]:
    """Tasks to read, in the order to read them, and how many are ready."""
    columns = select(Task.id, Task.key, Task.answered, Task.fresh, Task.cohort, Task.tries)
    with job.store.session() as session:
        tasks = session.execute(columns.where(Task.project_id == job.project.id, Task.retry_at <= time.time())).all()
    keys = [task.key for task in tasks if task.key]
    missing = ArrayCache(job.here.settings.cache, job.extractor.identity).missing(keys) if keys else set()
    pending = [task for task in tasks if task.key is None or task.key in missing]
    pending.sort(key=lambda task: audit.draw(job.project.salt, "read", str(task.id)))
    labelled, pool = ([task for task in pending if task.answered], [task for task in pending if not task.answered])
    head = min(SAMPLE // 2, CHUNK[job.control.modality]) if job.project.ranked_from is None else 0
    if head and len(labelled) > head:  # the first queue needs some of each
        return [*labelled[:head], *pool[:head], *labelled[head:], *pool[head:]], len(tasks) - len(pending)
    return labelled + pool, len(tasks) - len(pending)


def _values(job: Job, part: Sequence[Pending]) -> list[tuple[int, str | None]]:
    query = select(Task.id, Task.value).where(
        Task.project_id == job.project.id, Task.id.in_([task.id for task in part])
    )
    with job.store.session() as session:
        return [(task_id, value) for task_id, value in session.execute(query)]


def _read(job: Job, task_id: int, value: str | None) -> tuple[int, str | None, Content | UnreadableError]:
    try:
        return task_id, value, job.read(task_id, value)
    except UnreadableError as error:
        return task_id, value, error


def _store(job: Job, part: Sequence[Pending], read: list[tuple[int, str | None, Content | UnreadableError]]) -> None:
    project = job.project
    good = {task_id: content for task_id, _, content in read if not isinstance(content, UnreadableError)}
    contents, keys = (
        list(good.values()),
        {task_id: content_key(content, job.kind.reads) for task_id, content in good.items()},
    )
    if contents:
        if project.look is None:
            project.look = vars(Look.of(contents))
            job.store.update(project.id, look=project.look)
        corpus = job.corpus(list(keys.values()), contents.__getitem__)
        for extractor in filter(None, (corpus.surface, job.extractor)):
            corpus.prepare(extractor, np.arange(len(contents)))

    tasks = {task.id: task for task in part}
    members = [
        audit.membership(
            keys[task.id], salt=project.salt, share=job.options.audit_share, cohort=task.cohort if task.fresh else None
        )
        | {"project_id": project.id}
        for task in sorted(part, key=lambda task: task.fresh)
        if task.id in keys
    ]
    with job.store.session() as session:
        if members:
            session.connection().execute(insert(Membership).on_conflict_do_nothing(), members)
        for task_id, value, content in read:
            found = (
                {"key": keys[task_id], "problem": None, "tries": 0}
                if task_id in keys
                else unreadable(content, tasks[task_id].tries)
            )
            same = (Task.project_id == project.id, Task.id == task_id, Task.value == value)  # it may have been edited
            session.connection().execute(update(Task).where(*same).values(found))


def unreadable(cause: object, tries: int = 0) -> dict[str, Any]:
    """The next cycle tries again, and then less and less often, down to once a day."""
    pause = min(60 * 4 ** min(tries - 1, 8), 86400) if tries else 0
    return {"key": None, "problem": str(cause), "tries": tries + 1, "retry_at": time.time() + pause}
