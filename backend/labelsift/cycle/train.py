"""Train: a candidate whenever the training labels have changed. It serves unless held-back labels show it worse."""

from dataclasses import replace
from itertools import takewhile
from typing import Any

import numpy as np

from labelsift.core import Array, digest
from labelsift.evaluation.intervals import clearly_worse
from labelsift.models.base import Model
from labelsift.project import ProjectTarget, Snapshot, versions
from labelsift.store.tables import ModelVersion

RIVALS = 5  # earlier versions to compare with, so that many small steps down add up
NOTICE_AFTER = 3
REFUSED = (
    f"The last {NOTICE_AFTER} or more models were refused for doing worse, so recent labels may be wrong. See"
    " `labelsift second-look`; then mend them, set exclude_annotators or exclude_periods, or pin the newest version."
)


def train(data: Snapshot, target: ProjectTarget) -> Model:
    """The serving model; `target.state.model_id` names it."""
    version, model, known = None, None, versions.all_versions(target)
    by_id: dict[int | None, ModelVersion] = {one.id: one for one in known}
    if len(data.ids) and not (version := by_id.get(target.state.pinned_id)):
        if target.source.learns:
            version, model = _refit(data, target, known)
        else:
            original = _original(target, known)
            version = _tuned(target, known) or original
    known = versions.all_versions(target)
    with target.changing() as state:
        state.model_id = version.id if version else None
        if len(data.ids) and state.pinned_id not in (None, *(one.id for one in known)):  # it is of another model
            state.pinned_id = None
        state.notes = [note for note in (_notice(target, known), data.lost) if note]
    versions.prune(target)
    return model or versions.load_version(target, data.corpus, version)


def _tuned(target: ProjectTarget, known: list[ModelVersion]) -> ModelVersion | None:
    """Fine-tuned weights lapse with a change of encoder, or of whose labels count."""
    tuned, settings = next((one for one in known if one.id == target.state.tuned_id), None), settings_of(target)
    holds = tuned and all(tuned.settings[name] == settings[name] for name in settings.keys() - {"classes"})
    return tuned if holds else None


def _original(target: ProjectTarget, known: list[ModelVersion]) -> ModelVersion:
    """The version that stands for the user's model as it came."""
    new = ModelVersion(trained_from="", settings=settings_of(target), complete=True, labels={})
    return next((one for one in known if "tuned" not in one.settings), None) or versions.add_version(target, new, {})


def settings_of(target: ProjectTarget) -> dict[str, Any]:
    excluded = target.options.model_dump(include={"exclude_annotators", "exclude_periods"})
    return {"classes": list(target.kind.classes), "origin": target.origin, **excluded, **target.source.settings}


def labels_of(data: Snapshot, target: ProjectTarget, rows: Array) -> dict[str, str]:
    """By task id, as a version stores them."""
    return dict(zip(map(str, data.ids[rows].tolist()), data.names(target, rows), strict=True))


def _refit(
    data: Snapshot, target: ProjectTarget, known: list[ModelVersion]
) -> tuple[ModelVersion | None, Model | None]:
    training, settings = data.training_set(target), settings_of(target)
    if tuned := _tuned(target, known):
        settings["tuned"] = tuned.id
    folder, rows = target.tuned_folder(settings.get("tuned")), training.rows
    labelled = sorted(zip(data.corpus.keys_of(rows), data.names(target, rows), strict=True))
    trained_from = digest(sorted(settings.items()), target.source.extractor(folder).identity, labelled, data.complete)
    served = [one for one in known if not one.refused]
    serving = next((one for one in served if one.id == target.state.model_id), None)
    if serving and trained_from in (serving.trained_from, known[-1].refused and known[-1].trained_from):
        return serving, None

    if tuned:
        seen = versions.stored(target, tuned, ModelVersion.labels)
        unseen = [row < len(data.ids) and str(data.ids[row]) not in seen for row in rows]
        training = replace(training, unseen=np.array(unseen))
    start = versions.weights_of(target, serving) if serving and serving.settings == settings else None
    if (model := target.source.train(data.corpus, target.kind, replace(training, start=start), folder)) is None:
        return None, None
    labels = labels_of(data, target, own := data.training(target))
    answers = model.held_back(own, data.labels[target][own]) if labels else []
    version = ModelVersion(trained_from=trained_from, settings=settings, complete=data.complete, labels=labels)
    version.held_back = dict(zip(labels, answers, strict=True))
    if serving and versions.alike(serving, version):  # an admin's change of settings is not ours to refuse
        version.refused = _objection(target, version, [one for one in served if one.id <= serving.id][::-1])
    versions.add_version(target, version, model.weights())
    return (serving, None) if version.refused else (version, model)


def _objection(target: ProjectTarget, candidate: ModelVersion, served: list[ModelVersion]) -> str | None:
    """Both sides answer out of fold, for labels that both have. `served` is newest first."""
    given, ours = candidate.labels, candidate.held_back
    for rival in takewhile(lambda one: versions.alike(one, candidate), served[:RIVALS]):
        theirs = versions.stored(target, rival, ModelVersion.held_back)
        tasks = [task for task in theirs if task in given]
        labels = [given[task] for task in tasks]
        before, after = (target.kind.credit([side[task] for task in tasks], labels) for side in (theirs, ours))
        if clearly_worse(before, after):
            return f"It did worse than version {rival.id} on {len(tasks):,} earlier labels, held back."
        if rival.chosen:
            break
    return None


def _notice(target: ProjectTarget, known: list[ModelVersion]) -> str | None:
    if (pinned := target.state.pinned_id) and pinned == target.state.model_id:
        return f"Version {pinned} is pinned, so new labels train nothing. To go on: labelsift unpin {target.project_id}"
    if not target.source.learns and target.options.finetune == "off" and not target.state.tuned_id:
        return "Labels improve this model only through fine-tuning. To turn that on, set `finetune`, for example to 1d."
    refused = len(known) >= NOTICE_AFTER and all(one.refused for one in known[-NOTICE_AFTER:])
    return REFUSED if refused else None
