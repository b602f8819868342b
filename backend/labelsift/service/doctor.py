"""Check the set-up, and name the fix for each problem."""

import shutil
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from sqlalchemy import select

from labelsift.compute.cluster import connected
from labelsift.core import InputError, LabelsiftError
from labelsift.cycle.run import require_tasks
from labelsift.project import Installation, ProjectContext
from labelsift.project.controls import find_fields, layout_of
from labelsift.project.holding import HELD_ELSEWHERE, held_elsewhere
from labelsift.project.prelabels import our_settings, prelabels_to_come
from labelsift.project.publish import WRITING_SECONDS, recount, write_costs
from labelsift.project.sync import read_same_project
from labelsift.project.warnings import warnings_for
from labelsift.service.layout import reading_of, served_as
from labelsift.service.preflight import sample_content, try_model
from labelsift.store.tables import Project
from labelsift_connectors.label_studio import projects
from labelsift_connectors.label_studio.costs import FAST_IMPORT
from labelsift_connectors.label_studio.protocol import NO_PREDICTIONS
from labelsift_connectors.label_studio.tab import Tab

LOW_DISK = 2**30


class Finding(NamedTuple):
    level: Literal["ok", "warning", "problem"]
    subject: str
    message: str


def examine(installation: Installation, project_id: int | None = None, *, run_model: bool = True) -> Iterator[Finding]:
    """The installation, then the given project or all connected ones. It changes nothing in Label Studio."""
    yield (folder := _try("State folder", lambda: _folder(installation)))
    yield (link := _try("Label Studio", lambda: _link(installation)))
    if folder.level == "problem":
        return
    if installation.store.is_held("server"):
        yield Finding("ok", "Server", "running")
    else:
        risk = "Once our rows are used up, one that a colleague holds open leaves the others with no task."
        yield Finding(
            "warning", "Server", f"Not running, so no queue is refilled or rescored. {risk} Run: labelsift serve"
        )
    if installation.settings.cluster and run_model:
        yield _try("Cluster", lambda: _cluster(installation))
    if link.level == "ok":
        ours = select(Project.id).where(Project.state != "disconnected").order_by(Project.id)
        for number in installation.store.all(ours) if project_id is None else [project_id]:
            try:
                yield from _project(installation, number, run_model)
            except LabelsiftError as error:
                yield Finding("problem", f"Project {number}", str(error))


def _try(subject: str, check: Callable[[], str]) -> Finding:
    """`check` says what works, or raises an error that names the fix."""
    try:
        return Finding("ok", subject, check())
    except LabelsiftError as error:
        return Finding("problem", subject, str(error))


def _link(installation: Installation) -> str:
    return f"{installation.client.url}, as {projects.check_token(installation.client)}"


def _cluster(installation: Installation) -> str:
    with connected(installation.settings):
        return f"{installation.settings.cluster} has workers"


def _folder(installation: Installation) -> str:
    home = installation.store.home
    if (free := shutil.disk_usage(home).free) < LOW_DISK:
        raise InputError(f"{home} has {free >> 20} MB free. Make room; all in its `cache` but `hub` may be deleted.")
    return f"{home}, {free >> 30} GB free"


def _project(installation: Installation, project_id: int, run_model: bool) -> Iterator[Finding]:
    project = installation.store.find(project_id) or Project(id=project_id, state="disconnected", options={})
    remote, name = read_same_project(installation, project), f"Project {project_id}"
    project.label_config = remote.label_config
    find_fields(installation, project)
    context = ProjectContext(installation, project)
    reading = reading_of(layout_of(project))
    yield Finding("ok", name, f"{remote.tasks:,} tasks, read from {reading.inputs_in_words}")
    for served in map(served_as, context.controls):
        yield Finding("ok", f"{name} control", f"{served.name!r} is {served.in_words}")
    if prelabels := prelabels_to_come(installation, remote, project.options):
        yield Finding("ok", f"{name} pre-labels", prelabels.words)
    require_tasks(project_id, remote.tasks)
    yield _try(f"{name} content", lambda: f"{len(sample_content(context))} of the first tasks were read")
    if run_model:
        yield _try(f"{name} model", lambda: try_model(context))
    importing = write_costs(installation, project).import_cost(recount(installation, remote))
    if not installation.settings.fast_import and importing > WRITING_SECONDS:
        fix = f"Start Label Studio with {FAST_IMPORT}=true, and labelsift with LABELSIFT_FAST_IMPORT=true."
        cause = "Imports are slow at this size, so windows are short and their rows are written one by one."
        yield Finding("warning", f"{name} speed", f"{cause} {fix}")
    yield Finding("ok", f"{name} predictions", NO_PREDICTIONS)
    if error := project.cycle_error:
        yield Finding("problem", f"{name} last cycle", error)

    for warning in warnings_for(installation.store, project, remote):
        yield Finding("warning", f"{name} in Label Studio", warning)

    if held_elsewhere(installation.store.find(project_id), remote, Tab(installation.client, project_id)):
        fix = f"Disconnect it there, or take it over: labelsift connect {project_id}"
        yield Finding("problem" if project.state == "active" else "warning", f"{name} queue", f"{HELD_ELSEWHERE} {fix}")
    elif project.state != "active":
        fix = f"Run: labelsift {'resume' if project.state == 'paused' else 'connect'} {project_id}"
        yield Finding("warning", f"{name} queue", f"Label Studio's own order applies. {fix}")
    elif remote.queue != our_settings(project):
        fix = f"Run `labelsift serve`, or `labelsift cycle {project_id}`."
        yield Finding("warning", f"{name} queue", f"Annotators do not get our order at the moment. {fix}")
    else:
        yield Finding("ok", f"{name} queue", "annotators get our order")
