"""Boxes, as a page draws them over a thumbnail."""

from collections.abc import Sequence
from typing import NamedTuple

from labelsift.kinds.boxes.matching import SAME_OBJECT, corners, overlaps
from labelsift_connectors.labels import Box, as_boxes

COLOURS = 8  # in the style sheet
MOST_NAMED = 6  # more names than this would hide the picture


class Mark(NamedTuple):
    box: Box
    colour: int
    """Its class's, the same in every picture."""
    named: bool
    agreed: bool
    """The boxes that it is compared with have it too."""


def marks(label: str | None, classes: Sequence[str], other: str | None = None) -> list[Mark]:
    """A label's or an answer's boxes. Beside an `other`, those that it lacks come last, and only they are named."""
    boxes, others = as_boxes(label or ""), as_boxes(other or "")
    near = overlaps(corners(boxes), corners(others)) >= SAME_OBJECT
    agreed = [any(others[n].name == box.name for n in row.nonzero()[0]) for box, row in zip(boxes, near, strict=True)]
    colours = {name: n % COLOURS for n, name in enumerate(classes)}
    found = [
        Mark(box, colours.get(box.name, COLOURS - 1), not same and agreed.count(False) <= MOST_NAMED, same)
        for box, same in zip(boxes, agreed, strict=True)
    ]
    return sorted(found, key=lambda mark: not mark.agreed)
