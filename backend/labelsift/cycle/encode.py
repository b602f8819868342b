"""Encode: read tasks not seen before, cache their embeddings, and decide which are audit tasks."""

import logging
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from itertools import tee
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import String, bindparam, func, select, update
from sqlalchemy.dialects.sqlite import insert

from labelsift.compute.threads import ahead
from labelsift.cycle.intake import Intake, Read, extractor_of, timed_chunks
from labelsift.project import ProjectContext, audit
from labelsift.project.content_reader import unreadable
from labelsift.store.tables import Membership, Task, among

log = logging.getLogger(__name__)
SAMPLE = 1000
FIRST_SECONDS, LATER_SECONDS = 20, 120
ALIKE = 20  # tasks; so many may have shared one input, and one draw, without skewing the audit
READABLE = {"problem": None, "tries": 0, "retry_at": 0}


class Pending(NamedTuple):
    key: str | None
    """The one that it had, if it has been read before."""
    former_key: str | None
    """The one that it had with other inputs than it has now."""
    id: int
    answered: bool
    fresh: bool
    cohort: int
    tries: int
    usable: bool
    """Its arrays are cached, and serve until it has been read again. A migration asks for that by setting `tries`."""


def encode(context: ProjectContext) -> set[int]:
    """Work for a limited time, so that a queue is published meanwhile. Returns the tasks still waiting."""
    pending, ready = _pending(context)
    first = context.project.ranked_from is None
    start, budget = time.monotonic(), max(SAMPLE, 3 * ready) if len(pending) > 2 * SAMPLE else len(pending)
    (parts, coming_parts), done = tee(timed_chunks(context.reader.medium.handling, pending)), 0
    put_off: list[str] = []
    ends: list[float] = []
    intake = Intake(context, min(budget, len(pending)))
    with closing(intake), closing(ahead(lambda part: intake.read([task.id for task in part]), coming_parts)) as chunks:
        for part in parts:
            coming = ends[-1] - ends[-2] if ends[1:] else 0  # the first part also loaded the encoder
            spent = done >= budget or time.monotonic() + coming - start > (FIRST_SECONDS if first else LATER_SECONDS)
            if done and spent and (first or not part[0].answered):  # after the first queue, no label is left out
                break
            context.progress("encode", ready + done, ready + len(pending))
            intake.cache(read := next(chunks))
            put_off += _store(context, part, read)
            done += len(part)
            ends.append(time.monotonic())
    # Tasks that share a key may not share their next one, so each is read again even once that key has arrays.
    stale = among(context.project.id, [task.id for task in pending[done:] if task.key and not task.tries])
    context.store.write(update(Task).where(stale).values(tries=1))
    context.installation.downloader.trim()
    if put_off:
        log.warning("Project %d: %d tasks will be read later, since %s.", context.project.id, len(put_off), put_off[0])
    return {task.id for task in pending[done:] if not task.usable}


def next_read(context: ProjectContext) -> float | None:
    """When the first of the tasks is due that wait for a busy host, or to be read again."""
    later = Task.project_id == context.project.id, Task.problem.is_(None), (Task.tries > 0) | (Task.retry_at > 0)
    return context.store.first(select(func.min(Task.retry_at)).where(*later))


def _pending(context: ProjectContext) -> tuple[list[Pending], int]:
    """Tasks to read, in the order to read them, and how many are ready."""
    columns = select(Task.key, Task.former_key, Task.id, Task.answered, Task.fresh, Task.cohort, Task.tries)
    tasks = context.store.rows(columns.where(Task.project_id == context.project.id, Task.retry_at <= time.time()))
    held, read = np.zeros(len(tasks), bool), [row for row, task in enumerate(tasks) if task[0]]
    if context.is_profiled and read:
        corpus = context.corpus([tasks[row][0] for row in read], tasks.__getitem__)
        held[read] = np.all([target.view(corpus).holds(extractor_of(target)) for target in context.targets], axis=0)
    due = ~held | np.array([task[-1] > 0 for task in tasks], bool)
    pending = [Pending._make((*tasks[row], bool(held[row]))) for row in np.flatnonzero(due)]
    pending.sort(key=lambda task: (task.usable, audit.draw(context.project.salt, "read", str(task.id))))
    labelled, pool = [task for task in pending if task.answered], [task for task in pending if not task.answered]
    head = min(SAMPLE // 2, context.reader.medium.handling.chunk) if context.project.ranked_from is None else 0
    if head and len(labelled) > head:  # the first queue needs some of each
        return [*labelled[:head], *pool[:head], *labelled[head:], *pool[head:]], len(tasks) - len(pending)
    return labelled + pool, len(tasks) - len(pending)


def _members(context: ProjectContext, part: Sequence[Pending], keys: dict[int, str]) -> list[dict[str, Any]]:
    """The audit membership of each key. Where a key is given twice, or is stored already, the first counts.

    A task whose key has changed stays on its side. But where different contents had been taken for one, they had one
    draw between them, so those that are still open get their own.
    """
    project, read = context.project, [task for task in part if task.id in keys]
    changed = {task.id: was for task in read if (was := task.key or task.former_key) and was != keys[task.id]}
    stored = select(Membership).where(Membership.project_id == project.id, Membership.key.in_(changed.values()))
    earlier = {one.key: one for one in context.store.all(stored)} if changed else {}
    conflated = _conflated(context, read, keys) if earlier else set()
    kept, drawn, share = [], [], context.options.audit_share
    for task in sorted(read, key=lambda task: task.fresh):
        if (old := earlier.get(changed.get(task.id, ""))) and (task.answered or old.key not in conflated):
            kept.append({"key": keys[task.id], "audit": old.audit, "cohort": old.cohort})
        else:
            cohort = task.cohort if task.fresh else None
            drawn.append(audit.membership(keys[task.id], salt=project.salt, share=share, cohort=cohort))
    return kept + drawn


def _conflated(context: ProjectContext, read: Sequence[Pending], keys: dict[int, str]) -> set[str]:
    """Earlier keys that stood for different contents: by a fault of decoding, or as one input of very many tasks."""
    successors = defaultdict(set)
    for task in read:
        if task.key not in (None, keys[task.id]):
            successors[task.key].add(keys[task.id])
    former = select(Task.former_key).where(Task.project_id == context.project.id, Task.former_key.is_not(None))
    crowded = context.store.all(former.group_by(Task.former_key).having(func.count() > ALIKE))
    return {key for key in (*crowded, *(key for key, new in successors.items() if len(new) > 1)) if key}


def _columns(task: Pending, read: Read) -> dict[str, Any]:
    if read.key:
        return {**READABLE, "key": read.key}
    return unreadable(read.content, task.tries) | ({"key": task.key, "problem": None} if task.usable else {})


def _store(context: ProjectContext, part: Sequence[Pending], read: list[Read]) -> list[str]:
    """Returns the cause for each task that is put off and not flagged."""
    project, keys = context.project, {one.task_id: one.key for one in read if one.key}
    members, tasks = _members(context, part, keys), {task.id: task for task in part}
    found = [{"task": one.task_id, "read": one.inputs} | _columns(tasks[one.task_id], one) for one in read]
    same = Task.id == bindparam("task"), Task.inputs == bindparam("read", type_=String)  # unless edited meanwhile
    with context.store.session() as session:
        if members:
            session.connection().execute(
                insert(Membership).values(project_id=project.id).on_conflict_do_nothing(), members
            )
        if found:
            session.connection().execute(update(Task).where(Task.project_id == project.id, *same), found)
    return [str(one.content) for one, new in zip(read, found, strict=True) if not (new["key"] or new["problem"])]
