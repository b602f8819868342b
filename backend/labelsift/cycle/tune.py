"""Fine-tune, apart from cycles. It always starts from the original weights, and the queue goes on meanwhile."""

import shutil
from contextlib import suppress
from dataclasses import replace

import numpy as np

from labelsift.compute.cluster import connected
from labelsift.core.errors import InputError, UnreadableError, explain
from labelsift.core.types import Array, Progress, no_progress
from labelsift.cycle.run import require_active
from labelsift.cycle.train import labels_of, settings_of
from labelsift.evaluation.intervals import clearly_worse
from labelsift.kinds.base import TrainingSet
from labelsift.models.base import Model
from labelsift.models.finetune.loop import Split
from labelsift.models.finetune.run import run_fine_tune
from labelsift.project import versions
from labelsift.project.context import ProjectContext, digest
from labelsift.project.installation import Installation
from labelsift.project.snapshot import Snapshot, take_snapshot
from labelsift.store.tables import ModelVersion

FEWEST = 30


def tune(installation: Installation, project_id: int, progress: Progress = no_progress) -> str:
    """Returns what came of it, in words, which status shows too."""
    store = installation.store
    require_active(store.project(project_id))
    with store.lock("tune", project_id):
        store.update(project_id, tune_due_at=None, tune_outcome="The last fine-tune was interrupted.")
        try:
            with connected(installation.settings):
                outcome = _tune(ProjectContext(installation, store.project(project_id), progress))
        except Exception as error:
            store.update(project_id, tune_outcome=f"The last fine-tune failed: {explain(error)}")
            raise
        store.update(project_id, tune_outcome=outcome)
        store.request_cycle(project_id)
        return outcome


def _tune(context: ProjectContext) -> str:
    known = versions.all_versions(context) if context.project.look is not None else []
    serving = next((one for one in known if one.id == context.project.model_id), None)
    data = take_snapshot(context, set())
    if serving is None or len(data.training) < FEWEST:
        return f"Fine-tuning waits for a model and {FEWEST} training labels."
    if context.project.pinned_id:
        return "Fine-tuning waits while a version is pinned."
    chosen, settings = context.options, settings_of(context)
    split = Split.of(data.keys, data.training, data.reference[data.reference_labels >= 0])
    taught = labels_of(context, data, split.labelled.tolist())
    trained_from = digest(
        settings, labels_of(context, data, data.training.tolist()), chosen.finetune_epochs, chosen.finetune_rate
    )
    if done := next((one for one in known if one.trained_from == trained_from), None):
        if done.refused or done.id <= max(context.project.tuned_id or 0, *(one.id for one in known if one.chosen), 0):
            return "The labels have not changed since the last fine-tune."
        return _adopt(context, data, done)

    shutil.rmtree(context.version_folder(0), ignore_errors=True)
    context.tuned_folder(0).mkdir(parents=True)
    epoch = run_fine_tune(
        _model(context, data, split, None),
        data.all_labels,
        split,
        context.tuned_folder(0),
        epochs=chosen.finetune_epochs,
        rate=chosen.finetune_rate,
        seed=chosen.seed,
        progress=context.progress,
    )
    candidate = _model(context, data, split, 0)
    version = ModelVersion(trained_from=trained_from, settings=settings, complete=True, labels=taught)
    version.refused = (
        _objection(context, data, split, candidate, serving) if epoch else "No epoch did better on held-back labels."
    )
    versions.forget_arrays(context, 0)
    versions.add_version(context, version, candidate.weights(), context.tuned_folder(0))
    if version.refused:
        return f"Fine-tuned version {version.id} does not serve. {version.refused}"
    return _adopt(context, data, version)


def _adopt(context: ProjectContext, data: Snapshot, version: ModelVersion) -> str:
    """Every task goes through it first, so that the cycle that switches to it need not hold up the queue."""
    with suppress(UnreadableError):  # that cycle deals with it
        versions.load_version(context, data.corpus, version).answers(np.arange(len(data.corpus.keys)))
    context.store.update(context.project.id, tuned_id=version.id)
    return f"Fine-tuned version {version.id} passed."


def _model(context: ProjectContext, data: Snapshot, split: Split, tuned: int | None) -> Model:
    """A model that has met none of the held-back rows."""
    if context.options.model:
        return context.user_model(data.corpus, context.own_model_with(tuned))
    rows = np.concatenate([split.labelled, split.reference])
    encoder = context.encoder_named(context.options.encoder, context.options.image_size, tuned)
    if model := context.kind.fit(
        replace(data.corpus), TrainingSet(rows, data.all_labels[rows], rows, encoder, quick=True)
    ):
        return model
    raise InputError("The labels are too few to fine-tune on. Label more tasks first.")


def _objection(
    context: ProjectContext, data: Snapshot, split: Split, candidate: Model, serving: ModelVersion
) -> str | None:
    """Recent labels are judged apart from earlier ones, so that a wrong batch cannot vouch for itself."""
    known = np.isin(data.ids[split.labelled], list(map(int, versions.stored(context, serving, ModelVersion.labels))))
    as_serving = replace(split, labelled=split.labelled[known]) if known.any() else split
    rival = _model(context, data, as_serving, serving.settings.get("tuned"))
    earlier: Array = split.held_labelled[data.labelled_at[split.held_labelled] <= serving.at]
    for name, rows in (
        ("earlier labels", earlier),
        ("reference tasks", split.held_reference),
        ("labels", split.held),
    ):
        if len(rows):
            labels = context.kind.names(data.all_labels[rows])
            if clearly_worse(*(context.kind.credit(model.answers(rows)[0], labels) for model in (rival, candidate))):
                return f"It did worse than version {serving.id} on {len(rows):,} {name}, held back."
    return None
