"""Learn sets of classes from the pool: landmarks keep what a teacher says, which reads tasks with their neighbours."""

import numpy as np

from labelsift.compute.cluster import heavy
from labelsift.core import Array
from labelsift.kinds.multi_label.head import Units, fit_each_class, threshold_for_f1
from labelsift.models.landmarks import Landmarks
from labelsift.models.neighbourhoods import Neighbourhoods

OF_SHARES = 0.8  # the landmarks' part in the chance of a class that neighbours always share


def taught(head: Units, around: Neighbourhoods, names: Array | None) -> Landmarks:
    """The `head` knows only the labels. Each class gets its own weight, since one may cut across the topics."""
    said, applies = (around.labels, around.labels) if around.near is None else _by_teacher(head, around, names)
    weights = OF_SHARES * _agreement(applies, around.groups)
    return Landmarks.amid(around.features, around.groups, said[around.groups].mean(1), weights)


@heavy
def _by_teacher(head: Units, around: Neighbourhoods, names: Array | None) -> tuple[Array, Array]:
    """The teacher's chances for each task, and the head's answers, which owe nothing to the neighbours."""
    smoothed, chances = around.smoothed, head.chances(around.features)
    teacher = fit_each_class(smoothed[around.labelled], around.labels, np.zeros_like(head.centre), names)
    said = teacher.chances(smoothed)
    said[around.labelled] = around.labels
    return said, chances > threshold_for_f1(chances)


def _agreement(applies: Array, groups: Array) -> Array:
    """For each class, how often a task's neighbours have it too: from 0 for as often as any task, to 1 for always."""
    own, neighbours = applies[groups[:, 0]], applies[groups[:, 1:]].mean(1)
    by_chance = own.mean(0) * applies.mean(0)
    return np.asarray(((own * neighbours).mean(0) - by_chance).clip(0) / (own.mean(0) - by_chance).clip(1e-9))
