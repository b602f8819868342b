"""Sync: keep the mirror of a project's tasks and labels up to date. Needs no torch."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from labelsift.core import InputError, Progress, no_progress
from labelsift.project.controls import controls_of, find_fields, serve_targets
from labelsift.project.installation import Installation
from labelsift.project.mirror import Mirror
from labelsift.project.prelabels import Versions, look_for_versions
from labelsift.project.warnings import warnings_for
from labelsift.store.known_scores import KnownScores
from labelsift.store.tables import Project, TargetState
from labelsift_connectors.label_studio import tasks, users
from labelsift_connectors.label_studio.client import Client
from labelsift_connectors.label_studio.controls.base import Control
from labelsift_connectors.label_studio.prelabels import Choice
from labelsift_connectors.label_studio.projects import RemoteProject, read_project

# Label Studio stamps a change before it commits it, so each read overlaps the one before.
OVERLAP_SECONDS = 15
CLOCK_SECONDS = 2  # how much later than `read_at` the project may have been read; the header has whole seconds


class ReplacedProjectError(InputError):
    """The id now stands for another project, as in a new Label Studio at the same address."""


class Reading(NamedTuple):
    """What is read of each task."""

    controls: Sequence[Control]
    prelabels: Choice | None


def read_same_project(installation: Installation, project: Project) -> RemoteProject:
    remote = read_project(installation.client, project.id)
    if project.created not in (None, remote.created):
        raise ReplacedProjectError(
            f"Project {project.id} at {installation.client.url} is not the one that was connected. Point "
            "LABEL_STUDIO_URL back, or give this Label Studio a LABELSIFT_HOME of its own. If the old project is gone "
            f"for good, run: labelsift forget {project.id}"
        )
    return remote


def sync(
    installation: Installation, project_id: int, progress: Progress = no_progress, *, check: bool = True
) -> Mirror:
    """A full read the first time, and then only changes.

    Label Studio stamps no task when it is restored from a backup, or edited in bulk. `check` looks for that in a
    sample of tasks, and one such change leads to a full read.
    """
    store, client = installation.store, installation.client
    with store.lock("sync", project_id):
        project = store.project(project_id)
        client.traffic.await_lull()
        remote = read_same_project(installation, project)
        project.label_config = remote.label_config
        find_fields(installation, project)
        controls, mirror = controls_of(project), Mirror(store, project)
        before, versions = Versions.of(project), look_for_versions(client, project, remote, check=check)
        reading, whose_changed = (
            Reading(controls, versions.choice),
            bool(before.found) and before.asked != versions.asked,
        )
        try:
            read_all = project.read_with != repr(controls) or whose_changed
            read_all = read_all or not _read_changes(client, mirror, reading, remote, check)
            if read_all:
                _start_afresh(installation, project_id)
                _read_all(client, mirror, reading, remote, progress)
            elif versions.found != before.found:
                _read_prelabels(client, mirror, reading, versions)
            if read_all or check or mirror.reshaped or remote.cohort_first != store.has_cohort(project_id):
                mirror.put_first(tasks.cohort_ids(client, project_id) if remote.cohort_first else set())
        except Exception:
            if mirror.reshaped:  # the next sync will find these tasks stored, and see no cause for a cycle
                store.request_cycle(project_id)
            raise
        mirror.reshaped |= read_all
        names = {} if read_all else project.user_names or {}
        names |= {str(one): users.name_of(client, one) for one in mirror.annotators if str(one) not in names}
        project.user_names = names
        warnings = warnings_for(store, project, remote)
        with store.session() as session:
            stored = session.get_one(Project, project_id)
            stored.title, stored.created, stored.label_config = remote.title, remote.created, remote.label_config
            stored.fields, stored.read_with, stored.warnings = project.fields, repr(controls), warnings
            stored.read_until, stored.user_names = remote.read_at.timestamp(), names
            stored.prelabels, stored.counted = versions.stored(), remote.predictions
            serve_targets(session, project_id, controls)
            for control in controls:
                target = session.get_one(TargetState, (project_id, control.target))
                target.asked_since = target.asked_since or stored.read_until + CLOCK_SECONDS
        return mirror


def ask_for_full_read(installation: Installation, project_id: int) -> None:
    installation.store.project(project_id)
    with installation.store.lock("sync", project_id):
        _start_afresh(installation, project_id)


def _start_afresh(installation: Installation, project_id: int) -> None:
    """Until a full read has ended, each sync begins one. What we know of our rows may be as stale as the tasks."""
    KnownScores(installation.settings.cache, project_id).take()
    with installation.store.changing(Project, project_id) as stored:
        stored.read_with = ""


def _read_changes(client: Client, mirror: Mirror, reading: Reading, remote: RemoteProject, check: bool) -> bool:
    """False if that is not enough, and all must be read."""
    if mirror.project.read_until is None:
        return False
    controls, choice = reading
    if check:
        sample = mirror.sample()
        found = [task for page in tasks.tasks_by_id(client, remote.id, controls, sample, choice) for task in page]
        if mirror.missed_a_change(found):
            return False
    since = datetime.fromtimestamp(mirror.project.read_until - OVERLAP_SECONDS, UTC)
    for page in tasks.changed_tasks(client, remote.id, controls, since, choice):
        mirror.save(page)
    if mirror.store.count_tasks(remote.id) != remote.tasks or (check and len(found) < len(sample)):
        known, there = mirror.ids(), tasks.task_ids(client, remote.id)
        if mirror.any_annotated(known - there):  # "Remove Duplicated Tasks" moves annotations to the task that stays
            return False
        mirror.forget(known - there)
        for page in tasks.tasks_by_id(client, remote.id, controls, sorted(there - known), choice):
            mirror.save(page)
    return True


def _read_prelabels(client: Client, mirror: Mirror, reading: Reading, versions: Versions) -> None:
    """Predictions that are imported or deleted in bulk stamp no task. Most imports are for tasks that had none."""
    for first in dict.fromkeys([mirror.first_without_prelabel(), 0]):
        if mirror.tally() != versions.tally:
            for page in tasks.changed_tasks(
                client, mirror.project.id, reading.controls, None, reading.prelabels, first
            ):
                mirror.save(page)


def _read_all(client: Client, mirror: Mirror, reading: Reading, remote: RemoteProject, progress: Progress) -> None:
    there: set[int] = set()
    for page in tasks.changed_tasks(client, remote.id, reading.controls, None, reading.prelabels):
        mirror.save(page)
        there.update(task.id for task in page)
        progress("sync", len(there), remote.tasks)
    mirror.forget(mirror.ids() - there)
