"""Flagged tasks, and their release."""

from collections.abc import Sequence

from pydantic import BaseModel
from sqlalchemy import func, select, update

from labelsift.core import InputError
from labelsift.project import Installation
from labelsift.store.queue import open_flagged
from labelsift.store.tables import Place, Task


class Flagged(BaseModel):
    task_id: int
    flag: str
    reason: str
    like_id: int | None
    """The task that it copies, or its nearest labelled one."""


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


def release(installation: Installation, project_id: int, task_ids: Sequence[int]) -> int:
    """No check flags these tasks again, and their skips so far are forgiven. An unreadable one is tried again."""
    installation.store.project(project_id)
    these = (Task.project_id == project_id, Task.id.in_(task_ids))
    with installation.store.session() as session:
        if unknown := set(task_ids) - set(session.scalars(select(Task.id).where(*these))):
            raise InputError(
                f"Project {project_id} has no task {min(unknown)}. Use the ids that `labelsift queue` shows."
            )
        session.execute(update(Task).where(*these).values(released=Task.skips, retry_at=0))
    installation.store.request_cycle(project_id)
    return len(set(task_ids))
