"""Try a project's settings on a few tasks. This loads the model, so only the command line calls it."""

import numpy as np

from labelsift import selectors
from labelsift.core import Content, InputError, UnreadableError
from labelsift.project import Installation, ProjectContext
from labelsift.project.controls import find_fields
from labelsift.service.projects import Plan
from labelsift.store.tables import Project
from labelsift_connectors.label_studio.tasks import changed_tasks

SAMPLE = 8


def try_plan(installation: Installation, plan: Plan) -> None:
    """Run the planned model and files on a few tasks, so that broken ones are refused before they are saved."""
    project = Project(id=plan.remote.id, options=plan.options, label_config=plan.remote.label_config)
    find_fields(installation, project)
    context = ProjectContext(installation, project)
    chosen = context.options
    if plan.remote.tasks and (chosen.model or chosen.encoder or chosen.reference or chosen.test):
        try_model(context)


def sample_content(context: ProjectContext) -> dict[str, Content]:
    """The decoded content of the project's first few tasks, by key."""
    tasks = next(changed_tasks(context.installation.client, context.project.id, context.controls, None), [])[:SAMPLE]
    reader, contents, cause = context.reader, {}, "there are none"
    for task in tasks:
        try:
            content = reader.read(task.id, task.inputs)
            contents[reader.key(content)] = content
        except UnreadableError as error:
            cause = f"task {task.id}: {error}"
    if not contents:
        raise InputError(f"None of the first tasks can be read ({cause}). Check that they open in Label Studio.")
    return contents


def try_model(context: ProjectContext) -> str:
    """What works, in words; `InputError` for what does not."""
    sample = sample_content(context)
    context.profile(contents := list(sample.values()))
    corpus = context.corpus(list(sample), contents.__getitem__)
    for file in filter(None, (context.reference, context.test)):
        file.codes(context.targets[0].kind)
    for target in context.targets:
        own = target.view(corpus)
        if target.source.learns or target.options.encoder:
            own.embeddings(np.arange(len(contents)))
        if not target.source.learns:
            model = target.source.restore(own, target.kind, target.source.settings, {}, None)
            selectors.require_usable(target.options.chosen(), model.offers)
    return f"{context.options.model or corpus.encoder.name} runs"
