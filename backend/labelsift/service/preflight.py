"""Try a project's settings on a few tasks. This loads the model, so only the command line calls it."""

import numpy as np

from labelsift import selectors
from labelsift.core.errors import InputError, UnreadableError
from labelsift.core.types import Content, no_progress
from labelsift.media.content import ImageProfile, content_key
from labelsift.project.context import ProjectContext
from labelsift.project.installation import Installation
from labelsift.project.sync import find_inputs
from labelsift.service.projects import Plan
from labelsift.store.tables import Project
from labelsift_connectors.label_studio.tasks import changed_tasks

SAMPLE = 8


def try_plan(installation: Installation, plan: Plan) -> None:
    """So that a model that cannot work is refused before it replaces one that does."""
    known = installation.store.find(plan.remote.id)
    project = Project(
        id=plan.remote.id,
        options=plan.options,
        label_config=plan.remote.label_config,
        look=known.look if known else None,
    )
    find_inputs(installation, project)
    context = ProjectContext(installation, project, no_progress)
    if context.options.model or context.options.encoder or context.options.reference or context.options.test:
        try_model(context)


def sample_content(context: ProjectContext) -> list[Content]:
    tasks = next(changed_tasks(context.installation.client, context.project.id, context.control, None), [])[:SAMPLE]
    contents, cause = [], "there are none"
    for task in tasks:
        try:
            contents.append(context.read(task.id, task.value))
        except UnreadableError as error:
            cause = f"task {task.id}: {error}"
    if not contents:
        raise InputError(f"None of the first tasks can be read ({cause}). Check that they open in Label Studio.")
    return contents


def try_model(context: ProjectContext) -> str:
    """What works, in words; `InputError` for what does not."""
    contents = sample_content(context)
    context.project.look = context.project.look or vars(ImageProfile.of(contents))
    corpus = context.corpus([content_key(content, context.kind.reads) for content in contents], contents.__getitem__)
    rows = np.arange(len(contents))
    for part in filter(None, (context.reference, context.test)):
        part.targets(context.kind)
    if not context.options.model or context.options.encoder:
        corpus.embeddings(rows)
    if context.options.model:
        model = context.user_model(corpus, context.own_model_with(None))
        selectors.require_usable(context.options.chosen(), model.offers)
    return f"{context.options.model or context.encoder.name} runs"
