"""Which boxes are meant for the same object."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from labelsift.core import Array
from labelsift_connectors.labels import Box, as_boxes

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


def paired(ours: Sequence[Box], theirs: Sequence[Box], least: float = SAME_OBJECT) -> list[tuple[int, int]]:
    """Positions of boxes that overlap by `least`, one to one: the most pairs of one class, and then of any two."""
    from scipy.optimize import linear_sum_assignment

    overlap = overlaps(corners(ours), corners(theirs))
    alike = np.equal.outer(*(np.array([box.name for box in boxes], object) for boxes in (ours, theirs)))
    step = min(overlap.shape) + 1
    worth = (overlap >= least) * (alike * step**2 + step + overlap)
    rows, columns = linear_sum_assignment(worth, maximize=True)
    return [pair for pair in zip(rows.tolist(), columns.tolist(), strict=True) if worth[pair]]


class Compared(NamedTuple):
    """An answer against a label."""

    found: list[Box]
    misnamed: list[tuple[Box, Box]]
    """The answer's box, and the label's."""
    missed: list[Box]
    spurious: list[Box]

    @property
    def faults(self) -> int:
        return len(self.misnamed) + len(self.missed) + len(self.spurious)


def compare(answer: str, label: str) -> Compared:
    """Faint detections do not count."""
    given, wanted = as_boxes(answer), as_boxes(label)
    partners = dict(paired(given, wanted))
    pairs, met = [(given[ours], wanted[theirs]) for ours, theirs in partners.items()], set(partners.values())
    return Compared(
        [theirs for ours, theirs in pairs if ours.name == theirs.name],
        [(ours, theirs) for ours, theirs in pairs if ours.name != theirs.name],
        [box for n, box in enumerate(wanted) if n not in met],
        [box for n, box in enumerate(given) if n not in partners],
    )
