"""The stored state of finishing: the request, its attempts and their checks."""

from sqlalchemy import ColumnElement, select

from labelsift.core import digest
from labelsift.store.database import Store
from labelsift.store.tables import Attempt, Finish, FrozenAnswer, Task

ON_TASK = (Task.project_id == FrozenAnswer.project_id) & (Task.id == FrozenAnswer.task_id)


def under_way(store: Store, project_id: int) -> Finish | None:
    """The project's request to finish, unless it was cancelled."""
    return store.first(select(Finish).filter_by(project_id=project_id, cancelled=False))


def standing(store: Store, project_id: int) -> list[Attempt]:
    """The attempts that are being checked or are certified, oldest first."""
    ours = select(Attempt).where(Attempt.project_id == project_id, Attempt.state.in_(["checking", "certified"]))
    return store.all(ours.order_by(Attempt.number))


def of(attempt: Attempt) -> ColumnElement[bool]:
    """Picks its frozen answers."""
    return (FrozenAnswer.project_id == attempt.project_id) & (FrozenAnswer.attempt == attempt.number)


def checks_digest(store: Store, attempt: Attempt) -> str:
    """It changes when one of the attempt's checks is answered, corrected or deleted."""
    checks = select(Task.id, Task.key, Task.votes).join(FrozenAnswer, ON_TASK).where(FrozenAnswer.stake.is_not(None))
    return digest(store.rows(checks.where(of(attempt)).order_by(Task.id)))
