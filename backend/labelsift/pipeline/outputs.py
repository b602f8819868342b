"""Turn a dataset and a target's model into the `Outputs` that checks and selectors get."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from labelsift.core import NO_ROWS, Array
from labelsift.models.base import Model
from labelsift.models.names import name_vector
from labelsift.outputs import ENOUGH, Memory, Outputs, Tasks
from labelsift.pipeline.changed_copies import changed_copies
from labelsift.pipeline.dataset import Dataset, Target


def outputs_of(
    data: Dataset, target: Target, model: Model, memory: Memory | None = None, *, recent: int = 0, seen: Array = NO_ROWS
) -> Outputs:
    """`seen` are labelled rows that the user's model was fine-tuned on, and so join its reference."""
    kind, labels = target.kind, data.labels[target]
    labelled, reference = data.with_labels(target, data.labelled), np.concatenate([data.reference, seen])
    if model.is_users and len(reference):
        labelled = labelled[~np.isin(model.keys(labelled), model.keys(reference))]  # they say nothing of its errors
        labels, blank = labels.copy(), reference[labels[reference] < 0]
        labels[blank] = kind.codes(model.answers(blank)[0])
    else:
        reference = labelled = np.concatenate([reference[labels[reference] >= 0], labelled])
    known = Tasks(model, labelled, labels[labelled])
    held_back = partial(_held_back, data, model, known)
    checked = _with_screen_encoder(model)
    return Outputs(
        unlabelled(model, data.pool),
        known,
        known if reference is labelled else Tasks(model, reference, labels[reference]),
        kind.classes,
        model.is_users,
        target.source.options.seed,
        model.corpus.device,
        skipped=unlabelled(model, data.skipped),
        recent=min(recent, len(labelled)),
        memory=memory,
        kind=kind.name,
        wrong=lambda: kind.credit(held_back(), kind.names(known.labels)) < 1,
        readable=kind.readable,
        predictions=data.predictions.get(target),
        held_back=held_back,
        for_checks=checked,
        copies_of=partial(_on_changed_copies, checked or model),
        reach=partial(data.in_reach, model),
        asked=partial(data.is_asked, target),
        members=lambda codes: kind.members(kind.names(codes)),
        name_vector=partial(name_vector, model.corpus, kind.classes, kind.hints),
    )


def _held_back(data: Dataset, model: Model, known: Tasks) -> list[str]:
    reached = data.in_reach(model, known.rows)
    answers = iter(model.held_back(known.rows[reached], known.labels[reached]))
    return [next(answers) if one else "" for one in reached]


def _with_screen_encoder(model: Model) -> Model | None:
    encoder = model.corpus.screen_encoder
    return None if encoder is model.corpus.encoder else replace(model, corpus=replace(model.corpus, encoder=encoder))


def _on_changed_copies(model: Model, rows: Array) -> tuple[Array, Model] | None:
    """A model of given arrays has no identity, and nothing to say of a copy."""
    found = changed_copies(model.corpus, rows) if model.identity("layers") else None
    return None if found is None else (found[0], replace(model, corpus=found[1]))


def of_whole_tasks(data: Dataset, outputs: Mapping[Target, Outputs], models: Mapping[Any, Model]) -> Outputs:
    """What the screen judges by: one target's outputs, unless its model reads only one of a task's inputs."""
    first = data.screening_target
    own, whole = outputs[first], Model(data.corpus, first.kind.classes)
    if models[first].corpus is data.corpus:
        return own
    return outputs_of(data, first, whole, own.memory, recent=own.recent)


def unlabelled(model: Model, rows: Array) -> Tasks:
    return Tasks(model, rows, np.full(len(rows), -1))


def settled(before: int, labels: int, reference: int) -> int:
    """How many labels the checks compare with. New ones join once they add a quarter, so that results are reused."""
    steady = before + reference >= ENOUGH and before <= labels < max(1.25 * before, ENOUGH)
    return before if steady else labels
