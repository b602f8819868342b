"""Label Studio's projects, each with what we know of it."""

from pydantic import BaseModel

from labelsift.core import InputError, LabelsiftError
from labelsift.project import Installation
from labelsift.project.controls import servable
from labelsift.service.status import Status, project_ids, status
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


def list_projects(installation: Installation, page: int) -> Catalogue:
    known = project_ids(installation)
    try:
        listed, more = list_remote(installation.client, page, PAGE)
    except LabelsiftError as error:
        states = [status(installation, number) for number in known[(page - 1) * PAGE : page * PAGE]]
        entries = [Entry(id=one.project, title=one.title, tasks=one.counts.tasks, status=one) for one in states]
        return Catalogue(entries=entries, more=len(known) > page * PAGE, problem=str(error))
    entries = []
    for remote in listed:
        entry = Entry(id=remote.id, title=remote.title, tasks=remote.tasks)
        entry.status = status(installation, remote.id) if remote.id in known else None
        try:
            entry.controls = [control.name for control in servable(remote.label_config)]
            entry.obstacle = None if remote.tasks else "It has no tasks yet. Import some in Label Studio."
        except InputError as error:
            entry.obstacle = str(error)
        entries.append(entry)
    return Catalogue(entries=entries, more=more)
