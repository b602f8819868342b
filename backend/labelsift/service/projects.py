"""Connect, pause, resume, disconnect and forget a project."""

import secrets
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from labelsift import options, selectors
from labelsift.core import InputError, LabelsiftError, Progress, no_progress
from labelsift.cycle.run import require_active, require_tasks, run_cycle
from labelsift.networks.hub import absolute
from labelsift.outputs import Need
from labelsift.project import Installation, holding, publish
from labelsift.project.controls import as_planned, config_notes, layout_for, layout_of, serve_targets
from labelsift.project.prelabels import Prelabels, prelabels_to_come
from labelsift.project.sync import ReplacedProjectError, ask_for_full_read, read_same_project
from labelsift.service.layout import stored_layout
from labelsift.service.targets import ranking_kinds, require_options, require_sought, stored_kinds, suited_kind
from labelsift.store.tables import Project, State
from labelsift_connectors.label_studio.config import Layout
from labelsift_connectors.label_studio.projects import (
    MissingProjectError,
    RemoteProject,
    displaced_version,
    our_backends,
    read_project,
)
from labelsift_connectors.label_studio.protocol import Setup
from labelsift_connectors.label_studio.tab import Tab

TAKING_OVER = f"{holding.HELD_ELSEWHERE} Connecting takes it over, and the other one stops publishing."


@dataclass(frozen=True)
class Plan:
    """What connecting would do. Making one changes nothing."""

    remote: RemoteProject
    layout: Layout
    options: dict[str, Any]
    """As they would be now. Another admin may change others before this plan is carried out."""
    changes: dict[str, Any]
    prelabels: Prelabels | None
    displaces: str
    """The model version whose pre-labels annotators would no longer get, if any."""
    held_elsewhere: bool
    """Another state folder holds the queue, and connecting takes it over."""
    notes: list[str]
    """What we leave out of its label config."""

    @property
    def kinds(self) -> list[str]:
        return ranking_kinds([control.kind for control in self.layout.controls])


def plan_connect(
    installation: Installation, project_id: int, changes: Mapping[str, Any], *, dry_run: bool = False
) -> Plan:
    """Raises `InputError` if the project is refused. For a `dry_run`, it need not have tasks yet."""
    project, client, changes = installation.store.find(project_id), installation.client, dict(changes)
    merged = options.merge(project.options if project else {}, changes)
    for key in merged.keys() & changes.keys() & {"model", "encoder", "reference", "test"}:
        changes[key] = merged[key] = absolute(merged[key])  # the worker runs in another folder
    remote = read_same_project(installation, project) if project else read_project(client, project_id)
    layout = layout_of(planned := as_planned(installation, project_id, remote.label_config, merged))
    require_options(merged, changes, ranking_kinds([control.kind for control in layout.controls]))
    require_sought(merged, changes, layout.controls)
    if not dry_run:
        require_tasks(project_id, remote.tasks)
    held = project is not None and project.own_settings is not None
    backend_url, copied = project.backend_url if project else None, options.parse(merged).prelabels
    displaces = "" if held else displaced_version(client, remote, backend_url, copied=copied)
    prelabels = prelabels_to_come(installation, remote, merged)
    elsewhere = holding.held_elsewhere(project, remote, Tab(client, project_id))
    return Plan(remote, layout, merged, changes, prelabels, displaces, elsewhere, config_notes(planned))


def connect(installation: Installation, plan: Plan) -> None:
    """The next cycle takes the queue. A paused project gets the settings and stays paused."""
    remote = plan.remote
    with installation.store.lock("options"), installation.store.session() as session:
        project = session.get(Project, remote.id) or _new(remote.id, remote.created)
        merged = options.merge(project.options, plan.changes)
        if merged.get("control") != plan.options.get("control"):
            raise InputError(f"Someone has just chosen another control for project {remote.id}. Run this again.")
        require_options(merged, plan.changes, plan.kinds)
        project.title, project.options, project.failures = remote.title, merged, 0
        project.state = "paused" if project.state == "paused" and not plan.held_elsewhere else "active"
        session.add(project)
        serve_targets(session, project.id, plan.layout.controls)
    if plan.held_elsewhere:
        with installation.store.lock("publish", remote.id):
            holding.hold(installation, installation.store.project(remote.id), remote, take_over=True)
    installation.store.request_cycle(remote.id)


def change_options(installation: Installation, project_id: int, changes: Mapping[str, Any]) -> None:
    """Save options without asking Label Studio, so not `control`. A paused or disconnected project stays so."""
    with installation.store.lock("options"):
        project = installation.store.project(project_id)
        merged = options.merge(project.options, changes)
        require_options(merged, changes, kinds := stored_kinds(installation.store, project_id))
        if layout := stored_layout(project):
            require_sought(merged, changes, layout.controls)
        selectors.require_usable(options.parse(merged, suited_kind(merged, kinds)).chosen(), offers(project))
        with installation.store.changing(Project, project_id) as stored:
            stored.options, stored.failures = merged, 0
    installation.store.request_cycle(project_id)


def offers(project: Project) -> frozenset[Need]:
    """What selectors and checks can have in this project now."""
    return frozenset(project.offers or ("embeddings", "layers", "content"))


def connect_backend(installation: Installation, setup: Setup, backend_url: str) -> None:
    """Label Studio's `/setup`. It also calls this when it merely lists backends, so a known project keeps its state."""
    with installation.store.lock("options"), installation.store.session() as session:
        project = session.get(Project, setup.project_id)
        if project is None:
            project = _new(setup.project_id, setup.created)
            project.due_at = time.time()
            session.add(project)
            serve_targets(session, project.id, layout_for(setup.label_config).controls)
        elif None not in (project.created, setup.created) and project.created != setup.created:
            raise InputError(f"This labelsift serves another Label Studio's project {project.id}. Start a second one.")
        project.backend_url = backend_url


def cycle_to_end(
    installation: Installation,
    project_id: int,
    progress: Progress = no_progress,
    *,
    read_all: bool = False,
    switch: bool = False,
) -> None:
    """With `switch`, also to the end of a change of encoders, which may take long."""
    if read_all:
        ask_for_full_read(installation, project_id)
    while not run_cycle(installation, project_id, progress, switch=switch):
        pass


def request_cycle(installation: Installation, project_id: int) -> None:
    require_active(installation.store.project(project_id))
    installation.store.request_cycle(project_id)


def pause(installation: Installation, project_id: int) -> None:
    _require_connected(installation, project_id)
    _stand_down(installation, project_id, "paused")


def resume(installation: Installation, project_id: int) -> None:
    _require_connected(installation, project_id)
    with installation.store.changing(Project, project_id) as project:
        project.state = "active"
    installation.store.request_cycle(project_id)
    publish.publish(installation, project_id)


def disconnect(
    installation: Installation, project_id: int, *, remove_rows: bool = False, progress: Progress = no_progress
) -> int:
    """Returns how many rows were removed. History and audit membership stay, for a later `connect`."""
    installation.store.project(project_id)
    _stand_down(installation, project_id, "disconnected")
    return publish.delete_rows(installation, project_id, progress) if remove_rows else 0


def forget(installation: Installation, project_id: int) -> None:
    """Disconnect, and delete our history, models and audit membership. Label Studio's annotations are not touched."""
    store, project = installation.store, installation.store.project(project_id)
    with suppress(MissingProjectError, ReplacedProjectError):
        remote = read_same_project(installation, project) if project.backend_url else None
        if remote and our_backends(installation.client, project_id, project.backend_url):
            fix = "Delete it in the project's Settings > Model first."
            raise InputError(f"labelsift is this project's backend, so Label Studio would connect it again. {fix}")
    disconnect(installation, project_id)
    with store.lock("tune", project_id), store.lock("cycle", project_id), store.lock("sync", project_id):
        store.delete_project(project_id)


def _stand_down(installation: Installation, project_id: int, state: State) -> None:
    with installation.store.changing(Project, project_id) as project:
        if project.state == "active":  # any later ones say why its settings were not restored
            project.warnings = []
        project.state, project.due_at, project.next_scheduled = state, None, None
        if state == "disconnected":  # no cycle will come to clear them
            project.cycle_error, project.link_error, project.failures = None, None, 0
    try:
        holding.hand_back(installation, project_id)
    except LabelsiftError as error:
        raise (InputError if isinstance(error, InputError) else LabelsiftError)(
            f"Project {project_id} is {state}, but its own settings are not restored yet; run this again. {error}"
        ) from error


def _require_connected(installation: Installation, project_id: int) -> None:
    project = installation.store.project(project_id)
    if project.state == "disconnected":
        require_active(project)


def _new(project_id: int, created: int | None) -> Project:
    return Project(id=project_id, created=created, options={}, salt=secrets.token_hex(16))
