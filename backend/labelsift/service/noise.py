"""Flagged tasks, and their release."""

from collections.abc import Sequence

from pydantic import BaseModel
from sqlalchemy import func, select, update

from labelsift.core import InputError, LabelsiftError, listed
from labelsift.project import Installation
from labelsift.store.queue import open_flagged
from labelsift.store.tables import Place, Task, among
from labelsift_connectors.label_studio import skips
from labelsift_connectors.label_studio.health import require_answer


class Flagged(BaseModel):
    task_id: int
    flag: str
    reason: str
    like_id: int | None
    """The task that it copies, or its nearest labelled one."""


class Released(BaseModel):
    released: int
    tasks: list[int]
    missing: list[int]
    """Those that the project does not have, as when they have been deleted."""
    message: str


def flagged(
    installation: Installation, project_id: int, flag: str | None, limit: int, offset: int = 0
) -> list[Flagged]:
    installation.store.project(project_id)
    query = open_flagged(project_id).where(*[Place.flag == flag] if flag else [])
    places = installation.store.all(query.limit(limit).offset(offset))
    return [Flagged.model_validate(place, from_attributes=True) for place in places]


def flag_counts(installation: Installation, project_id: int) -> dict[str, int]:
    query = open_flagged(project_id).with_only_columns(Place.flag, func.count())
    return dict(installation.store.rows(query.group_by(Place.flag).order_by(None).order_by(func.count().desc())))


def release(installation: Installation, project_id: int, task_ids: Sequence[int]) -> Released:
    """No check flags these tasks again, and their skips so far are forgiven. An unreadable one is tried again.

    Tasks that the project does not have are named and left out. If it has none of them, that is an `InputError`.
    """
    store, these = installation.store, among(project_id, list(task_ids))
    store.project(project_id)
    found = store.rows(select(Task.id, Task.skips, Task.problem).where(these).order_by(Task.id))
    tasks = [task for task, _, _ in found]
    missing = sorted(set(task_ids) - set(tasks))
    gone = f"Project {project_id} has no {_named(missing)}; deleted, perhaps."
    if missing and not tasks:
        raise InputError(f"{gone} Use the ids that `labelsift queue` shows.")
    store.write(update(Task).where(these).values(released=Task.skips, retry_at=0))
    store.request_cycle(project_id)

    words = [f"Released {_named(tasks)}." if tasks else "No task was given.", *([gone] if missing else [])]
    if unreadable := [task for task, _, problem in found if problem]:
        words.append(f"What is unreadable stays flagged until it can be read, so we try {_named(unreadable)} again.")
    if skipped := [task for task, count, _ in found if count]:
        served = _who_gets_skipped(installation, project_id)
        words.append(f"Someone has skipped {_named(skipped)}. Label Studio serves a skipped task {served}.")
    return Released(released=len(tasks), tasks=tasks, missing=missing, message=" ".join(words))


def undo_release(installation: Installation, project_id: int, task_ids: Sequence[int]) -> str:
    """Checks and skips count for these tasks again. Returns what was done, in words."""
    installation.store.project(project_id)
    released = among(project_id, list(task_ids)), Task.released.is_not(None)
    if not (tasks := installation.store.all(select(Task.id).where(*released).order_by(Task.id))):
        return "None of those tasks is released."
    installation.store.write(update(Task).where(*released).values(released=None))
    installation.store.request_cycle(project_id)
    return f"The release of {_named(tasks)} is undone."


def _who_gets_skipped(installation: Installation, project_id: int) -> str:
    """A release needs no Label Studio, so it does not fail for want of this answer."""
    try:
        require_answer(installation.client)
        return skips.who_gets_skipped(installation.client, project_id)
    except LabelsiftError:
        return skips.AS_SET


def _named(tasks: Sequence[int]) -> str:
    return ("task " if len(tasks) == 1 else "tasks ") + listed(list(map(str, tasks)))
