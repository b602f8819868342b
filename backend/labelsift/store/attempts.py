"""The stored state of finishing: the request, its attempts and their checks."""

from typing import Any

from sqlalchemy import ColumnElement, Select, delete, select, update

from labelsift.store.database import Store
from labelsift.store.queue import open_flagged
from labelsift.store.tables import SKIPPED, Attempt, Finish, FrozenAnswer, Membership, Place, Task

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


def checks_of(store: Store, attempt: Attempt) -> list[tuple[Any, ...]]:
    """The id, key and votes of each check that is still there."""
    checks = select(Task.id, Task.key, Task.votes).join(FrozenAnswer, ON_TASK).where(FrozenAnswer.stake.is_not(None))
    return store.rows(checks.where(of(attempt)))


def certified_answers(attempt: Attempt) -> Select[FrozenAnswer]:
    """Those that were certified, less the tasks that have since been answered, skipped, changed or flagged."""
    flagged = open_flagged(attempt.project_id).with_only_columns(Place.task_id).order_by(None).correlate(None)
    still_open = ~Task.answered, ~SKIPPED, Task.key == FrozenAnswer.key, Task.id.not_in(flagged)
    return select(FrozenAnswer).join(Task, ON_TASK).where(of(attempt), FrozenAnswer.certified, *still_open)


def tested(store: Store, project_id: int) -> int:
    """How many attempts have used up their risk. One that ended before its first check has not."""
    return store.count(select(Attempt).where(Attempt.project_id == project_id, Attempt.checks > 0))


def void(store: Store, project_id: int, why: str, *which: ColumnElement[bool]) -> None:
    """Withdraw these attempts. Of their answers, only those for audit tasks stay, which the audit has to know of."""
    ours = Attempt.project_id == project_id
    audit = select(Membership.key).where(Membership.project_id == project_id, Membership.audit)
    withdrawn = FrozenAnswer.attempt.in_(select(Attempt.number).where(ours, Attempt.state == "void"))
    store.write(update(Attempt).where(ours, Attempt.state != "void", *which).values(state="void", why=why))
    store.write(delete(FrozenAnswer).filter_by(project_id=project_id).where(withdrawn, FrozenAnswer.key.not_in(audit)))


def not_void(store: Store, project_id: int) -> list[Attempt]:
    """Those that stand, and those that were declined, which a corrected check may bring back."""
    ours = select(Attempt).where(Attempt.project_id == project_id, Attempt.state != "void")
    return store.all(ours.order_by(Attempt.number))


def possible_checks(store: Store, project_id: int) -> list[int]:
    """The tasks that are checks, or can still be drawn as one."""
    drawable = FrozenAnswer.stake.is_not(None) | FrozenAnswer.draws.is_(None)
    return store.all(select(FrozenAnswer.task_id).where(_of_those_not_void(project_id), drawable))


def members(store: Store, project_id: int) -> set[tuple[Any, ...]]:
    """The id and key of each task that belongs to an attempt which is not void."""
    return set(store.rows(select(FrozenAnswer.task_id, FrozenAnswer.key).where(_of_those_not_void(project_id))))


def _of_those_not_void(project_id: int) -> ColumnElement[bool]:
    numbers = select(Attempt.number).where(Attempt.project_id == project_id, Attempt.state != "void")
    return (FrozenAnswer.project_id == project_id) & FrozenAnswer.attempt.in_(numbers)
