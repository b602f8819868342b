"""Try a project's settings on a few tasks. This loads the model, so only the command line calls it."""

import numpy as np

from labelsift import selectors
from labelsift.content import Look, content_key
from labelsift.cycle.job import Job
from labelsift.cycle.sync import find_inputs
from labelsift.errors import InputError, UnreadableError
from labelsift.installation import Installation
from labelsift.service.projects import Plan
from labelsift.store.tables import Project
from labelsift.types import Content, no_progress
from labelsift_connectors.label_studio.tasks import changed_tasks

SAMPLE = 8


def try_plan(here: Installation, plan: Plan) -> None:
    """So that a model that cannot work is refused before it replaces one that does."""
    known = here.store.find(plan.remote.id)
    project = Project(
        id=plan.remote.id,
        options=plan.options,
        label_config=plan.remote.label_config,
        look=known.look if known else None,
    )
    find_inputs(here, project)
    job = Job(here, project, no_progress)
    if job.options.model or job.options.encoder or job.options.reference or job.options.test:
        try_model(job)


def sample_content(job: Job) -> list[Content]:
    tasks = next(changed_tasks(job.here.client, job.project.id, job.control, None), [])[:SAMPLE]
    contents, cause = [], "there are none"
    for task in tasks:
        try:
            contents.append(job.read(task.id, task.value))
        except UnreadableError as error:
            cause = f"task {task.id}: {error}"
    if not contents:
        raise InputError(f"None of the first tasks can be read ({cause}). Check that they open in Label Studio.")
    return contents


def try_model(job: Job) -> str:
    """What works, in words; `InputError` for what does not."""
    contents = sample_content(job)
    job.project.look = job.project.look or vars(Look.of(contents))
    corpus = job.corpus([content_key(content, job.kind.reads) for content in contents], contents.__getitem__)
    rows = np.arange(len(contents))
    for part in filter(None, (job.reference, job.test)):
        part.targets(job.kind)
    if not job.options.model or job.options.encoder:
        corpus.embeddings(rows)
    if job.options.model:
        model = job.users_model(corpus, job.own_model_with(None))
        selectors.require_usable(job.options.chosen(), model.offers)
    return f"{job.options.model or job.encoder.name} runs"
