"""One cycle of one project."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from labelsift.compute.cluster import connected
from labelsift.core import InputError, LabelsiftError, Progress, UnreadableError, no_progress
from labelsift.core.garbage import collect_seldom
from labelsift.cycle import stored_queue
from labelsift.cycle.encode import encode, next_read
from labelsift.cycle.follow_ups import with_models
from labelsift.cycle.measure import measure
from labelsift.cycle.review import review_labels
from labelsift.cycle.sent import sent_first
from labelsift.cycle.settle import with_disputes_settled
from labelsift.cycle.switch import advance_switch, review_encoders
from labelsift.cycle.train import train
from labelsift.pipeline.outputs import of_whole_tasks
from labelsift.pipeline.screen import screen
from labelsift.pipeline.select import select
from labelsift.project import Installation, ProjectContext, take_snapshot
from labelsift.project.cycle_log import CycleLog
from labelsift.project.publish import publish
from labelsift.project.sync import sync
from labelsift.store.database import Purpose, Store
from labelsift.store.tables import Project

PASSES = 5


def _stages(installation: Installation, project_id: int, log: CycleLog, switch: bool) -> bool:
    with log.stage("sync"):
        sync(installation, project_id, log.progress)
        require_tasks(project_id, installation.store.count_tasks(project_id))
        with installation.store.changing(Project, project_id) as project:
            project.new_labels = 0
        context = ProjectContext(installation, project, log.progress)
    with log.stage("encode"):
        waiting = encode(context)
        data = take_snapshot(context, waiting)
    with log.stage("train"):
        data, models = with_models(with_disputes_settled(data, waiting), train)
    with log.stage("measure"):
        for target, model in models.items():
            if target.kind.learned:
                measure(data, target, model)
            review_labels(data, target, model)
        log.record(*(one.state for one in context.targets))
    if not stored_queue.is_current(data):
        outputs = stored_queue.outputs_for(data, models)
        with log.stage("screen"):
            whole = of_whole_tasks(data, outputs, models)
            screened = screen(whole, context.options, data.released.nonzero()[0].tolist())
        with log.stage("select"), installation.store.lock("finish", project_id):
            screened, ranked = sent_first(data, screened, select(outputs, screened, data.shares()))
            stored_queue.store_queue(data, models, whole, screened, ranked)
    with log.stage("publish"):
        publish(installation, project_id)
    if (at := next_read(context)) is not None:
        installation.store.request_cycle(project_id, after=max(at - time.time(), 0))
    if waiting or not len(data.ids) or not (encoders := review_encoders(data)).are_due:
        return not waiting
    if not switch:
        installation.store.request_cycle(project_id)
        return True
    with log.stage("switch"):
        return not advance_switch(data, encoders)


def _until_nothing_vanishes(installation: Installation, project_id: int, log: CycleLog, switch: bool) -> bool:
    """A stage that misses files which were there before flags their tasks. The stages then start again without them."""
    for _ in range(PASSES):
        try:
            return _stages(installation, project_id, log, switch)
        except UnreadableError as error:
            cause = str(error)
    raise LabelsiftError(f"Tasks that were read before keep becoming unreadable ({cause}). Check their storage.")


def run_cycle(
    installation: Installation, project_id: int, progress: Progress = no_progress, *, switch: bool = True
) -> bool:
    """Run the stages once, after any cycle that is under way. False if tasks still wait, and another is due.

    With `switch`, it ends by working on a change of encoders, if one is due. Tasks wait for that too.
    """
    collect_seldom()
    store = installation.store
    with lock_if_active(store, "cycle", project_id):
        with store.changing(Project, project_id) as project:
            project.due_at = None
        cycle_log = CycleLog(store, project_id, progress)
        try:
            with connected(installation.settings):
                finished = _until_nothing_vanishes(installation, project_id, cycle_log, switch)
        except Exception as error:
            cycle_log.close(error)
            raise
        cycle_log.close()
        if not finished:
            store.request_cycle(project_id)
        return finished


@contextmanager
def lock_if_active(store: Store, purpose: Purpose, project_id: int) -> Iterator[None]:
    """Refuses without waiting, and again once it has the lock: the project may be paused or removed meanwhile."""
    require_active(store.project(project_id))
    with store.lock(purpose, project_id):
        require_active(store.project(project_id))
        yield


def require_active(project: Project) -> None:
    if project.state != "active":
        command = "resume" if project.state == "paused" else "connect"
        raise InputError(f"Project {project.id} is {project.state}. Run: labelsift {command} {project.id}")


def require_tasks(project_id: int, count: int) -> None:
    if not count:
        raise InputError(f"Project {project_id} has no tasks. Import some in Label Studio first.")
