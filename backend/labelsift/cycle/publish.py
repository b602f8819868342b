"""Publish: the only code that writes to Label Studio. It needs no torch and never waits for a cycle."""

import time
from collections.abc import Sequence
from functools import partial

from sqlalchemy import delete, func, insert, select, true

from labelsift import options
from labelsift.cycle.sync import control_of, read_same_project
from labelsift.installation import Installation
from labelsift.store import queue
from labelsift.store.tables import LedgerEntry, Place, Project, Task
from labelsift.types import Progress, no_progress
from labelsift_connectors.label_studio import tab
from labelsift_connectors.label_studio.costs import WriteCosts
from labelsift_connectors.label_studio.projects import (
    VERSION,
    MissingProjectError,
    QueueSettings,
    RemoteProject,
    restore_settings,
    write_settings,
)
from labelsift_connectors.label_studio.protocol import secure_webhook
from labelsift_connectors.label_studio.queue import Writer, remove_rows, write_window

WRITING_SECONDS, HURRIED_SECONDS = 3, 8  # the second is for annotators who would outrun a window of the first
SHORTEST = 24
_LEDGER = ("task_id", "selector", "model_id", "predicted", "confidence", "audit", "flag")


def publish(
    here: Installation, project_id: int, *, thorough: bool = False, at_least: int = 0, idle: bool = False
) -> None:
    """Bring Label Studio in line with the stored queue: a new window, a refill, a repair, or nothing.

    `thorough` compares our rows with Label Studio's even when nothing hints at a difference. Where a server will refill
    it, a window that is dear to write starts short, as the next ranking may undo it. It grows when people are `idle`.
    """
    store, client = here.store, here.client
    with store.lock("publish", project_id):
        project = store.project(project_id)
        chosen = options.parse(project.options)
        size = max(chosen.window, at_least)
        places = queue.upcoming(store, project_id, size) if project.state == "active" else []
        if not places:
            return
        remote, ours = read_same_project(here, project), QueueSettings.ours(prefill=chosen.prefill)
        if project.own_settings is None:  # stored before the first write, so that a crash cannot lose them
            version = "" if remote.queue.model_version == VERSION else remote.queue.model_version
            store.update(project_id, own_settings=vars(remote.queue) | {"model_version": version})

        least = min(SHORTEST, size) if here.serving or store.is_held("server") else size
        live = _still_open(here, project)
        in_order = [place.task_id for place in places[: len(live)]] == live[:size]
        full = size if idle else min(max(least, at_least, len(project.window)), size)
        intact = in_order and len(live) >= min(full // 2, len(places))  # each import is dear, so half full will do
        hinted = remote.queue != ours or remote.predictions != project.predictions or project.own_settings is None
        if intact and not (thorough or hinted):
            return
        costs, recounted = write_costs(here, project), recount(here, remote)
        kept = len(live) if in_order else 0
        affordable = partial(costs.affordable, _have_rows(here, project, places[kept:]), recounted)
        wanted = max(least, kept + affordable(WRITING_SECONDS), min(at_least, kept + affordable(HURRIED_SECONDS)))
        places = places[: kept if intact else wanted]

        answers = {place.task_id: place.predicted if chosen.prefill and not place.audit else None for place in places}
        _record(here, project, places, answers)
        store.update(project_id, window=list(answers), predictions=None)
        writer = Writer(client, project_id, costs, recounted, shared=remote.predictions > _dealt(here, project) + 500)
        added = write_window(
            writer, control_of(project), answers, demoted=queue.demoted(store, project_id), prefill=chosen.prefill
        )
        if remote.queue != ours:
            write_settings(client, project_id, ours)
        tab.ensure_tab(client, project_id)
        store.update(
            project_id,
            predictions=remote.predictions + added,
            write_costs=vars(costs) | {"fast": here.settings.fast_import},
        )


def write_costs(here: Installation, project: Project) -> WriteCosts:
    """As measured, unless Label Studio's way of importing has changed since."""
    stored = dict(project.write_costs or {})
    return WriteCosts(**stored) if stored.pop("fast", None) == here.settings.fast_import else WriteCosts()


def recount(here: Installation, remote: RemoteProject) -> int:
    """About how many tasks an import would recount. Label Studio's own count of labels leaves out imported ones."""
    query = select(func.count()).where(Task.project_id == remote.id, Task.answered == true())
    with here.store.session() as session:
        labelled = session.scalar(query) or 0
    return 0 if here.settings.fast_import else min(max(remote.predictions, labelled), remote.tasks)


def hand_back(here: Installation, project_id: int) -> None:
    """Restore the project's own settings, if we hold its queue. Our rows stay, and do nothing."""
    with here.store.lock("publish", project_id):
        project = here.store.project(project_id)
        if project.own_settings is not None:
            try:
                read_same_project(here, project)
                restore_settings(here.client, project_id, QueueSettings(**project.own_settings))
                tab.remove_tab(here.client, project_id)
            except MissingProjectError:
                if project.state != "disconnected":  # until an admin says so, it may only be hidden from this token
                    raise
            here.store.update(project_id, own_settings=None)


def delete_rows(here: Installation, project_id: int, progress: Progress = no_progress) -> int:
    with here.store.lock("publish", project_id):
        read_same_project(here, here.store.project(project_id))
        here.store.update(project_id, window=[])
        return remove_rows(here.client, project_id, progress)


def sign_webhook(here: Installation, project: Project, secret: str) -> bool:
    return project.backend_url is not None and secure_webhook(here.client, project.id, project.backend_url, secret)


def _still_open(here: Installation, project: Project) -> list[int]:
    """The window's tasks that nobody has submitted. With overlap, only these are left for the fastest annotator."""
    query = select(Task.id).where(Task.project_id == project.id, Task.id.in_(project.window), ~Task.answered)
    with here.store.session() as session:
        untouched = set(session.scalars(query))
    return [task_id for task_id in project.window if task_id in untouched]


def _dealt(here: Installation, project: Project) -> int:
    with here.store.session() as session:
        return (
            session.scalar(
                select(func.count(LedgerEntry.task_id.distinct())).where(LedgerEntry.project_id == project.id)
            )
            or 0
        )


def _have_rows(here: Installation, project: Project, places: Sequence[Place]) -> list[bool]:
    tasks = [place.task_id for place in places]
    with here.store.session() as session:
        dealt = set(
            session.scalars(
                select(LedgerEntry.task_id).where(LedgerEntry.project_id == project.id, LedgerEntry.task_id.in_(tasks))
            )
        )
    return [task in dealt for task in tasks]


def _record(here: Installation, project: Project, places: Sequence[Place], answers: dict[int, str | None]) -> None:
    """Add to the ledger each task that enters the window, or stays in it on other terms.

    A task keeps its first entry and its latest, so the ledger grows with tasks and not with cycles.
    """
    query = select(LedgerEntry).where(LedgerEntry.project_id == project.id, LedgerEntry.task_id.in_(project.window))
    with here.store.session() as session:
        last = {entry.task_id: entry for entry in session.scalars(query.order_by(LedgerEntry.id))}
        entries = []
        for place in places:
            entry = {name: getattr(place, name) for name in _LEDGER} | {"prefilled": answers[place.task_id] is not None}
            if place.task_id not in last or any(getattr(last[place.task_id], name) != entry[name] for name in entry):
                entries.append(entry | {"project_id": project.id, "at": time.time()})
        if entries:
            session.connection().execute(insert(LedgerEntry), entries)
            these = (LedgerEntry.project_id == project.id, LedgerEntry.task_id.in_(answers))
            ends = (
                select(end(LedgerEntry.id)).where(*these).group_by(LedgerEntry.task_id) for end in (func.min, func.max)
            )
            session.execute(delete(LedgerEntry).where(*these, *(LedgerEntry.id.not_in(kept) for kept in ends)))
