"""Publish: write the head of the stored queue to Label Studio. It needs no torch and never waits for a cycle."""

from dataclasses import dataclass
from functools import partial

from sqlalchemy import select, true

from labelsift import options
from labelsift.core import InputError, Progress, no_progress
from labelsift.project.controls import controls_of
from labelsift.project.holding import HELD_ELSEWHERE, held_elsewhere, hold
from labelsift.project.installation import Installation
from labelsift.project.prelabels import our_settings, to_copy
from labelsift.project.sync import read_same_project
from labelsift.store import ledger, queue
from labelsift.store.known_scores import KnownScores
from labelsift.store.tables import Place, Project, Task, among
from labelsift_connectors.label_studio import projects
from labelsift_connectors.label_studio.costs import WriteCosts
from labelsift_connectors.label_studio.prediction_rows import Writer, remove_rows, write_window
from labelsift_connectors.label_studio.projects import QueueSettings, RemoteProject
from labelsift_connectors.label_studio.protocol import secure_webhook
from labelsift_connectors.label_studio.tab import Tab

WRITING_SECONDS, HURRIED_SECONDS = 2, 8  # the second is for annotators who would outrun a window of the first
SHORTEST = 24
LARGE = 2000  # in a project with more tasks, not all of our rows are read for each window


@dataclass(frozen=True)
class RefillPlan:
    """How long a window should be, as the poller judges from the annotators' pace.

    Say that they submit 20 tasks between two polls, and 30 more labels will bring a new ranking. Then `at_least` is
    80, four polls' worth, but `enough` is 50: what lasts until a poll after that ranking. The smaller wins.
    """

    at_least: int = 0
    enough: int | None = None
    idle: bool = False
    """Nobody is labelling, so this is the time to grow the window to its full size."""
    brief: bool = False
    """A cycle is about to publish, and should not wait for a long write."""


def publish(installation: Installation, project_id: int, plan: RefillPlan | None = None) -> None:
    """Bring Label Studio in line with the stored queue: a new window, a refill, a repair, or nothing.

    Without a `plan`, our rows are compared with Label Studio's even when nothing hints at a difference. Where a server
    will refill it, a window that is slow to write starts short, as the next ranking may undo it.
    """
    thorough, plan = plan is None, plan or RefillPlan()
    store = installation.store
    with store.lock("publish", project_id):
        project = store.project(project_id)
        chosen = options.parse(project.options)
        size = max(chosen.window, plan.at_least)
        places = queue.upcoming(store, project_id, size) if project.state == "active" else []
        if not places:
            return
        installation.client.traffic.await_lull()
        remote, ours = read_same_project(installation, project), our_settings(project)

        least = min(SHORTEST, size) if installation.serving or store.is_held("server") else size
        most = size if plan.enough is None else min(max(plan.enough, least), size)
        live = _still_open(installation, project_id, project.window)
        in_order = [place.task_id for place in places[: len(live)]] == live[:size]
        full = size if plan.idle else min(max(least, plan.at_least, len(project.window)), most)
        # Writing is slow, so a window that is still half full is left as it is.
        intact = in_order and len(live) >= min(full // 2, len(places))
        if intact and not (thorough or _has_drifted(project, remote, ours)):
            return

        hold(installation, project, remote)
        dealt, kept = ledger.dealt(store, project_id), len(live) if in_order else 0
        shared = remote.predictions > len(dealt) + 500
        writer = Writer(
            installation.client, project_id, write_costs(installation, project), recount(installation, remote), shared
        )
        affordable = partial(writer.costs.affordable, [one.task_id in dealt for one in places[kept:]], writer.recounted)
        hurried = 0 if plan.brief else min(plan.at_least, kept + affordable(HURRIED_SECONDS))
        wanted = min(max(least, kept + affordable(WRITING_SECONDS), hurried), most)
        _write(installation, project, remote, writer, places[: kept if intact else wanted])


def _has_drifted(project: Project, remote: RemoteProject, ours: QueueSettings) -> bool:
    return remote.queue != ours or remote.predictions != project.predictions or project.own_settings is None


def _write(
    installation: Installation, project: Project, remote: RemoteProject, writer: Writer, places: list[Place]
) -> None:
    store, prefill = installation.store, options.parse(project.options).prefill
    ours, prelabels = our_settings(project), partial(to_copy, store, project)
    answers = {
        place.task_id: {target: said[0] for target, said in place.answers.items() if prefill and not place.is_bare}
        for place in places
    }
    scores = KnownScores(installation.settings.cache, project.id)
    if (known := scores.take()) is not None and remote.tasks > LARGE and not _has_drifted(project, remote, ours):
        known = {task: known[task] for task in _still_open(installation, project.id, list(known))}
    else:
        known = None
    ledger.record(store, project, places, answers | prelabels(answers))
    with store.changing(Project, project.id) as stored:
        stored.window, stored.predictions = list(answers), None
    demoted = queue.demoted(store, project.id)
    written = write_window(
        writer, controls_of(project), answers, demoted=demoted, prefill=prefill, known=known, prelabels=prelabels
    )
    scores.keep(written.scores, read_all=written.read_all)
    if remote.queue != ours:
        projects.write_settings(installation.client, project.id, ours)
    costs = vars(writer.costs) | {"fast": installation.settings.fast_import}
    with store.changing(Project, project.id) as stored:
        stored.predictions, stored.write_costs = remote.predictions + written.added, costs
        stored.counted = Project.counted + written.added


def write_costs(installation: Installation, project: Project) -> WriteCosts:
    """As measured, unless Label Studio's way of importing has changed since."""
    stored = dict(project.write_costs or {})
    return WriteCosts(**stored) if stored.pop("fast", None) == installation.settings.fast_import else WriteCosts()


def recount(installation: Installation, remote: RemoteProject) -> int:
    """About how many tasks an import would recount. Label Studio's own count of labels leaves out imported ones."""
    labelled = installation.store.count_tasks(remote.id, Task.answered == true())
    return 0 if installation.settings.fast_import else min(max(remote.predictions, labelled), remote.tasks)


def delete_rows(installation: Installation, project_id: int, progress: Progress = no_progress) -> int:
    with installation.store.lock("publish", project_id):
        project = installation.store.project(project_id)
        if held_elsewhere(project, read_same_project(installation, project), Tab(installation.client, project_id)):
            raise InputError(f"{HELD_ELSEWHERE} The rows are in use, and stay. Remove them from that one.")
        # Without its row, an empty copy could no longer be told from a label.
        copied = installation.store.all(select(Task.id).filter_by(project_id=project_id, copied=true()))
        with installation.store.changing(Project, project_id) as stored:
            stored.window = []
        return remove_rows(installation.client, project_id, progress, set(copied))


def sign_webhook(installation: Installation, project: Project, secret: str) -> bool:
    return project.backend_url is not None and secure_webhook(
        installation.client, project.id, project.backend_url, secret
    )


def _still_open(installation: Installation, project_id: int, tasks: list[int]) -> list[int]:
    """Those that nobody has submitted. With overlap, only these are left for the fastest annotator."""
    untouched = set(installation.store.all(select(Task.id).where(among(project_id, tasks), ~Task.answered)))
    return [task_id for task_id in tasks if task_id in untouched]
