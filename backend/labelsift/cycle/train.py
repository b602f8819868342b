"""Train: a candidate whenever the training labels have changed. It serves unless held-back labels show it worse."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Any

import numpy as np

from labelsift.cycle import versions
from labelsift.cycle.job import Job, digest
from labelsift.cycle.snapshot import Snapshot
from labelsift.evaluation.intervals import clearly_worse
from labelsift.kinds.base import Lesson
from labelsift.models.sources import Untrained
from labelsift.store.tables import ModelVersion

RIVALS = 5  # earlier versions to compare with, so that many small steps down add up
NOTICE_AFTER = 3


def train(job: Job, data: Snapshot) -> Untrained:
    """The serving model; `job.project.model_id` names it."""
    version, model, known = None, None, versions.all_versions(job)
    by_id: dict[int | None, ModelVersion] = {one.id: one for one in known}
    if len(data.ids) and not (version := by_id.get(job.project.pinned_id)):
        if job.options.model:
            original = next((one for one in known if "tuned" not in one.settings), None) or _original(job)
            version = _tuned(job, known) or original
        else:
            version, model = _refit(job, data, known)
    if len(data.ids) and job.project.pinned_id not in (None, *by_id):  # it is of another model
        job.project.pinned_id = None
        job.store.update(job.project.id, pinned_id=None)
    job.project.model_id = version.id if version else None
    job.store.update(
        job.project.id, model_id=job.project.model_id, model_notes=[*_notices(job), *filter(None, [data.lost])]
    )
    versions.prune(job)
    return model or (
        versions.load_version(job, data.corpus, version) if version else Untrained(data.corpus, job.kind.classes)
    )


def _tuned(job: Job, known: list[ModelVersion]) -> ModelVersion | None:
    """Fine-tuned weights lapse with a change of encoder, or of whose labels count."""
    tuned, settings = next((one for one in known if one.id == job.project.tuned_id), None), settings_of(job)
    return (
        tuned
        if tuned and all(tuned.settings[name] == settings[name] for name in settings.keys() - {"classes"})
        else None
    )


def _original(job: Job) -> ModelVersion:
    return versions.add_version(
        job, ModelVersion(trained_from="", settings=settings_of(job), complete=True, labels={}), {}
    )


def settings_of(job: Job) -> dict[str, Any]:
    chosen = job.options
    settings: dict[str, Any] = {"classes": list(job.kind.classes), "origin": job.origin}
    settings |= {"exclude_annotators": chosen.exclude_annotators, "exclude_periods": chosen.exclude_periods}
    if chosen.model:
        return settings | {"model": chosen.model, "class_map": chosen.class_map}
    return settings | {"encoder": job.encoder.name, "image_size": job.encoder.size}


def labels_of(job: Job, data: Snapshot, rows: Sequence[int]) -> dict[str, str]:
    ours = np.array([row for row in rows if row < len(data.ids)], int)
    return dict(zip(map(str, data.ids[ours].tolist()), job.kind.names(data.labels[ours]), strict=True))


def _refit(job: Job, data: Snapshot, known: list[ModelVersion]) -> tuple[ModelVersion | None, Untrained | None]:
    rows, settings = data.teachers, settings_of(job)
    if tuned := _tuned(job, known):
        settings["tuned"] = tuned.id
    encoder = job.encoder_named(job.options.encoder, job.options.image_size, settings.get("tuned"))
    names = job.kind.names(data.all_labels[rows])
    trained_from = digest(
        sorted(settings.items()), encoder.identity, sorted(zip(data.keys(rows), names, strict=True)), data.complete
    )
    served = [one for one in known if not one.refused]
    serving = next((one for one in served if one.id == job.project.model_id), None)
    if serving and trained_from in (serving.trained_from, known[-1].refused and known[-1].trained_from):
        return serving, None

    seen = versions.stored(job, tuned, ModelVersion.labels) if tuned else None
    unseen = (
        None if seen is None else np.array([row < len(data.ids) and str(data.ids[row]) not in seen for row in rows])
    )
    start = versions.weights_of(job, serving) if serving and serving.settings == settings else None
    model = job.kind.fit(data.corpus, Lesson(rows, data.all_labels[rows], data.around, encoder, unseen, start))
    if model is None:
        return None, None
    labels = labels_of(job, data, data.training.tolist())
    answers = model.held_back(data.training, data.labels[data.training]) if labels else []
    version = ModelVersion(
        trained_from=trained_from,
        settings=settings,
        complete=data.complete,
        labels=labels,
        held_back=dict(zip(labels, answers, strict=True)),
    )
    if serving and versions.alike(serving, version):  # an admin's change of settings is not ours to refuse
        version.refused = _objection(job, version, [one for one in served if one.id <= serving.id][::-1])
    versions.add_version(job, version, model.weights())
    return (serving, None) if version.refused else (version, model)


def _objection(job: Job, candidate: ModelVersion, served: list[ModelVersion]) -> str | None:
    """Both sides answer out of fold, for labels that both have. `served` is newest first."""
    given, ours = candidate.labels, candidate.held_back
    for rival in takewhile(lambda one: versions.alike(one, candidate), served[:RIVALS]):
        theirs = versions.stored(job, rival, ModelVersion.held_back)
        tasks = [task for task in theirs if task in given]
        labels = [given[task] for task in tasks]
        before, after = (job.kind.credit([side[task] for task in tasks], labels) for side in (theirs, ours))
        if clearly_worse(before, after):
            return f"It did worse than version {rival.id} on {len(tasks):,} earlier labels, held back."
        if rival.chosen:
            break
    return None


def _notices(job: Job) -> list[str]:
    known = versions.all_versions(job)
    if job.project.pinned_id and job.project.pinned_id == job.project.model_id:
        return [
            f"Version {job.project.pinned_id} is pinned, so new labels train nothing. To go on: labelsift unpin"
            f" {job.project.id}"
        ]
    if job.options.model and job.options.finetune == "off" and not job.project.tuned_id:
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
