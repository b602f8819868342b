"""Learn classes from the pool, in a way that ends in a model which needs no pool.

A teacher reads each task together with its nearest neighbours. A head learns to say what the teacher says of the pool,
and landmarks keep what it says of some neighbourhoods.
"""

import numpy as np

from labelsift.compute.cluster import heavy
from labelsift.compute.logistic import fit_logistic
from labelsift.core import Array
from labelsift.models.head import ABSENT, Head, fit_head, softmax
from labelsift.models.landmarks import Landmarks
from labelsift.models.neighbourhoods import Neighbourhoods

SHARPER = 1.5  # the teacher's logits are scaled by this
STRENGTH, STEPS = 30.0, 12


def taught(head: Head, around: Neighbourhoods, names: Array | None, device: str) -> tuple[Head | None, Landmarks]:
    """A better head than `head`, which knows only the labels. It gets that one's scale, and so its calibration."""
    given = around.labels[:, None] == np.arange(len(head.bias))
    if around.near is None:  # too little work to send the features to a cluster
        return None, Landmarks.of(around.features, given, around.labels, around.groups)
    return _by_teacher(head, around, given, names, device)


@heavy
def _by_teacher(
    head: Head, around: Neighbourhoods, given: Array, names: Array | None, device: str
) -> tuple[Head, Landmarks]:
    features, codes, classes, known = around.features, around.labels, len(head.bias), head.bias > ABSENT / 2
    smoothed = around.smoothed
    teacher = fit_head(
        smoothed[around.labelled], codes, classes=classes, centre=np.zeros_like(head.centre), names=names
    )
    said = softmax(SHARPER * teacher.logits(smoothed)).astype(np.float32)
    said[around.labelled] = given
    start = SHARPER * teacher.weight[known], SHARPER * teacher.bias[known]
    own_weight, own_bias = fit_logistic(features, said[:, known], *start, strength=STRENGTH, steps=STEPS, device=device)
    spreads = [(features @ one.T).std(1).mean() for one in (head.weight[known], own_weight)]
    weight, bias, scale = head.weight.copy(), head.bias.copy(), spreads[0] / max(spreads[1], 1e-6)
    weight[known], bias[known] = scale * own_weight, scale * own_bias
    return Head(head.centre, weight, bias), Landmarks.of(features, said, head.logits(features).argmax(1), around.groups)
