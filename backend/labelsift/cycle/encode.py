"""Encode: read tasks not seen before, cache their embeddings, and decide which are audit tasks."""

import time
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import bindparam, select, update
from sqlalchemy.dialects.sqlite import insert

from labelsift.compute.executors import cluster
from labelsift.compute.threads import ahead, in_threads
from labelsift.core.errors import UnreadableError
from labelsift.core.types import Content
from labelsift.media.content import ImageProfile, content_key
from labelsift.media.corpus import CHUNK, chunk_size
from labelsift.project import audit
from labelsift.project.context import ProjectContext
from labelsift.store.arrays import ArrayCache
from labelsift.store.tables import Membership, Task

SAMPLE = 1000
FIRST_SECONDS, LATER_SECONDS = 30, 120
READERS = 4


class Read(NamedTuple):
    task_id: int
    value: str | None
    content: Content | UnreadableError
    key: str


class Pending(NamedTuple):
    id: int
    answered: bool
    fresh: bool
    cohort: int
    tries: int


def encode(context: ProjectContext) -> set[int]:
    """Work for a limited time, so that a queue is published meanwhile. Returns the tasks still waiting."""
    pending, ready = _pending(context)
    first = context.project.ranked_from is None
    start, budget = time.monotonic(), max(SAMPLE, 3 * ready) if len(pending) > 2 * SAMPLE else len(pending)
    step, done = chunk_size(context.control.modality) * (2 * executor.size if (executor := cluster()) else 1), 0
    parts = [pending[at : at + step] for at in range(0, len(pending), step)]
    with closing(ahead(partial(_read_all, context), parts)) as chunks:
        for part in parts:
            spent = done >= budget or time.monotonic() - start > (FIRST_SECONDS if first else LATER_SECONDS)
            if done and spent and (first or not part[0].answered):  # after the first queue, no label is left out
                break
            context.progress("encode", ready + done, ready + len(pending))
            _store(context, part, next(chunks))
            done += len(part)
    context.installation.downloader.trim()
    return {task.id for task in pending[done:]}


def _read_all(context: ProjectContext, part: Sequence[Pending]) -> list[Read]:
    if not context.control.by_url:
        return [_read(context, *item) for item in _values(context, part)]
    return in_threads(lambda item: _read(context, *item), _values(context, part), at_least=READERS)


def _pending(context: ProjectContext) -> tuple[list[Pending], int]:
    """Tasks to read, in the order to read them, and how many are ready."""
    columns = select(Task.key, Task.id, Task.answered, Task.fresh, Task.cohort, Task.tries)
    tasks = context.store.rows(columns.where(Task.project_id == context.project.id, Task.retry_at <= time.time()))
    keys = [key or "" for key, *_ in tasks]
    held = (
        ArrayCache(context.installation.settings.cache, context.extractor.identity).holds(keys)
        if any(keys)
        else np.zeros(len(keys))
    )
    pending = [Pending(*tasks[row][1:]) for row in np.flatnonzero(held == 0)]
    pending.sort(key=lambda task: audit.draw(context.project.salt, "read", str(task.id)))
    labelled, pool = [task for task in pending if task.answered], [task for task in pending if not task.answered]
    head = min(SAMPLE // 2, CHUNK[context.control.modality]) if context.project.ranked_from is None else 0
    if head and len(labelled) > head:  # the first queue needs some of each
        return [*labelled[:head], *pool[:head], *labelled[head:], *pool[head:]], len(tasks) - len(pending)
    return labelled + pool, len(tasks) - len(pending)


def _values(context: ProjectContext, part: Sequence[Pending]) -> list[tuple[int, str | None]]:
    query = select(Task.id, Task.value).where(
        Task.project_id == context.project.id, Task.id.in_([task.id for task in part])
    )
    return [(task_id, value) for task_id, value in context.store.rows(query)]


def _read(context: ProjectContext, task_id: int, value: str | None) -> Read:
    try:
        content = context.read(task_id, value)
    except UnreadableError as error:
        return Read(task_id, value, error, "")
    return Read(task_id, value, content, content_key(content, context.kind.reads))


def _store(context: ProjectContext, part: Sequence[Pending], read: list[Read]) -> None:
    project, keys = context.project, {one.task_id: one.key for one in read if one.key}
    if contents := [one.content for one in read if not isinstance(one.content, UnreadableError)]:
        if project.look is None:
            project.look = vars(ImageProfile.of(contents))
            context.store.update(project.id, look=project.look)
        corpus = context.corpus(list(keys.values()), contents.__getitem__)
        for extractor in filter(
            None, (corpus.surface, context.encoder if context.options.screen else None, context.extractor)
        ):
            corpus.prepare(extractor, np.arange(len(contents)))
    tasks = {task.id: task for task in part}
    members = [
        audit.membership(
            keys[task.id],
            salt=project.salt,
            share=context.options.audit_share,
            cohort=task.cohort if task.fresh else None,
        )
        | {"project_id": project.id}
        for task in sorted(part, key=lambda task: task.fresh)
        if task.id in keys
    ]
    found = [
        {"task": task_id, "read": value} | (_readable(key) if key else unreadable(content, tasks[task_id].tries))
        for task_id, value, content, key in read
    ]
    same = (Task.id == bindparam("task"), Task.value.is_(bindparam("read")))  # it may have been edited meanwhile
    with context.store.session() as session:
        if members:
            session.connection().execute(insert(Membership).on_conflict_do_nothing(), members)
        if found:
            session.connection().execute(update(Task).where(Task.project_id == project.id, *same), found)


def _readable(key: str) -> dict[str, Any]:
    return {"key": key, "problem": None, "tries": 0, "retry_at": 0}


def unreadable(cause: object, tries: int = 0) -> dict[str, Any]:
    """The next cycle tries again, and then less and less often, down to once a day."""
    pause = min(60 * 4 ** min(tries - 1, 8), 86400) if tries else 0
    return {"key": None, "problem": str(cause), "tries": tries + 1, "retry_at": time.time() + pause}
