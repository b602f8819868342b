"""One cycle of one project."""

import gc

from labelsift.compute.cluster import connected
from labelsift.cycle import queue, ranking
from labelsift.cycle.encode import encode
from labelsift.cycle.job import Job
from labelsift.cycle.journal import Journal
from labelsift.cycle.measure import measure
from labelsift.cycle.publish import publish
from labelsift.cycle.screen import screen
from labelsift.cycle.snapshot import take_snapshot
from labelsift.cycle.sync import sync
from labelsift.cycle.train import train
from labelsift.errors import InputError, UnreadableError
from labelsift.installation import Installation
from labelsift.store.tables import Project
from labelsift.types import Progress, no_progress

COLLECT_AFTER = 200_000  # new objects. Python's 700 has it walk all of torch again and again while tasks are listed


def _stages(here: Installation, project_id: int, journal: Journal) -> bool:
    with journal.stage("sync"):
        require_tasks(project_id, sync(here, project_id, journal.progress).remote.tasks)
        here.store.update(project_id, new_labels=0)
        job = Job(here, here.store.project(project_id), journal.progress)
    with journal.stage("encode"):
        waiting = encode(job)
        data = take_snapshot(job, waiting)
    with journal.stage("train"):
        model = train(job, data)
    with journal.stage("measure"):
        journal.cycle.model_id = job.project.model_id
        journal.cycle.report = measure(job, data, model).model_dump(exclude={"classes", "confusions"})
    if not queue.is_current(job, data):
        outputs = queue.outputs_of(job, data, model)
        with journal.stage("screen"):
            screened = screen(outputs, job.options, data.released.nonzero()[0].tolist())
        with journal.stage("select"):
            ranked = ranking.select(outputs, screened, job.options)
            queue.store_queue(job, data, model, outputs, screened, ranked)
    with journal.stage("publish"):
        publish(here, project_id, thorough=True)
    return not waiting


def run_cycle(here: Installation, project_id: int, progress: Progress = no_progress) -> bool:
    """Run the stages once, after any cycle that is under way. False if tasks still wait, and another is due."""
    gc.set_threshold(COLLECT_AFTER)
    store = here.store
    require_active(store.project(project_id))
    with store.lock("cycle", project_id):
        store.update(project_id, due_at=None)
        journal = Journal(store, project_id, progress)
        try:
            with connected(here.settings):
                finished = _stages(here, project_id, journal)
        except UnreadableError:  # a file has vanished since it was first read; its task is now flagged
            finished = False
        except Exception as error:
            journal.close(error)
            raise
        journal.close()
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
