"""Seek a class for a while, and then go back to the selector that ranked before."""

from labelsift.project import Installation
from labelsift.service.projects import change_options
from labelsift.store.tables import Project


def start_seeking(installation: Installation, project_id: int, classes: str) -> None:
    before = installation.store.project(project_id).options.get("selector")
    change_options(installation, project_id, {"selector": "seek", "seek.classes": classes})
    if before != "seek":
        with installation.store.changing(Project, project_id) as project:
            project.selector_before = before


def stop_seeking(installation: Installation, project_id: int) -> None:
    """Where `seek` was chosen as any other selector is, the default follows it."""
    project = installation.store.project(project_id)
    if project.options.get("selector") == "seek":
        change_options(installation, project_id, {"selector": project.selector_before, "seek.classes": None})
    with installation.store.changing(Project, project_id) as stored:
        stored.selector_before = None
