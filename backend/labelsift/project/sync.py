"""Sync: keep the mirror of a project's tasks and labels up to date. Needs no torch."""

from dataclasses import dataclass
from datetime import UTC, datetime

from sqlalchemy import delete, select, update

from labelsift.core import InputError, Progress, no_progress
from labelsift.project.controls import controls_of, find_fields, serve_targets
from labelsift.project.installation import Installation
from labelsift.store.database import Store
from labelsift.store.tables import Project, Task, among
from labelsift_connectors.label_studio import tasks
from labelsift_connectors.label_studio.projects import RemoteProject, read_project

# Label Studio stamps a change before it commits it, so each read overlaps the one before.
OVERLAP_SECONDS = 15


@dataclass
class Mirror:
    """Stores what one sync reads, and counts what changed."""

    store: Store
    project: Project
    reshaped: bool = False
    """Tasks came, went or changed, or the classes did."""
    answered: int = 0
    """How many open tasks have been submitted."""
    read: int = 0

    def save(self, page: list[tasks.RemoteTask]) -> None:
        self.read += len(page)
        with self.store.session() as session:
            found = session.scalars(select(Task).where(among(self.project.id, [task.id for task in page])))
            known, labels = {task.id: task for task in found}, 0
            for new in page:
                task = known.get(new.id) or Task(id=new.id, cohort=self.project.revision, fresh=not new.answered)
                task.project_id = self.project.id
                session.add(task)
                if new.id not in known or task.inputs != new.inputs:
                    task.inputs, task.key, task.problem, task.tries, task.retry_at = new.inputs, None, None, 0, 0
                    self.reshaped = True
                self.reshaped |= task.output != new.output
                task.output = new.output
                labels += new.id in known and task.votes != new.votes
                self.answered += new.id in known and new.answered and not task.answered
                task.votes, task.answered, task.skips = new.votes, new.answered, new.skips
            if session.new or any(session.is_modified(task) for task in known.values()):
                counts = {"revision": Project.revision + 1, "new_labels": Project.new_labels + labels}
                session.execute(update(Project).where(Project.id == self.project.id).values(counts))

    def forget(self, ids: list[int]) -> None:
        self.reshaped |= self.store.write(delete(Task).where(among(self.project.id, ids))) > 0


def read_same_project(installation: Installation, project: Project) -> RemoteProject:
    remote = read_project(installation.client, project.id)
    if project.created not in (None, remote.created):
        raise InputError(
            f"Project {project.id} at {installation.client.url} is not the one that was connected. Point "
            "LABEL_STUDIO_URL back, or give this Label Studio a LABELSIFT_HOME of its own."
        )
    return remote


def sync(installation: Installation, project_id: int, progress: Progress = no_progress) -> Mirror:
    """A full read the first time, and then only changes."""
    store = installation.store
    with store.lock("sync", project_id):
        project = store.project(project_id)
        installation.client.traffic.await_lull()
        remote = read_same_project(installation, project)
        project.label_config = remote.label_config
        find_fields(installation, project)
        controls = controls_of(project)
        mirror = Mirror(store, project, reshaped=project.read_with != repr(controls))
        read_until = None if mirror.reshaped else project.read_until
        since = datetime.fromtimestamp(read_until - OVERLAP_SECONDS, UTC) if read_until else None

        for page in tasks.changed_tasks(installation.client, project_id, controls, since):
            mirror.save(page)
            progress("sync", mirror.read, 0 if since else remote.tasks)
        if store.count_tasks(project_id) != remote.tasks:
            there = tasks.task_ids(installation.client, project_id)
            known = set(store.all(select(Task.id).filter_by(project_id=project_id)))
            mirror.forget(sorted(known - there))
            for page in tasks.tasks_by_id(installation.client, project_id, controls, sorted(there - known)):
                mirror.save(page)
        with store.session() as session:
            stored = session.get_one(Project, project_id)
            stored.title, stored.created, stored.label_config = remote.title, remote.created, remote.label_config
            stored.fields, stored.read_with = project.fields, repr(controls)
            stored.read_until = remote.read_at.timestamp()
            serve_targets(session, project_id, controls)
        return mirror
