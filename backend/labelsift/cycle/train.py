"""Train: a candidate whenever the training labels have changed. It serves unless held-back labels show it worse."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
from typing import Any

import numpy as np

from labelsift.core import Array, digest
from labelsift.cycle.baseline import baseline, gain_note, names_note
from labelsift.evaluation.intervals import clearly_worse
from labelsift.models.base import Model
from labelsift.networks.cache_names import stamp_of
from labelsift.project import ProjectTarget, Snapshot, versions
from labelsift.project.prelabels import prelabels_in
from labelsift.sources import OtherWeightsError
from labelsift.store.tables import ModelVersion

RIVALS = 5  # earlier versions to compare with, so that many small steps down add up
NOTICE_AFTER = 3
REFUSED = (
    f"The last {NOTICE_AFTER} or more models were refused for doing worse, so recent labels may be wrong. See"
    " `labelsift second-look`; then mend them, set exclude_annotators or exclude_periods, or pin the newest version."
)


def train(data: Snapshot, target: ProjectTarget) -> Model:
    """The serving model; `target.state.model_id` names it."""
    version, model, since, notes = None, None, None, [data.lost, *_unheeded(data, target)]
    if learns := len(data.ids) and target.kind.learned:
        versions.adopt(target)
        version, model = _pinned(data, target)
        if version is None:
            _drop_damaged(target)
            version, model = _refit(data, target) if target.source.learns else (_users(target), None)
        since = baseline(data, target, labelled := data.labelled_classes(target))
        over_prelabels = target in data.predictions and not len(data.test)  # so gain is counted from no version
        gain = "" if over_prelabels else gain_note(target, version, since, labelled) or ""
        notes += [*target.source.notes, gain, _lapse(target)]
        notes.append(names_note(target, version, None if over_prelabels else since))
    with target.changing() as state:
        state.model_id = version.id if version else None
        dropped = [note for note in state.notes if note.startswith(versions.PIN_DROPPED)]
        state.notes = [note for note in (_notice(target), *dropped, *notes) if note]
    if learns:
        versions.prune(target, since)
    return model or versions.load_version(target, data.corpus, version)


def _unheeded(data: Snapshot, target: ProjectTarget) -> Iterator[str]:
    """Where the options that the targets share do not fit this one."""
    if (asked := data.context.project.options.get("selector")) not in (None, target.options.selector):
        used = target.options.chosen().name
        yield f"The selector {asked} does not suit the control {target.title!r}, so {used} ranks for it."
    if target.options.model and len(target.inputs) < len(target.control.inputs):
        yield f"Your model reads only ${target.inputs[0].field}, though annotators see more."
    is_first, has_theirs = target is data.context.targets[0], prelabels_in(data.context.project) is not None
    if is_first and has_theirs and len(data.ids) and not data.predictions and not target.options.model:
        yield f"No pre-label answers {target.control.name!r}, so none is tested. Check their `from_name`."
    for name, file in {"reference": data.context.reference, "test": data.context.test}.items():
        if file and file.sole is not None and target.part is None and is_first:
            yield f"The `{name}` set holds only ${target.inputs[file.sole].field}. Add the other inputs to it."
        is_needed = is_first and (name == "test" or target.source.learns)
        if file and is_needed and (data.labels[target][getattr(data, name)] < 0).all() and len(getattr(data, name)):
            yield f"The `{name}` set has no labels. Name their column with --set label_column=NAME."


def _pinned(data: Snapshot, target: ProjectTarget) -> tuple[ModelVersion | None, Model | None]:
    """A pin that cannot hold is dropped. The note on that stays until an admin pins or unpins."""
    if not (pinned := target.state.pinned_id):
        return None, None
    cause = "it is of another model: the option `model`, its files, `class_map` or the classes have changed"
    try:
        if version := next((one for one in versions.all_versions(target) if one.id == pinned), None):
            return version, versions.load_version(target, data.corpus, version)
        if any(one.id == pinned for one in versions.history(target)):
            cause = "its files are gone"
    except versions.DamagedVersionError:
        cause = "its file is damaged"
    except OtherWeightsError:
        cause = "its encoder or the project's inputs have changed"
    with target.changing() as state:
        if state.pinned_id == pinned:  # else an admin has just chosen again
            clear = f"Pin another, or clear this note: labelsift unpin {target.project_id}"
            state.pinned_id, state.notes = None, [f"{versions.PIN_DROPPED} {pinned} is dropped, since {cause}. {clear}"]
    return None, None


def _drop_damaged(target: ProjectTarget) -> None:
    """Of the versions that may serve next, so that this very cycle replaces them."""
    for version in versions.all_versions(target):
        if not target.source.learns or version.id in (target.state.model_id, target.state.tuned_id):
            with suppress(versions.DamagedVersionError):
                versions.weights_of(target, version)


def _tuned(target: ProjectTarget, known: list[ModelVersion]) -> ModelVersion | None:
    """Fine-tuned weights lapse with a change of encoder, or of whose labels count."""
    tuned, settings = next((one for one in known if one.id == target.state.tuned_id), None), settings_of(target)
    holds = tuned and all(tuned.settings.get(name) == settings[name] for name in settings.keys() - {"classes"})
    return tuned if holds else None


def _lapse(target: ProjectTarget) -> str:
    if not (tuned := target.state.tuned_id) or target.state.pinned_id or _tuned(target, versions.all_versions(target)):
        return ""
    again = f"To fine-tune again: labelsift finetune {target.project_id}"
    return f"Fine-tuned version {tuned} is out of use, since its files, its model or its options have changed. {again}"


def _users(target: ProjectTarget) -> ModelVersion:
    """The user's model as fine-tuned, or as it came. A version stands for the latter in any case."""
    known = versions.all_versions(target)
    if not (original := next((one for one in known if "tuned" not in one.settings), None)):
        settings = settings_of(target) | {"record": versions.record_of(target, ())}
        original = ModelVersion(trained_from="", settings=settings, complete=True, labels={})
        versions.add_version(target, original, {})
    return _tuned(target, known) or original


def settings_of(target: ProjectTarget) -> dict[str, Any]:
    excluded = target.options.model_dump(include={"exclude_annotators", "exclude_periods"})
    inputs = {"inputs": [one.name for one in target.inputs]} if len(target.inputs) > 1 else {}
    return {
        "classes": list(target.kind.classes),
        "origin": target.origin,
        **inputs,
        **excluded,
        **target.source.settings,
    }


def labels_of(data: Snapshot, target: ProjectTarget, rows: Array) -> dict[str, str]:
    """By task id, as a version stores them."""
    return dict(zip(map(str, data.ids[rows].tolist()), data.names(target, rows), strict=True))


def _refit(data: Snapshot, target: ProjectTarget) -> tuple[ModelVersion | None, Model | None]:
    known, training, settings = versions.all_versions(target), data.training_set(target), settings_of(target)
    if tuned := _tuned(target, known):
        settings["tuned"] = tuned.id
    folder, rows = target.tuned_folder(settings.get("tuned")), training.rows
    labelled = sorted(zip(data.corpus.keys_of(rows), data.names(target, rows), strict=True))
    encoder = target.source.extractor(folder)
    hints = target.kind.hints if any(target.kind.hints) else ()
    trained_from = digest(sorted(settings.items()), encoder.identity, labelled, data.complete, *hints)
    by_stamp = digest(sorted(settings.items()), stamp_of(encoder), labelled, data.complete)  # as release 0.1.0 had it
    served = [one for one in known if not one.refused]
    serving = next((one for one in served if one.id == target.state.model_id), None)
    if serving and {trained_from, by_stamp} & {serving.trained_from, known[-1].refused and known[-1].trained_from}:
        return serving, None

    settings["record"] = versions.record_of(target, data.labelled_classes(target, rows))
    if tuned:
        seen = versions.stored(target, tuned, ModelVersion.labels)
        unseen = [row < len(data.ids) and str(data.ids[row]) not in seen for row in rows]
        training = replace(training, unseen=np.array(unseen))
    start = versions.weights_of(target, serving) if serving and versions.alike(serving.settings, settings) else None
    if (
        model := target.source.train(data.corpus_of(target), target.kind, replace(training, start=start), folder)
    ) is None:
        return None, None
    labels = labels_of(data, target, own := data.training(target))
    own = own[data.in_reach(model, own)]
    answers = model.held_back(own, data.labels[target][own]) if len(own) else []
    version = ModelVersion(trained_from=trained_from, settings=settings, complete=data.complete, labels=labels)
    version.held_back = dict(zip(map(str, data.ids[own].tolist()), answers, strict=True))
    if serving and versions.alike(
        serving.settings, settings, "tuned"
    ):  # an admin's change of settings is not ours to refuse
        version.refused = _objection(target, version, [one for one in served if one.id <= serving.id][::-1])
    versions.add_version(target, version, model.weights())
    return (serving, None) if version.refused else (version, model)


def _objection(target: ProjectTarget, candidate: ModelVersion, served: list[ModelVersion]) -> str | None:
    """Both sides answer out of fold, for labels that both have. `served` is newest first."""
    given, ours = candidate.labels, candidate.held_back
    for rival in takewhile(lambda one: versions.alike(one.settings, candidate.settings, "tuned"), served[:RIVALS]):
        theirs = versions.stored(target, rival, ModelVersion.held_back)
        tasks = [task for task in theirs if task in ours]
        labels = [given[task] for task in tasks]
        before, after = (target.kind.credit([side[task] for task in tasks], labels) for side in (theirs, ours))
        if clearly_worse(before, after):
            return f"It did worse than version {rival.id} on {len(tasks):,} earlier labels, held back."
        if rival.chosen:
            break
    return None


def _notice(target: ProjectTarget) -> str | None:
    if (pinned := target.state.pinned_id) and pinned == target.state.model_id:
        return f"Version {pinned} is pinned, so new labels train nothing. To go on: labelsift unpin {target.project_id}"
    if not target.source.learns and target.options.finetune == "off" and not target.state.tuned_id:
        return "Labels improve this model only through fine-tuning. To turn that on, set `finetune`, for example to 1d."
    known = versions.all_versions(target)
    refused = len(known) >= NOTICE_AFTER and all(one.refused for one in known[-NOTICE_AFTER:])
    return REFUSED if refused else None
