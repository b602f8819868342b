"""Which boxes are meant for the same object."""

from collections.abc import Sequence

import numpy as np

from labelsift.core import Array
from labelsift_connectors.labels import Box

SAME_OBJECT = 0.5  # the overlap from which two boxes are of one object, as in mAP50


def corners(boxes: Sequence[Box]) -> Array:
    """Boxes × (left, top, right, bottom)."""
    return np.array([box[:4] for box in boxes], float).reshape(-1, 4)


def areas(edges: Array) -> Array:
    return np.asarray((edges[..., 2:] - edges[..., :2]).clip(0).prod(-1))


def shared_areas(ours: Array, theirs: Array) -> Array:
    """Ours × theirs, both given as `corners`."""
    sides = np.minimum(ours[:, None, 2:], theirs[:, 2:]) - np.maximum(ours[:, None, :2], theirs[:, :2])
    return np.asarray(sides.clip(0).prod(-1))


def overlaps(ours: Array, theirs: Array) -> Array:
    """Ours × theirs: intersection over union."""
    shared = shared_areas(ours, theirs)
    return np.asarray(shared / np.maximum(areas(ours)[:, None] + areas(theirs) - shared, 1e-12))
