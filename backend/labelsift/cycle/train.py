"""Train: a candidate whenever the training labels have changed. It serves unless held-back labels show it worse."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Any

import numpy as np

from labelsift.evaluation.intervals import clearly_worse
from labelsift.kinds.base import TrainingSet
from labelsift.models.base import Model
from labelsift.project import versions
from labelsift.project.context import ProjectContext, digest
from labelsift.project.snapshot import Snapshot
from labelsift.store.tables import ModelVersion

RIVALS = 5  # earlier versions to compare with, so that many small steps down add up
NOTICE_AFTER = 3


def train(context: ProjectContext, data: Snapshot) -> Model:
    """The serving model; `job.project.model_id` names it."""
    version, model, known = None, None, versions.all_versions(context)
    by_id: dict[int | None, ModelVersion] = {one.id: one for one in known}
    if len(data.ids) and not (version := by_id.get(context.project.pinned_id)):
        if context.options.model:
            original = next((one for one in known if "tuned" not in one.settings), None) or _original(context)
            version = _tuned(context, known) or original
        else:
            version, model = _refit(context, data, known)
    if len(data.ids) and context.project.pinned_id not in (None, *by_id):  # it is of another model
        context.project.pinned_id = None
        context.store.update(context.project.id, pinned_id=None)
    context.project.model_id = version.id if version else None
    context.store.update(
        context.project.id,
        model_id=context.project.model_id,
        model_notes=[*_notices(context), *filter(None, [data.lost])],
    )
    versions.prune(context)
    return model or (
        versions.load_version(context, data.corpus, version) if version else Model(data.corpus, context.kind.classes)
    )


def _tuned(context: ProjectContext, known: list[ModelVersion]) -> ModelVersion | None:
    """Fine-tuned weights lapse with a change of encoder, or of whose labels count."""
    tuned, settings = next((one for one in known if one.id == context.project.tuned_id), None), settings_of(context)
    return (
        tuned
        if tuned and all(tuned.settings[name] == settings[name] for name in settings.keys() - {"classes"})
        else None
    )


def _original(context: ProjectContext) -> ModelVersion:
    return versions.add_version(
        context, ModelVersion(trained_from="", settings=settings_of(context), complete=True, labels={}), {}
    )


def settings_of(context: ProjectContext) -> dict[str, Any]:
    chosen = context.options
    settings: dict[str, Any] = {"classes": list(context.kind.classes), "origin": context.origin}
    settings |= {"exclude_annotators": chosen.exclude_annotators, "exclude_periods": chosen.exclude_periods}
    if chosen.model:
        return settings | {"model": chosen.model, "class_map": chosen.class_map}
    return settings | {"encoder": context.encoder.name, "image_size": context.encoder.size}


def labels_of(context: ProjectContext, data: Snapshot, rows: Sequence[int]) -> dict[str, str]:
    ours = np.array([row for row in rows if row < len(data.ids)], int)
    return dict(zip(map(str, data.ids[ours].tolist()), context.kind.names(data.labels[ours]), strict=True))


def _refit(
    context: ProjectContext, data: Snapshot, known: list[ModelVersion]
) -> tuple[ModelVersion | None, Model | None]:
    rows, settings = data.fit_rows, settings_of(context)
    if tuned := _tuned(context, known):
        settings["tuned"] = tuned.id
    encoder = context.encoder_named(context.options.encoder, context.options.image_size, settings.get("tuned"))
    names = context.kind.names(data.all_labels[rows])
    trained_from = digest(
        sorted(settings.items()), encoder.identity, sorted(zip(data.keys(rows), names, strict=True)), data.complete
    )
    served = [one for one in known if not one.refused]
    serving = next((one for one in served if one.id == context.project.model_id), None)
    if serving and trained_from in (serving.trained_from, known[-1].refused and known[-1].trained_from):
        return serving, None

    seen = versions.stored(context, tuned, ModelVersion.labels) if tuned else None
    unseen = (
        None if seen is None else np.array([row < len(data.ids) and str(data.ids[row]) not in seen for row in rows])
    )
    start = versions.weights_of(context, serving) if serving and serving.settings == settings else None
    model = context.kind.fit(data.corpus, TrainingSet(rows, data.all_labels[rows], data.around, encoder, unseen, start))
    if model is None:
        return None, None
    labels = labels_of(context, data, data.training.tolist())
    answers = model.held_back(data.training, data.labels[data.training]) if labels else []
    version = ModelVersion(
        trained_from=trained_from,
        settings=settings,
        complete=data.complete,
        labels=labels,
        held_back=dict(zip(labels, answers, strict=True)),
    )
    if serving and versions.alike(serving, version):  # an admin's change of settings is not ours to refuse
        version.refused = _objection(context, version, [one for one in served if one.id <= serving.id][::-1])
    versions.add_version(context, version, model.weights())
    return (serving, None) if version.refused else (version, model)


def _objection(context: ProjectContext, candidate: ModelVersion, served: list[ModelVersion]) -> str | None:
    """Both sides answer out of fold, for labels that both have. `served` is newest first."""
    given, ours = candidate.labels, candidate.held_back
    for rival in takewhile(lambda one: versions.alike(one, candidate), served[:RIVALS]):
        theirs = versions.stored(context, rival, ModelVersion.held_back)
        tasks = [task for task in theirs if task in given]
        labels = [given[task] for task in tasks]
        before, after = (context.kind.credit([side[task] for task in tasks], labels) for side in (theirs, ours))
        if clearly_worse(before, after):
            return f"It did worse than version {rival.id} on {len(tasks):,} earlier labels, held back."
        if rival.chosen:
            break
    return None


def _notices(context: ProjectContext) -> list[str]:
    known = versions.all_versions(context)
    if context.project.pinned_id and context.project.pinned_id == context.project.model_id:
        return [
            f"Version {context.project.pinned_id} is pinned, so new labels train nothing. To go on: labelsift unpin"
            f" {context.project.id}"
        ]
    if context.options.model and context.options.finetune == "off" and not context.project.tuned_id:
        return [
            "Labels improve this model only through fine-tuning. To turn that on, set `finetune`, for example to 1d."
        ]
    if len(known) >= NOTICE_AFTER and all(one.refused for one in known[-NOTICE_AFTER:]):
        return [
            f"The last {NOTICE_AFTER} or more models were refused for doing worse, so recent labels may be wrong. See"
            " `labelsift second-look`; then mend them, set exclude_annotators or exclude_periods, or pin the newest"
            " version."
        ]
    return []
