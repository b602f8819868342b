"""What admins see of a project. All of it comes from stored results."""

import shutil
from datetime import UTC, datetime
from functools import partial
from typing import Any

from pydantic import BaseModel
from sqlalchemy import func, select, true

from labelsift import options
from labelsift.core import DISK_FULL, InputError
from labelsift.core.ranking_csv import Line
from labelsift.evaluation.report import Figure, Report
from labelsift.project import Installation
from labelsift.store.queue import open_flagged, upcoming
from labelsift.store.tables import Cycle, Place, Project, State, Task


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


class Point(BaseModel):
    labels: int
    quality: Figure


class Status(Report):
    project: int
    title: str
    state: State
    holds_queue: bool
    phase: str
    progress: PhaseProgress | None
    kind: str
    control: str
    selector: str
    """The one that is chosen."""
    ranked_by: str | None
    """The one that made the present queue, if there is one. Another stands in while `selector` waits for a model."""
    options: dict[str, Any]
    counts: Counts
    tasks_read: bool
    """False until Label Studio's tasks have been read once; `counts` then has only those read so far."""
    model_id: int | None
    pinned: bool
    fine_tuning: str | None
    last_error: str | None
    notes: list[str]
    last_cycle: datetime | None
    next_cycle: datetime | None
    server_running: bool


def project_ids(installation: Installation) -> list[int]:
    return installation.store.all(select(Project.id).order_by(Project.id))


def status(installation: Installation, project_id: int) -> Status:
    store = installation.store
    project, target = store.project(project_id), store.targets(project_id)[0]
    running = project.progress if project.progress and store.is_held("cycle", project_id) else None
    serving = installation.serving or store.is_held("server")
    ended = select(Cycle).where(Cycle.project_id == project_id, Cycle.report.is_not(None)).order_by(Cycle.id.desc())
    last = store.first(ended.limit(1))
    tuning = project.tune_outcome and (
        "Fine-tuning is under way." if store.is_held("tune", project_id) else project.tune_outcome
    )
    full = shutil.disk_usage(store.home).free < 2**20  # an error that could not have been stored
    due = [at for at in (project.due_at, project.next_scheduled and project.next_scheduled["schedule"][1]) if at]
    return Status(
        **(target.report or {}),
        project=project.id,
        title=project.title,
        state=project.state,
        holds_queue=project.own_settings is not None,
        phase=running["phase"] if running else "idle",
        progress=PhaseProgress.model_validate(running) if running else None,
        selector=options.parse(project.options, target.kind).chosen().name,
        ranked_by=store.first(select(Place.selector).where(Place.project_id == project_id)),
        control=target.name.removesuffix(f" {target.kind}"),
        kind=target.kind,
        options=project.options,
        counts=_counts(installation, project_id),
        tasks_read=bool(project.read_with or project.ranked_from),
        model_id=target.model_id,
        last_error=DISK_FULL if full else project.link_error or project.cycle_error,
        notes=[*_warnings(project, target.kind), *target.notes, *project.notes],
        pinned=target.pinned_id is not None and target.pinned_id == target.model_id,
        fine_tuning=tuning,
        last_cycle=datetime.fromtimestamp(last.finished, UTC) if last and last.finished else None,
        next_cycle=datetime.fromtimestamp(min(due), UTC) if due and serving and project.state == "active" else None,
        server_running=serving,
    )


def history(installation: Installation, project_id: int, limit: int, offset: int = 0) -> list[CycleRecord]:
    """Newest first."""
    installation.store.project(project_id)
    query = select(Cycle).where(Cycle.project_id == project_id).order_by(Cycle.id.desc()).limit(limit).offset(offset)
    return [CycleRecord.model_validate(cycle, from_attributes=True) for cycle in installation.store.all(query)]


def curve(installation: Installation, project_id: int) -> list[Point]:
    """For each count of training labels, the latest measurement of the served control, on the tasks used now."""
    labels, quality = Cycle.report["training_labels"].as_integer(), Cycle.report["quality"]
    measured = (Cycle.project_id == project_id, Cycle.report[("quality", "n")].as_integer().is_not(None))
    target = installation.store.targets(project_id)[0]
    alike = Cycle.report["measured_on"].as_string() == (target.report or {}).get("measured_on")
    latest = select(func.max(Cycle.id)).where(*measured, alike, Cycle.target == target.name).group_by(labels)
    with installation.store.session() as session:
        found = session.execute(select(labels, quality).where(Cycle.id.in_(latest)).order_by(labels))
        return [Point(labels=count, quality=figure) for count, figure in found]


def queue(installation: Installation, project_id: int, limit: int | None = None, offset: int = 0) -> list[Line]:
    target = installation.store.targets(project_id)[0].name
    return [
        Line(rank, place.task_id, place.score, *place.said(target), place.flag, place.reason)
        for rank, place in enumerate(upcoming(installation.store, project_id, limit, offset), offset + 1)
    ]


def _warnings(project: Project, kind: str) -> list[str]:
    found = list(project.warnings)
    if project.state != "active" and project.own_settings is not None:
        found.append("Label Studio does not have the project's own settings back yet, so annotators get our order.")
    try:
        options.require_fit(project.options, kind)
    except InputError as error:  # it was saved for another control, or by a release that took it
        found.append(str(error))
    return found


def _counts(installation: Installation, project_id: int) -> Counts:
    count = partial(installation.store.count_tasks, project_id)
    tasks, labelled = count(), count(Task.answered == true())
    unread = count(Task.key.is_(None), Task.problem.is_(None))
    flagged = installation.store.first(open_flagged(project_id).with_only_columns(func.count()).order_by(None)) or 0
    return Counts(tasks=tasks, labelled=labelled, pool=tasks - labelled, flagged=flagged, unread=unread)
