"""Send tasks to the front of the queue, and take them back. An audit task cannot be sent."""

from collections.abc import Sequence

from pydantic import BaseModel
from sqlalchemy import select

from labelsift.core import InputError, listed
from labelsift.project import Installation
from labelsift.store.database import Store
from labelsift.store.tables import SKIPPED, Membership, Project, Task, among

MOST = 1000


class Sent(BaseModel):
    tasks: list[int]
    left_out: dict[int, str]
    """Those that cannot be sent, and why."""
    message: str


def send(installation: Installation, project_id: int, task_ids: Sequence[int]) -> Sent:
    """They go first in this order, also ahead of any sent earlier, from the next cycle until they are labelled.

    If none of them can be sent, that is an `InputError`.
    """
    store, asked = installation.store, list(dict.fromkeys(task_ids))
    store.project(project_id)
    left_out = _obstacles(store, project_id, asked)
    causes = " ".join(
        f"Left out as {cause}: {listed([str(task) for task in left_out if left_out[task] == cause])}."
        for cause in dict.fromkeys(left_out.values())
    )
    if not (tasks := [task for task in asked if task not in left_out]):
        raise InputError(f"No task was sent. {causes} Choose tasks that a search finds.".replace("  ", " "))
    with store.lock("options"):
        if len(front := list(dict.fromkeys([*tasks, *at_the_front(installation, project_id)]))) > MOST:
            raise InputError(f"At most {MOST:,} tasks can wait at the front, not {len(front):,}. Send fewer.")
        _save(store, project_id, front)
    return Sent(tasks=tasks, left_out=left_out, message=f"Sent {_counted(tasks)} to the front. {causes}".strip())


def take_back(installation: Installation, project_id: int, task_ids: Sequence[int] | None = None) -> str:
    """These, or else all, get the place that the selector gives them. Returns what was done, in words."""
    with installation.store.lock("options"):
        front = at_the_front(installation, project_id)
        taken = set(front).intersection(front if task_ids is None else task_ids)
        _save(installation.store, project_id, [task for task in front if task not in taken])
    return f"Took {_counted(list(taken))} back from the front."


def at_the_front(installation: Installation, project_id: int) -> list[int]:
    """Those that were sent and still wait for a label, in order."""
    sent = installation.store.project(project_id).sent or []
    gone = _obstacles(installation.store, project_id, sent)
    return [task for task in sent if task not in gone]


def _save(store: Store, project_id: int, front: list[int]) -> None:
    with store.changing(Project, project_id) as project:
        project.sent = front
    store.request_cycle(project_id)


def _obstacles(store: Store, project_id: int, task_ids: Sequence[int]) -> dict[int, str]:
    member = (Membership.project_id == Task.project_id) & (Membership.key == Task.key)
    query = select(Task.id, Task.answered, SKIPPED, Membership.audit).outerjoin(Membership, member)
    causes = dict.fromkeys(task_ids, "not in this project")
    for task, answered, skipped, audit in store.rows(query.where(among(project_id, task_ids))):
        if answered or skipped:
            causes[task] = "labelled already" if answered else "skipped, until released"
        elif audit is None:
            causes[task] = "not read"
        elif audit:
            causes[task] = "audit tasks, whose order must stay random"
        else:
            del causes[task]
    return causes


def _counted(tasks: Sequence[int]) -> str:
    return "1 task" if len(tasks) == 1 else f"{len(tasks):,} tasks"
