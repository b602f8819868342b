"""Fine-tune, apart from cycles. It always starts from the original weights, and the queue goes on meanwhile."""

import shutil
from contextlib import suppress
from dataclasses import replace

import numpy as np

from labelsift.compute.cluster import connected
from labelsift.core import Array, InputError, Progress, UnreadableError, digest, explain, no_progress
from labelsift.cycle.run import lock_if_active
from labelsift.cycle.train import labels_of, settings_of
from labelsift.evaluation.intervals import clearly_worse
from labelsift.kinds import TrainingSet
from labelsift.models.base import Model
from labelsift.models.finetune.loop import Split
from labelsift.models.finetune.run import run_fine_tune
from labelsift.project import Installation, ProjectContext, ProjectTarget, Snapshot, take_snapshot, versions
from labelsift.project.cycle_log import TUNE_INTERRUPTED
from labelsift.store.tables import ModelVersion, Project

FEWEST = 30


def tune(
    installation: Installation, project_id: int, progress: Progress = no_progress, control: str | None = None
) -> str:
    """The named control, or else each learned one. Returns what came of it, in words, which status shows too."""
    store = installation.store
    with lock_if_active(store, "tune", project_id):
        outcome = TUNE_INTERRUPTED
        with store.changing(Project, project_id) as project:
            project.tune_due_at, project.tune_control, project.tune_outcome = None, None, outcome
        try:
            with connected(installation.settings):
                data = take_snapshot(context := ProjectContext(installation, project, progress))
                outcome = _tune_each(data, [one for one in context.targets if control in (None, one.title)])
        except Exception as error:
            outcome = f"The last fine-tune failed: {explain(error)}"
            raise
        finally:
            with store.changing(Project, project_id) as project:
                project.tune_outcome = outcome
        store.request_cycle(project_id)
        return outcome


def _tune_each(data: Snapshot, targets: list[ProjectTarget]) -> str:
    """One that cannot be fine-tuned does not hold up the others."""
    if not data.context.learns or not targets:
        return "There is no model to fine-tune."
    if len(data.context.targets) == 1:
        return _tune(data, targets[0])
    outcomes = []
    for target in targets:
        try:
            outcomes.append(f"{target.title}: {_tune(data, target)}")
        except InputError as error:
            outcomes.append(f"{target.title}: {error}")
    return " ".join(outcomes)


def _tune(data: Snapshot, target: ProjectTarget) -> str:
    serving, training, chosen = versions.serving_version(target), data.training(target), target.options
    if serving is None or len(training) < FEWEST:
        return f"The last fine-tune did not start, for want of a model and {FEWEST} training labels."
    if target.state.pinned_id:
        return "The last fine-tune did not start, since a version was pinned."
    known, settings, codes = versions.all_versions(target), settings_of(target), data.labels[target]
    split = Split.of(data.corpus.keys_of, training, data.reference[codes[data.reference] >= 0])
    how = {"epochs": chosen.finetune_epochs, "rate": chosen.finetune_rate, "seed": chosen.seed}
    rows = np.concatenate([training, data.reference[codes[data.reference] >= 0]])
    labelled = data.corpus.keys_of(rows), data.names(target, rows), len(training)
    trained_from = digest(settings, target.source.extractor().identity, labelled, how)
    if done := next((one for one in known if one.trained_from == trained_from), None):
        if done.refused or done.id <= max(target.state.tuned_id or 0, *(one.id for one in known if one.chosen), 0):
            return "The labels have not changed since the last fine-tune."
        return _adopt(data, target, done)

    shutil.rmtree(target.version_folder(0), ignore_errors=True)
    (draft := target.version_folder(0) / "tuned").mkdir(parents=True)
    epoch = run_fine_tune(_model(data, target, split, None), codes, split, draft, data.context.progress, **how)
    candidate, taught = _model(data, target, split, 0), labels_of(data, target, split.labelled)
    settings["record"] = versions.record_of(target, data.labelled_classes(target, rows))
    version = ModelVersion(trained_from=trained_from, settings=settings, complete=True, labels=taught)
    version.refused = (
        _objection(data, target, split, candidate, serving) if epoch else "No epoch did better on held-back labels."
    )
    versions.forget_arrays(target, 0)
    versions.add_version(target, version, candidate.weights(), draft)
    if version.refused:
        return f"Fine-tuned version {version.id} does not serve. {version.refused}"
    return _adopt(data, target, version)


def _adopt(data: Snapshot, target: ProjectTarget, version: ModelVersion) -> str:
    """Every task goes through it first, so that the cycle that switches to it need not hold up the queue."""
    with suppress(UnreadableError):  # that cycle deals with it
        versions.load_version(target, data.corpus, version).answers(np.arange(len(data.corpus.keys)))
    with target.changing() as state:
        state.tuned_id = version.id
    return f"Fine-tuned version {version.id} passed."


def _model(data: Snapshot, target: ProjectTarget, split: Split, tuned: int | None) -> Model:
    """A model that has met none of the held-back rows."""
    rows = np.concatenate([split.labelled, split.reference])
    training = TrainingSet(rows, data.labels[target][rows], rows, quick=True)
    if model := target.source.train(data.corpus_of(target), target.kind, training, target.tuned_folder(tuned)):
        return model
    raise InputError("The labels are too few to fine-tune on. Label more tasks first.")


def _objection(
    data: Snapshot, target: ProjectTarget, split: Split, candidate: Model, serving: ModelVersion
) -> str | None:
    """Recent labels are judged apart from earlier ones, so that a wrong batch cannot vouch for itself."""
    known = np.isin(data.ids[split.labelled], list(map(int, versions.stored(target, serving, ModelVersion.labels))))
    as_serving = replace(split, labelled=split.labelled[known]) if known.any() else split
    rival = _model(data, target, as_serving, serving.settings.get("tuned"))
    earlier: Array = split.held_labelled[data.labelled_at[split.held_labelled] <= serving.at]
    judged = {"earlier labels": earlier, "reference tasks": split.held_reference, "labels": split.held}
    for name, rows in judged.items():
        if len(rows):
            labels = data.names(target, rows)
            if clearly_worse(*(target.kind.credit(model.answers(rows)[0], labels) for model in (rival, candidate))):
                return f"It did worse than version {serving.id} on {len(rows):,} {name}, held back."
    return None
