"""What a careful annotator would say of each labelled task, as far as the other labels tell.

A slip shows as a label that this makes unlikely. So the probabilities must be sharp where they can be, and honest
about the rest.
"""

from collections.abc import Sequence

import numpy as np

from labelsift.compute.vectors import at_most
from labelsift.core import Array

FITTED_ON = 3000
USUAL_SLIPS = 0.05
PRIOR = 1.0  # holds the views' weights near zero while labels are few


def left_out(features: Array, codes: Array, classes: int, penalty: float) -> Array:
    """Tasks × classes: the scores of a ridge regression that is fitted on all the other tasks, in closed form.

    A code of −1 is no label.
    """
    design = np.column_stack([features, np.ones(len(codes), np.float32)])
    wanted, taught = np.eye(classes, dtype=np.float32)[codes], design * (codes >= 0)[:, None]
    spread = taught @ np.linalg.inv(design.T @ taught + penalty * np.eye(design.shape[1], dtype=np.float32))
    own = np.einsum("ij,ij->i", spread, design)[:, None]
    return np.asarray((design @ (spread.T @ wanted) - own * wanted) / (1 - own))


def pooled(views: Sequence[Array], codes: Array) -> Array:
    """Probabilities from the sum of `views` that makes the labels likeliest, given that some are slips.

    Each view has a score for each task and class, made without that task's label. A code of −1 is no label.
    """
    from scipy.optimize import minimize
    from scipy.special import softmax

    stacked = np.stack([view / max(view.std(1).mean(), 1e-6) for view in views], axis=2).astype(float)
    known = np.flatnonzero(codes >= 0)
    known = known[at_most(len(known), FITTED_ON, 0)]
    sample, given, others = stacked[known], (np.arange(len(known)), codes[known]), stacked.shape[1] - 1

    def loss(point: Array) -> tuple[float, Array]:
        weights, rate = point[:-1], point[-1]
        probs = softmax(sample @ weights, axis=1)
        own = probs[given]
        chance = (1 - rate) * own + rate * (1 - own) / others
        pull = (1 - rate - rate / others) * own / chance
        slopes = pull @ (sample[given] - np.einsum("ij,ijk->ik", probs, sample))
        gradient = np.append(PRIOR * weights - slopes, -(((1 - own) / others - own) / chance).sum())
        return float(PRIOR * weights @ weights / 2 - np.log(chance).sum()), gradient

    start, bounds = [*[1 / len(views)] * len(views), USUAL_SLIPS], [*[(0, 20)] * len(views), (0.002, 0.3)]
    return np.asarray(softmax(stacked @ minimize(loss, start, jac=True, bounds=bounds).x[:-1], axis=1))
