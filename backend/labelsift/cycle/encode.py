"""Encode: read tasks not seen before, cache their embeddings, and decide which are audit tasks."""

import json
import time
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from typing import NamedTuple

import numpy as np
from sqlalchemy import String, bindparam, select, update
from sqlalchemy.dialects.sqlite import insert

from labelsift.compute.cluster import cluster
from labelsift.compute.threads import ahead, in_threads
from labelsift.core import Content, UnreadableError
from labelsift.networks import Extractor
from labelsift.project import ProjectContext, ProjectTarget, audit, versions
from labelsift.project.content_reader import unreadable
from labelsift.store.tables import InputState, Membership, Task

SAMPLE = 1000
FIRST_SECONDS, LATER_SECONDS = 30, 120
READERS = 4
READABLE = {"problem": None, "tries": 0, "retry_at": 0}


class Read(NamedTuple):
    task_id: int
    inputs: str
    """As the database holds them."""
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
    step, done = context.reader.medium.handling.chunk_size * (2 * executor.size if (executor := cluster()) else 1), 0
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
    these = Task.project_id == context.project.id, Task.id.in_([task.id for task in part])
    tasks = context.store.rows(select(Task.id, Task.inputs).where(*these))
    if not any(one.by_url for one in context.reader.inputs):
        return [_read(context, *task) for task in tasks]
    return in_threads(lambda task: _read(context, *task), tasks, at_least=READERS)


def _pending(context: ProjectContext) -> tuple[list[Pending], int]:
    """Tasks to read, in the order to read them, and how many are ready."""
    columns = select(Task.key, Task.id, Task.answered, Task.fresh, Task.cohort, Task.tries)
    tasks = context.store.rows(columns.where(Task.project_id == context.project.id, Task.retry_at <= time.time()))
    held, read = np.zeros(len(tasks), bool), [row for row, task in enumerate(tasks) if task[0]]
    if context.is_profiled and read:
        corpus = context.corpus([tasks[row][0] for row in read], tasks.__getitem__)
        held[read] = np.all([corpus.holds(_extractor(target)) for target in context.targets], axis=0)
    pending = [Pending(*tasks[row][1:]) for row in np.flatnonzero(~held)]
    pending.sort(key=lambda task: audit.draw(context.project.salt, "read", str(task.id)))
    labelled, pool = [task for task in pending if task.answered], [task for task in pending if not task.answered]
    head = min(SAMPLE // 2, context.reader.medium.handling.chunk) if context.project.ranked_from is None else 0
    if head and len(labelled) > head:  # the first queue needs some of each
        return [*labelled[:head], *pool[:head], *labelled[head:], *pool[head:]], len(tasks) - len(pending)
    return labelled + pool, len(tasks) - len(pending)


def _read(context: ProjectContext, task_id: int, stored: str) -> Read:
    try:
        content = context.reader.read(task_id, json.loads(stored))
        return Read(task_id, stored, content, context.reader.medium.key(content, context.reader.reads))
    except UnreadableError as error:
        return Read(task_id, stored, error, "")


def _extractor(target: ProjectTarget) -> Extractor:
    """A head's fine-tuned encoder is not needed for every task at once, but the user's fine-tuned network is."""
    usable = [] if target.source.learns or not target.state.tuned_id else versions.all_versions(target)
    tuned = next((one.id for one in usable if one.id == target.state.tuned_id), None)
    return target.source.extractor(target.tuned_folder(tuned))


def _cache(context: ProjectContext, keys: list[str], contents: list[Content]) -> None:
    if not context.is_profiled:
        context.profile(contents)
        with context.store.session() as session:
            for name, profile in context.profiles.items():
                session.merge(InputState(project_id=context.project.id, name=name, profile=profile))
    corpus = context.corpus(keys, contents.__getitem__)
    for_checks = corpus.handling.check_features, corpus.encoder if context.options.screen else None
    for extractor in (*filter(None, for_checks), *map(_extractor, context.targets)):
        corpus.prepare(extractor, np.arange(len(contents)))


def _store(context: ProjectContext, part: Sequence[Pending], read: list[Read]) -> None:
    project, keys = context.project, {one.task_id: one.key for one in read if one.key}
    if keys:
        _cache(context, list(keys.values()), [one.content for one in read if one.key])
    members, share = [], context.options.audit_share
    for task in sorted((task for task in part if task.id in keys), key=lambda task: task.fresh):
        cohort = task.cohort if task.fresh else None
        members.append(audit.membership(keys[task.id], salt=project.salt, share=share, cohort=cohort))
    tries = {task.id: task.tries for task in part}
    found = [
        {"task": task, "read": inputs} | ({**READABLE, "key": key} if key else unreadable(content, tries[task]))
        for task, inputs, content, key in read
    ]
    same = Task.id == bindparam("task"), Task.inputs == bindparam("read", type_=String)  # unless edited meanwhile
    with context.store.session() as session:
        if members:
            session.connection().execute(
                insert(Membership).values(project_id=project.id).on_conflict_do_nothing(), members
            )
        if found:
            session.connection().execute(update(Task).where(Task.project_id == project.id, *same), found)
