"""Publish: the only code that writes to Label Studio. It needs no torch and never waits for a cycle."""

import json
from functools import partial

from sqlalchemy import func, select, true

from labelsift import options
from labelsift.core.types import Progress, no_progress
from labelsift.project.installation import Installation
from labelsift.project.sync import control_of, read_same_project
from labelsift.store import ledger, queue
from labelsift.store.known_scores import KnownScores
from labelsift.store.tables import Place, Project, Task
from labelsift_connectors.label_studio import tab
from labelsift_connectors.label_studio.costs import WriteCosts
from labelsift_connectors.label_studio.prediction_rows import Writer, remove_rows, write_window
from labelsift_connectors.label_studio.projects import (
    VERSION,
    MissingProjectError,
    QueueSettings,
    RemoteProject,
    restore_settings,
    write_settings,
)
from labelsift_connectors.label_studio.protocol import secure_webhook

WRITING_SECONDS, HURRIED_SECONDS = 2, 8  # the second is for annotators who would outrun a window of the first
SHORTEST = 24
LARGE = 2000  # in a project with more tasks, not all of our rows are read for each window


def publish(
    installation: Installation,
    project_id: int,
    *,
    thorough: bool = False,
    at_least: int = 0,
    enough: int | None = None,
    idle: bool = False,
    brief: bool = False,
) -> None:
    """Bring Label Studio in line with the stored queue: a new window, a refill, a repair, or nothing.

    `thorough` compares our rows with Label Studio's even when nothing hints at a difference. Where a server will refill
    it, a window that is dear to write starts short, as the next ranking may undo it. It grows when people are `idle`.
    `brief` forgoes a long write towards `at_least`, for which a cycle's new ranking would have to wait. `enough` is
    how many tasks should last until that ranking; rows beyond them would be written in vain.
    """
    store = installation.store
    with store.lock("publish", project_id):
        project = store.project(project_id)
        chosen = options.parse(project.options)
        size = max(chosen.window, at_least)
        places = queue.upcoming(store, project_id, size) if project.state == "active" else []
        if not places:
            return
        installation.client.traffic.await_lull()
        remote, ours = read_same_project(installation, project), QueueSettings.ours(prefill=chosen.prefill)
        if project.own_settings is None:  # stored before the first write, so that a crash cannot lose them
            version = "" if remote.queue.model_version == VERSION else remote.queue.model_version
            store.update(project_id, own_settings=vars(remote.queue) | {"model_version": version})

        least = min(SHORTEST, size) if installation.serving or store.is_held("server") else size
        most = size if enough is None else min(max(enough, least), size)
        live = _still_open(installation, project_id, project.window)
        in_order = [place.task_id for place in places[: len(live)]] == live[:size]
        full = size if idle else min(max(least, at_least, len(project.window)), most)
        intact = in_order and len(live) >= min(full // 2, len(places))  # each import is dear, so half full will do
        if intact and not (thorough or _has_drifted(project, remote, ours)):
            return

        dealt, kept = ledger.dealt(store, project_id), len(live) if in_order else 0
        shared = remote.predictions > len(dealt) + 500
        writer = Writer(
            installation.client, project_id, write_costs(installation, project), recount(installation, remote), shared
        )
        affordable = partial(writer.costs.affordable, [one.task_id in dealt for one in places[kept:]], writer.recounted)
        hurried = 0 if brief else min(at_least, kept + affordable(HURRIED_SECONDS))
        wanted = min(max(least, kept + affordable(WRITING_SECONDS), hurried), most)
        _write(installation, project, remote, writer, places[: kept if intact else wanted], prefill=chosen.prefill)


def _has_drifted(project: Project, remote: RemoteProject, ours: QueueSettings) -> bool:
    return remote.queue != ours or remote.predictions != project.predictions or project.own_settings is None


def _write(
    installation: Installation,
    project: Project,
    remote: RemoteProject,
    writer: Writer,
    places: list[Place],
    *,
    prefill: bool,
) -> None:
    store, ours = installation.store, QueueSettings.ours(prefill=prefill)
    answers = {place.task_id: place.predicted if prefill and not place.audit else None for place in places}
    scores = KnownScores(installation.settings.cache, project.id)
    if (known := scores.take()) is not None and remote.tasks > LARGE and not _has_drifted(project, remote, ours):
        known = {task: known[task] for task in _still_open(installation, project.id, list(known))}
    else:
        known = None
    ledger.record(store, project, places, answers)
    store.update(project.id, window=list(answers), predictions=None)
    demoted = queue.demoted(store, project.id)
    written = write_window(writer, control_of(project), answers, demoted=demoted, prefill=prefill, known=known)
    scores.keep(written.scores, read_all=written.read_all)
    if remote.queue != ours:
        write_settings(installation.client, project.id, ours)
    tab.ensure_tab(installation.client, project.id)
    costs = vars(writer.costs) | {"fast": installation.settings.fast_import}
    store.update(project.id, predictions=remote.predictions + written.added, write_costs=costs)


def write_costs(installation: Installation, project: Project) -> WriteCosts:
    """As measured, unless Label Studio's way of importing has changed since."""
    stored = dict(project.write_costs or {})
    return WriteCosts(**stored) if stored.pop("fast", None) == installation.settings.fast_import else WriteCosts()


def recount(installation: Installation, remote: RemoteProject) -> int:
    """About how many tasks an import would recount. Label Studio's own count of labels leaves out imported ones."""
    query = select(func.count()).where(Task.project_id == remote.id, Task.answered == true())
    with installation.store.session() as session:
        labelled = session.scalar(query) or 0
    return 0 if installation.settings.fast_import else min(max(remote.predictions, labelled), remote.tasks)


def hand_back(installation: Installation, project_id: int) -> None:
    """Restore the project's own settings, if we hold its queue. Our rows stay, and do nothing."""
    with installation.store.lock("publish", project_id):
        project = installation.store.project(project_id)
        if project.own_settings is not None:
            try:
                read_same_project(installation, project)
                restore_settings(installation.client, project_id, QueueSettings(**project.own_settings))
                tab.remove_tab(installation.client, project_id)
            except MissingProjectError:
                if project.state != "disconnected":  # until an admin says so, it may only be hidden from this token
                    raise
            installation.store.update(project_id, own_settings=None)


def delete_rows(installation: Installation, project_id: int, progress: Progress = no_progress) -> int:
    with installation.store.lock("publish", project_id):
        read_same_project(installation, installation.store.project(project_id))
        installation.store.update(project_id, window=[])
        return remove_rows(installation.client, project_id, progress)


def sign_webhook(installation: Installation, project: Project, secret: str) -> bool:
    return project.backend_url is not None and secure_webhook(
        installation.client, project.id, project.backend_url, secret
    )


def _still_open(installation: Installation, project_id: int, tasks: list[int]) -> list[int]:
    """Those that nobody has submitted. With overlap, only these are left for the fastest annotator."""
    listed = select(func.json_each(json.dumps(tasks)).table_valued("value"))
    query = select(Task.id).where(Task.project_id == project_id, Task.id.in_(listed), ~Task.answered)
    untouched = {task_id for [task_id] in installation.store.rows(query)}
    return [task_id for task_id in tasks if task_id in untouched]
