"""Taking a project's queue and giving it back. Only one state folder holds it at a time."""

from labelsift.core import InputError
from labelsift.core.digests import digest
from labelsift.project.installation import Installation
from labelsift.project.sync import ReplacedProjectError, read_same_project
from labelsift.store.tables import Project
from labelsift_connectors.label_studio import projects
from labelsift_connectors.label_studio.projects import VERSION, MissingProjectError, QueueSettings, RemoteProject
from labelsift_connectors.label_studio.tab import Claim, Tab

HELD_ELSEWHERE = "Another labelsift, with a state folder of its own, holds this project's queue."


def held_elsewhere(project: Project | None, remote: RemoteProject, tab: Tab) -> bool:
    if tab.claim is not None:
        return project is None or tab.claim.holder != _name(project)
    return remote.queue.model_version == VERSION and (project is None or project.own_settings is None)


def hold(installation: Installation, project: Project, remote: RemoteProject, *, take_over: bool = False) -> None:
    """Claim the queue, before any other write. Its settings are stored first, so that a crash cannot lose them."""
    client, tab = installation.client, Tab(installation.client, project.id)
    if not take_over and held_elsewhere(project, remote, tab):
        with installation.store.changing(Project, project.id) as stored:  # or we would take it when the other restarts
            stored.state, stored.warnings = "paused", [HELD_ELSEWHERE]
        raise InputError(
            f"{HELD_ELSEWHERE} Disconnect it in one of them, or take it over: labelsift connect {project.id}"
        )
    if project.own_settings is not None and not (take_over and tab.claim):
        own = QueueSettings(**project.own_settings)
    elif remote.queue.model_version == VERSION:  # what is there now is a labelsift's, and not the project's own
        own = tab.claim.own_settings if tab.claim else projects.NEW_PROJECT
    else:
        version = projects.own_version(client, remote, project.backend_url)
        own = QueueSettings(remote.queue.sampling, version, remote.queue.show_collab_predictions)
    if project.own_settings != vars(own):
        with installation.store.changing(Project, project.id) as stored:
            stored.own_settings = vars(own)
    tab.ensure(Claim(_name(project), own))


def hand_back(installation: Installation, project_id: int, *, even_if_active: bool = False) -> None:
    """Restore the project's own settings, if we hold its queue. Our rows stay, and do nothing.

    Where they cannot be restored, and never will be, the project's warnings say why.
    """
    with installation.store.lock("publish", project_id):
        project, why_not = installation.store.project(project_id), None
        if project.own_settings is None or (project.state == "active" and not even_if_active):  # resumed meanwhile
            return
        try:
            remote = read_same_project(installation, project)
            if held_elsewhere(project, remote, tab := Tab(installation.client, project_id)):
                why_not = f"{HELD_ELSEWHERE} Its settings return when that one disconnects."
            else:
                projects.restore_settings(installation.client, project_id, QueueSettings(**project.own_settings))
                tab.remove()
        except (MissingProjectError, ReplacedProjectError):
            if project.state != "disconnected":  # until an admin says so, it may only be hidden from this token
                raise
            why_not = "Label Studio no longer has this project, so there were no settings to restore."
        with installation.store.changing(Project, project_id) as stored:
            stored.own_settings, stored.warnings = None, [why_not] if why_not else []


def _name(project: Project) -> str:
    """Of this state folder. It does not give away the salt, which tells the audit tasks."""
    return digest("holder", project.salt)
