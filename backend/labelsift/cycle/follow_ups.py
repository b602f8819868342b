"""Get the targets' models in turn, so that each follow-up knows on which tasks it is likely to be asked."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from labelsift.core import Array
from labelsift.models.base import Model
from labelsift.project import ProjectTarget, Snapshot
from labelsift_connectors.label_studio.follow_ups import FollowUps


def with_models(
    data: Snapshot, model_of: Callable[[Snapshot, ProjectTarget], Model]
) -> tuple[Snapshot, dict[ProjectTarget, Model]]:
    """The snapshot with its `asked`, and the models in the targets' order."""
    targets = {one.name: one for one in data.context.targets}
    follow_ups, models, said = FollowUps([one.control for one in targets.values()]), {}, dict[str, list[str]]()
    for name in follow_ups.in_order():
        target, known = targets[name], FollowUps(follow_ups.controls, targets.keys() - said.keys())
        if name not in known.always_asked:
            data = replace(data, asked={**data.asked, target: _likely_asked(data, target, known, said)})
        models[target] = model = model_of(data, target)
        if target.control in follow_ups.deciding and "model" in model.offers and len(data.ids):
            said[name] = model.answers(np.arange(len(data.ids)))[0]
    return data, {one: models[one] for one in targets.values()}


def _likely_asked(data: Snapshot, target: ProjectTarget, follow_ups: FollowUps, said: Mapping[str, list[str]]) -> Array:
    """By the deciding models' answers; for a training task, by its labels."""
    each, asked = list(zip(*said.values(), strict=True)), np.ones(len(data.corpus.keys), bool)
    shows = {own: target.name in follow_ups.asked(dict(zip(said, own, strict=True))) for own in set(each)}
    asked[: len(each)] = [shows[own] for own in each]
    asked[data.labelled] = data.labels[target][data.labelled] >= 0
    return asked
