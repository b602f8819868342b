"""Boxes, as a page draws them over a thumbnail."""

from collections.abc import Sequence
from typing import NamedTuple

from labelsift.kinds.boxes.matching import compare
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
    boxes, agreed = as_boxes(label or ""), compare(other or "", label or "").found
    colours, are_few = {name: n % COLOURS for n, name in enumerate(classes)}, len(boxes) - len(agreed) <= MOST_NAMED
    found = [Mark(box, colours.get(box.name, 0), are_few and box not in agreed, box in agreed) for box in boxes]
    return sorted(found, key=lambda mark: not mark.agreed)
