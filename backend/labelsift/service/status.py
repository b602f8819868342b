"""What admins see of a project. All of it comes from stored results."""

import shutil
from datetime import UTC, datetime
from functools import partial
from itertools import zip_longest
from typing import Any

from pydantic import BaseModel, Field
from sqlalchemy import func, select, true

from labelsift import options
from labelsift.core import DISK_FULL, InputError
from labelsift.core.ranking_csv import Line
from labelsift.evaluation.finish_progress import FinishProgress
from labelsift.evaluation.report import Figure, Point, Report
from labelsift.project import Installation
from labelsift.project.cycle_log import RECENT, figures_of, reports
from labelsift.project.encoders import encoder_states
from labelsift.project.prelabels import Prelabels, prelabels_in
from labelsift.service.finish import progress
from labelsift.service.layout import Reading, Served, Service, reading_of, stored_as_served, stored_layout
from labelsift.service.targets import chosen_selector, control_name, find_target
from labelsift.store.queue import open_flagged, upcoming
from labelsift.store.tables import Cycle, Place, Project, State, TargetState, Task
from labelsift_connectors.label_studio.config import Layout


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
    idle: bool = Field(False, exclude=True)
    """It found nothing new. Only `folded_history` works this out."""


class TargetSummary(Served):
    model_id: int | None
    training_labels: int
    quality: Figure | None
    gain: Figure | None


class Status(Report, Reading):
    """The model and the figures are those of one `control`: the first, unless another was asked for."""

    project: int
    title: str
    state: State
    holds_queue: bool
    phase: str
    progress: PhaseProgress | None
    kind: str
    control: str
    service: Service
    targets: list[TargetSummary]
    selector: str
    """The one that is chosen."""
    ranked_by: str | None
    """The one that made the present queue, if there is one. Another stands in while `selector` waits for a model."""
    options: dict[str, Any]
    prelabel_source: Prelabels | None
    """Whose predictions the project came with. `prelabels` is their quality."""
    encoders: list[str]
    """Which ones read the inputs, and why."""
    counts: Counts
    tasks_read: bool
    """False until Label Studio's tasks have been read once; `counts` then has only those read so far."""
    model_id: int | None
    pinned: bool
    fine_tuning: str | None
    finish: FinishProgress | None
    """Null unless the pool is being finished."""
    last_error: str | None
    notes: list[str]
    last_cycle: datetime | None
    next_cycle: datetime | None
    server_running: bool

    @property
    def served(self) -> TargetSummary:
        return next(one for one in self.targets if one.name == self.control)

    @property
    def gain_since(self) -> str:
        since = f"since version {self.gain_from}" if self.gain_from else "since the first model"
        return "over the pre-labels" if self.gain_over == "prelabels" else since

    @property
    def saving(self) -> str | None:
        """The labels that our order has saved against a random one, in words."""
        if not self.against_random or (saved := self.against_random.labels_saved) is None:
            return None
        return f"about {saved:,}" if saved > 0 else f"about {-saved:,} lost" if saved else "hardly any"

    @property
    def learns(self) -> bool:
        """Whether any of the project's controls has a model."""
        return any(one.service == "learned" for one in self.targets)


def project_ids(installation: Installation) -> list[int]:
    return installation.store.all(select(Project.id).order_by(Project.id))


def status(installation: Installation, project_id: int, control: str | None = None) -> Status:
    store = installation.store
    project, targets = store.project(project_id), store.targets(project_id)
    target, layout = find_target(store, project_id, control), stored_layout(project)
    running = project.progress if project.progress and store.is_held("cycle", project_id) else None
    serving = installation.serving or store.is_held("server")
    ended = select(Cycle).where(Cycle.project_id == project_id, Cycle.report.is_not(None)).order_by(Cycle.id.desc())
    last = store.first(ended.limit(1))
    tuning = project.tune_outcome and (
        "Fine-tuning is under way." if store.is_held("tune", project_id) else project.tune_outcome
    )
    full = shutil.disk_usage(store.home).free < 2**20  # an error that could not have been stored
    due = [at for at in (project.due_at, project.next_scheduled and project.next_scheduled["schedule"][1]) if at]
    encoders, offers = _encoders(installation, project, layout)
    return Status(
        **(target.report or {}),
        **dict(reading_of(layout) if layout else {}),
        project=project.id,
        title=project.title,
        state=project.state,
        holds_queue=project.own_settings is not None,
        phase=running["phase"] if running else "idle",
        progress=PhaseProgress.model_validate(running) if running else None,
        selector=chosen_selector(project.options, targets[0].kind, prelabelled="prelabels" in (project.offers or ())),
        ranked_by=store.first(select(Place.selector).where(Place.project_id == project_id)),
        control=control_name(target),
        service=stored_as_served(target, layout).service,
        targets=[_summary(one, stored_as_served(one, layout)) for one in targets],
        kind=target.kind,
        options=project.options,
        prelabel_source=prelabels_in(project),
        encoders=encoders,
        counts=_counts(installation, project_id),
        tasks_read=bool(project.read_with or project.ranked_from),
        model_id=target.model_id,
        last_error=DISK_FULL if full else project.link_error or project.cycle_error,
        notes=[*_warnings(project, targets[0].kind), *offers, *target.notes, *project.notes],
        pinned=target.pinned_id is not None and target.pinned_id == target.model_id,
        fine_tuning=tuning,
        finish=progress(installation, project_id),
        last_cycle=datetime.fromtimestamp(last.finished, UTC) if last and last.finished else None,
        next_cycle=datetime.fromtimestamp(min(due), UTC) if due and serving and project.state == "active" else None,
        server_running=serving,
    )


def _encoders(installation: Installation, project: Project, layout: Layout | None) -> tuple[list[str], list[str]]:
    """Each in words, and the notes on them."""
    stored = encoder_states(installation.store, project.id)
    states = [stored[one.name] for one in (layout.inputs if layout else ()) if one.name in stored]
    named = [f"{name}, as the option `encoder` says."] if (name := project.options.get("encoder")) else []
    said, notes = (line for one in states for line in one.said), (note for one in states for note in one.notes)
    return [*named, *dict.fromkeys(said)], list(dict.fromkeys(notes))


def _summary(target: TargetState, served: Served) -> TargetSummary:
    report = target.report or {}
    figures = {"quality": report.get("quality"), "gain": report.get("gain")}
    labels = report.get("training_labels", 0)
    return TargetSummary(**dict(served), **figures, model_id=target.model_id, training_labels=labels)


def history(
    installation: Installation, project_id: int, limit: int, offset: int = 0, control: str | None = None
) -> list[CycleRecord]:
    """Newest first. Without a `control`, each cycle has the model and figures of what was its first target."""
    target = find_target(installation.store, project_id, control).name
    query = select(Cycle).where(Cycle.project_id == project_id).order_by(Cycle.id.desc()).limit(limit).offset(offset)
    return [
        CycleRecord.model_validate(vars(cycle) | (figures_of(cycle, target) if control else {}))
        for cycle in installation.store.all(query)
    ]


def folded_history(
    installation: Installation, project_id: int, limit: int, offset: int = 0, control: str | None = None
) -> list[list[CycleRecord]]:
    """As `history`, but idle cycles that follow each other are one entry. Every other cycle is an entry by itself."""
    cycles = history(installation, project_id, offset + limit + RECENT + 1, control=control)
    entries: list[list[CycleRecord]] = []
    for cycle, before in zip_longest(cycles, cycles[1:]):
        cycle.idle = before is not None and _did_nothing(cycle, before)
        if cycle.idle and entries and entries[-1][-1].idle:
            entries[-1].append(cycle)
        else:
            entries.append([cycle])
    return entries[offset : offset + limit]


def _did_nothing(cycle: CycleRecord, before: CycleRecord) -> bool:
    worked = cycle.error or not cycle.finished or cycle.seconds.keys() & {"select", "switch"}
    return not worked and (cycle.model_id, cycle.report) == (before.model_id, before.report)


def curve(installation: Installation, project_id: int, control: str | None = None) -> list[Point]:
    """The report's. Until a project from an earlier release has had a cycle, it is what its cycles measured then."""
    target, said = find_target(installation.store, project_id, control), reports(project_id).c
    if "curve" in (report := target.report or {}):
        return Report(**report).curve
    labels, quality = said.report["training_labels"].as_integer(), said.report["quality"]
    measured = said.target == target.name, said.report[("quality", "n")].as_integer().is_not(None)
    alike = said.report["measured_on"].as_string() == report.get("measured_on")
    # Beside max(), SQLite takes the other columns from the row that has it.
    latest = select(labels, quality, func.max(said.id)).where(*measured, alike).group_by(labels).order_by(labels)
    with installation.store.session() as session:
        return [Point(labels=count, quality=figure) for count, figure, _ in session.execute(latest)]


def queue(
    installation: Installation, project_id: int, limit: int | None = None, offset: int = 0, control: str | None = None
) -> list[Line]:
    """All controls share the order. The answers are those for `control`."""
    target = find_target(installation.store, project_id, control).name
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
