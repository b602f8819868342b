"""Label Studio's projects, each with what we know of it."""

from contextlib import suppress

from pydantic import BaseModel

from labelsift.core import InputError, LabelsiftError
from labelsift.project import Installation
from labelsift.project.controls import layout_for
from labelsift.service.status import Status, project_ids, status
from labelsift_connectors.label_studio.health import require_answer
from labelsift_connectors.label_studio.projects import list_remote

PAGE = 25


class Entry(BaseModel):
    id: int
    title: str
    tasks: int
    status: Status | None = None
    controls: list[str] = []
    """Those that we can serve."""
    obstacle: str | None = None
    """Why it cannot be connected."""


class Catalogue(BaseModel):
    entries: list[Entry]
    more: bool
    problem: str | None = None
    """Why Label Studio gave no list; the entries are then the projects that we know."""


def known_projects(installation: Installation) -> list[Entry]:
    """From stored state alone, so with those that Label Studio has deleted. Disconnected ones come last."""
    entries = []
    for number in project_ids(installation):
        now = status(installation, number)
        entries.append(entry := Entry(id=number, title=now.title, tasks=now.counts.tasks, status=now))
        with suppress(InputError):  # it has not been read yet, or its status names the fault
            entry.controls = _controls(installation.store.project(number).label_config)
    return sorted(entries, key=lambda one: one.status is not None and one.status.state == "disconnected")


def list_projects(installation: Installation, page: int) -> Catalogue:
    try:
        require_answer(installation.client)
        listed, more = list_remote(installation.client, page, PAGE)
    except LabelsiftError as error:
        rest = known_projects(installation)[(page - 1) * PAGE :]
        return Catalogue(entries=rest[:PAGE], more=len(rest) > PAGE, problem=str(error))
    entries, known = [], project_ids(installation)
    for remote in listed:
        entry = Entry(id=remote.id, title=remote.title, tasks=remote.tasks)
        entry.status = status(installation, remote.id) if remote.id in known else None
        try:
            entry.controls = _controls(remote.label_config)
            entry.obstacle = None if remote.tasks else "It has no tasks yet. Import some in Label Studio."
        except InputError as error:
            entry.obstacle = str(error)
        entries.append(entry)
    return Catalogue(entries=entries, more=more)


def _controls(label_config: str) -> list[str]:
    return [control.name for control in layout_for(label_config).controls]
