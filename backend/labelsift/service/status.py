"""What admins see of a project. All of it comes from stored results."""

from datetime import UTC, datetime
from typing import Any

from pydantic import BaseModel
from sqlalchemy import Integer, func, select

from labelsift import options
from labelsift.evaluation.report import Report
from labelsift.installation import Installation
from labelsift.store.queue import open_places, upcoming
from labelsift.store.tables import Cycle, Place, Project, State, Task
from labelsift.table import Line


class Counts(BaseModel):
    tasks: int
    labelled: int
    pool: int
    flagged: int
    unread: int


class PhaseProgress(BaseModel):
    done: int
    total: int
    seconds_left: float | None


class CycleRecord(BaseModel):
    id: int
    started: datetime
    finished: datetime | None
    seconds: dict[str, float]
    error: str | None
    model_id: int | None
    report: Report | None


class Status(Report):
    project: int
    title: str
    state: State
    holds_queue: bool
    phase: str
    progress: PhaseProgress | None
    selector: str
    options: dict[str, Any]
    counts: Counts
    model_id: int | None
    pinned: bool
    fine_tuning: str | None
    last_error: str | None
    notes: list[str]
    last_cycle: datetime | None
    next_cycle: datetime | None
    server_running: bool


def project_ids(here: Installation) -> list[int]:
    with here.store.session() as session:
        return list(session.scalars(select(Project.id).order_by(Project.id)))


def status(here: Installation, project_id: int) -> Status:
    store = here.store
    project = store.project(project_id)
    running = project.progress if project.progress and store.is_held("cycle", project_id) else None
    serving = store.is_held("server")
    ended = select(Cycle).where(Cycle.project_id == project_id, Cycle.report.is_not(None)).order_by(Cycle.id.desc())
    with store.session() as session:
        last = session.scalar(ended.limit(1))
    tuning = project.tune_outcome and (
        "Fine-tuning is under way." if store.is_held("tune", project_id) else project.tune_outcome
    )
    due = [at for at in (project.due_at, project.next_scheduled) if at is not None]
    return Status(
        **(project.report or {}),
        project=project.id,
        title=project.title,
        state=project.state,
        holds_queue=project.own_settings is not None,
        phase=running["phase"] if running else "idle",
        progress=PhaseProgress.model_validate(running) if running else None,
        selector=options.parse(project.options).chosen().name,
        options=project.options,
        counts=_counts(here, project_id),
        model_id=project.model_id,
        last_error=project.link_error or project.cycle_error,
        notes=[*project.model_notes, *project.notes],
        pinned=project.pinned_id is not None and project.pinned_id == project.model_id,
        fine_tuning=tuning,
        last_cycle=datetime.fromtimestamp(last.finished, UTC) if last and last.finished else None,
        next_cycle=datetime.fromtimestamp(min(due), UTC) if due and serving and project.state == "active" else None,
        server_running=serving,
    )


def history(here: Installation, project_id: int, limit: int, offset: int = 0) -> list[CycleRecord]:
    """Newest first."""
    here.store.project(project_id)
    query = select(Cycle).where(Cycle.project_id == project_id).order_by(Cycle.id.desc()).limit(limit).offset(offset)
    with here.store.session() as session:
        return [CycleRecord.model_validate(cycle, from_attributes=True) for cycle in session.scalars(query)]


def queue(here: Installation, project_id: int, limit: int | None = None, offset: int = 0) -> list[Line]:
    here.store.project(project_id)
    return [
        Line(rank, place.task_id, place.score, place.predicted, place.confidence, place.flag, place.reason)
        for rank, place in enumerate(upcoming(here.store, project_id, limit, offset), offset + 1)
    ]


def _counts(here: Installation, project_id: int) -> Counts:
    unread = Task.key.is_(None) & Task.problem.is_(None)
    sums = select(func.count(), func.sum(Task.answered, type_=Integer), func.sum(unread, type_=Integer))
    flagged = open_places(project_id).where(Place.flag != "").order_by(None).subquery()
    with here.store.session() as session:
        tasks, labelled, waiting = session.execute(sums.where(Task.project_id == project_id)).one()
        flags = session.scalar(select(func.count()).select_from(flagged)) or 0
    return Counts(tasks=tasks, labelled=labelled or 0, pool=tasks - (labelled or 0), flagged=flags, unread=waiting or 0)
