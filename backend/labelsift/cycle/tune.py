"""Fine-tune, apart from cycles. It always starts from the original weights, and the queue goes on meanwhile."""

import shutil
from contextlib import suppress
from dataclasses import replace

import numpy as np

from labelsift.compute.cluster import connected
from labelsift.cycle import versions
from labelsift.cycle.job import Job, digest
from labelsift.cycle.run import require_active
from labelsift.cycle.snapshot import Snapshot, take_snapshot
from labelsift.cycle.train import labels_of, settings_of
from labelsift.errors import InputError, UnreadableError, explain
from labelsift.evaluation.intervals import clearly_worse
from labelsift.installation import Installation
from labelsift.kinds.base import Lesson
from labelsift.models.schooling import school
from labelsift.models.sources import Untrained
from labelsift.models.tuning import Course
from labelsift.store.tables import ModelVersion
from labelsift.types import Array, Progress, no_progress

FEWEST = 30


def tune(here: Installation, project_id: int, progress: Progress = no_progress) -> str:
    """Returns what came of it, in words, which status shows too."""
    store = here.store
    require_active(store.project(project_id))
    with store.lock("tune", project_id):
        store.update(project_id, tune_due_at=None, tune_outcome="The last fine-tune was interrupted.")
        try:
            with connected(here.settings):
                outcome = _tune(Job(here, store.project(project_id), progress))
        except Exception as error:
            store.update(project_id, tune_outcome=f"The last fine-tune failed: {explain(error)}")
            raise
        store.update(project_id, tune_outcome=outcome)
        store.request_cycle(project_id)
        return outcome


def _tune(job: Job) -> str:
    known = versions.all_versions(job) if job.project.look is not None else []
    serving = next((one for one in known if one.id == job.project.model_id), None)
    data = take_snapshot(job, set())
    if serving is None or len(data.training) < FEWEST:
        return f"Fine-tuning waits for a model and {FEWEST} training labels."
    if job.project.pinned_id:
        return "Fine-tuning waits while a version is pinned."
    chosen, settings = job.options, settings_of(job)
    course = Course.of(data.keys, data.training, data.reference[data.reference_labels >= 0])
    taught = labels_of(job, data, course.labelled.tolist())
    trained_from = digest(
        settings, labels_of(job, data, data.training.tolist()), chosen.finetune_epochs, chosen.finetune_rate
    )
    if done := next((one for one in known if one.trained_from == trained_from), None):
        if done.refused or done.id <= max(job.project.tuned_id or 0, *(one.id for one in known if one.chosen), 0):
            return "The labels have not changed since the last fine-tune."
        return _adopt(job, data, done)

    shutil.rmtree(job.version_folder(0), ignore_errors=True)
    job.tuned_folder(0).mkdir(parents=True)
    epoch = school(
        _model(job, data, course, None),
        data.all_labels,
        course,
        job.tuned_folder(0),
        epochs=chosen.finetune_epochs,
        rate=chosen.finetune_rate,
        seed=chosen.seed,
        progress=job.progress,
    )
    candidate = _model(job, data, course, 0)
    version = ModelVersion(trained_from=trained_from, settings=settings, complete=True, labels=taught)
    version.refused = (
        _objection(job, data, course, candidate, serving) if epoch else "No epoch did better on held-back labels."
    )
    versions.forget_arrays(job, 0)
    versions.add_version(job, version, candidate.weights(), job.tuned_folder(0))
    if version.refused:
        return f"Fine-tuned version {version.id} does not serve. {version.refused}"
    return _adopt(job, data, version)


def _adopt(job: Job, data: Snapshot, version: ModelVersion) -> str:
    """Every task goes through it first, so that the cycle that switches to it need not hold up the queue."""
    with suppress(UnreadableError):  # that cycle deals with it
        versions.load_version(job, data.corpus, version).answers(np.arange(len(data.corpus.keys)))
    job.store.update(job.project.id, tuned_id=version.id)
    return f"Fine-tuned version {version.id} passed."


def _model(job: Job, data: Snapshot, course: Course, tuned: int | None) -> Untrained:
    """A model that has met none of the held-back rows."""
    if job.options.model:
        return job.users_model(data.corpus, job.own_model_with(tuned))
    rows = np.concatenate([course.labelled, course.reference])
    encoder = job.encoder_named(job.options.encoder, job.options.image_size, tuned)
    if model := job.kind.fit(replace(data.corpus), Lesson(rows, data.all_labels[rows], rows, encoder, quick=True)):
        return model
    raise InputError("The labels are too few to fine-tune on. Label more tasks first.")


def _objection(job: Job, data: Snapshot, course: Course, candidate: Untrained, serving: ModelVersion) -> str | None:
    """Recent labels are judged apart from earlier ones, so that a wrong batch cannot vouch for itself."""
    known = np.isin(data.ids[course.labelled], list(map(int, versions.stored(job, serving, ModelVersion.labels))))
    as_serving = replace(course, labelled=course.labelled[known]) if known.any() else course
    rival = _model(job, data, as_serving, serving.settings.get("tuned"))
    earlier: Array = course.held_labelled[data.labelled_at[course.held_labelled] <= serving.at]
    for name, rows in (
        ("earlier labels", earlier),
        ("reference tasks", course.held_reference),
        ("labels", course.held),
    ):
        if len(rows):
            labels = job.kind.names(data.all_labels[rows])
            if clearly_worse(*(job.kind.credit(model.answers(rows)[0], labels) for model in (rival, candidate))):
                return f"It did worse than version {serving.id} on {len(rows):,} {name}, held back."
    return None
