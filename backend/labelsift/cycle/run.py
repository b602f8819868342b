"""One cycle of one project."""

import gc

from labelsift.compute.cluster import connected
from labelsift.core import InputError, Progress, UnreadableError, no_progress
from labelsift.cycle import stored_queue
from labelsift.cycle.encode import encode
from labelsift.cycle.measure import measure
from labelsift.cycle.train import train
from labelsift.pipeline.screen import screen
from labelsift.pipeline.select import select
from labelsift.project import Installation, ProjectContext, take_snapshot
from labelsift.project.cycle_log import CycleLog
from labelsift.project.publish import publish
from labelsift.project.sync import sync
from labelsift.store.tables import Project

COLLECT_AFTER = 200_000  # new objects between garbage collections. At the default of 700, they dominate a cycle


def _stages(installation: Installation, project_id: int, log: CycleLog) -> bool:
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
        models = {target: train(data, target) for target in context.targets}
    with log.stage("measure"):
        for target, model in models.items():
            measure(data, target, model)
        log.record(context.targets[0].state)
    if not stored_queue.is_current(data):
        outputs = stored_queue.outputs_for(data, models)
        with log.stage("screen"):
            screened = screen(outputs[context.targets[0]], context.options, data.released.nonzero()[0].tolist())
        with log.stage("select"):
            stored_queue.store_queue(data, models, outputs, screened, select(outputs, screened))
    with log.stage("publish"):
        publish(installation, project_id)
    return not waiting


def run_cycle(installation: Installation, project_id: int, progress: Progress = no_progress) -> bool:
    """Run the stages once, after any cycle that is under way. False if tasks still wait, and another is due."""
    gc.set_threshold(COLLECT_AFTER)
    store = installation.store
    require_active(store.project(project_id))
    with store.lock("cycle", project_id):
        with store.changing(Project, project_id) as project:
            project.due_at = None
        cycle_log = CycleLog(store, project_id, progress)
        try:
            with connected(installation.settings):
                finished = _stages(installation, project_id, cycle_log)
        except UnreadableError:  # a file has vanished since it was first read; its task is now flagged
            finished = False
        except Exception as error:
            cycle_log.close(error)
            raise
        cycle_log.close()
        if not finished:
            store.request_cycle(project_id)
        return finished


def require_active(project: Project) -> None:
    if project.state != "active":
        command = "resume" if project.state == "paused" else "connect"
        raise InputError(f"Project {project.id} is {project.state}. Run: labelsift {command} {project.id}")


def require_tasks(project_id: int, count: int) -> None:
    if not count:
        raise InputError(f"Project {project_id} has no tasks. Import some in Label Studio first.")
