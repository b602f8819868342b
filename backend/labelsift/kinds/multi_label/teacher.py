"""Learn sets of classes from the pool: landmarks keep what a teacher says, which reads tasks with their neighbours."""

import numpy as np

from labelsift.compute.cluster import heavy
from labelsift.core import Array
from labelsift.kinds.multi_label.head import Units, fit_each_class, threshold_for_f1
from labelsift.models.landmarks import Landmarks
from labelsift.models.neighbourhoods import Neighbourhoods

OF_SHARES = 0.8  # the landmarks' part in a chance, where neighbours always have the same classes


@heavy
def taught(head: Units, around: Neighbourhoods, names: Array | None) -> Landmarks:
    """The `head` knows only the labels."""
    said = own = around.labels
    if around.near is not None:
        smoothed, chances = around.smoothed, head.chances(around.features)
        teacher = fit_each_class(smoothed[around.labelled], around.labels, np.zeros_like(head.centre), names)
        said, own = teacher.chances(smoothed), chances > threshold_for_f1(chances)
        said[around.labelled] = around.labels
    weight = OF_SHARES * _agreement(own, around.groups)
    return Landmarks.amid(around.features, around.groups, said[around.groups].mean(1), weight)


def _agreement(applies: Array, groups: Array) -> float:
    """How far neighbours have a task's classes too, from 0 for no more often than other tasks to 1 for always."""
    own = applies[groups[:, 0]]
    by_chance, shared = own.mean(0) @ applies.mean(0), (own * applies[groups[:, 1:]].mean(1)).sum(1).mean()
    return float(max(shared - by_chance, 0) / max(own.sum(1).mean() - by_chance, 1e-9))
