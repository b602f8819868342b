"""Distance-based surprise adequacy: Kim, Feldt and Yoo (ICSE 2019).

A task's distance to the nearest reference task of its predicted class, over that task's distance to another class.
"""

import numpy as np

from labelsift import compute
from labelsift.core import Array, Options
from labelsift.outputs import Outputs, Scores, declare
from labelsift.selectors.base import Selector
from labelsift.selectors.surprise import NEEDS, explained


def distance_surprise(points: Array, classes: Array, reference: Array, groups: Array, *, device: str) -> Array:
    """NaN for a point whose class has no reference; the plain distance if the reference has one class."""
    values = np.full(len(points), np.nan)
    for group in np.intersect1d(classes, groups):
        asked, own = classes == group, reference[groups == group]
        distances, rows = compute.nearest(points[asked], own, 1, euclidean=True, device=device)
        anchors, anchor_of = np.unique(rows[:, 0], return_inverse=True)
        margins, _ = compute.nearest(own[anchors], reference[groups != group], 1, euclidean=True, device=device)
        values[asked] = distances[:, 0] / (np.maximum(margins[anchor_of, 0], 1e-12) if margins.size else 1)
    return values


@declare(Selector, needs=(*NEEDS, "classes"), by_part=True)
def dsa(outputs: Outputs, options: Options) -> Scores:
    """Find errors near a class boundary when the model's confidence cannot be trusted."""
    pool, reference = outputs.pool, outputs.reference
    values = distance_surprise(
        pool.activations, pool.predicted, reference.activations, reference.predicted, device=outputs.device
    )
    return explained(outputs, values, per_class=True)
