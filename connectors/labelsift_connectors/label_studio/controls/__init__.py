"""A codec for each control that we learn: how its tag is parsed, and its results read and written."""

from collections.abc import Callable

from labelsift_connectors.label_studio.controls import boxes, choices, numbers, pairwise, trees
from labelsift_connectors.label_studio.controls.base import Control, Tag
from labelsift_connectors.label_studio.regions import SHAPES

CODECS: dict[str, Callable[[Tag], Control | str]] = {
    "choices": choices.parse,
    "labels": boxes.parse_labels,
    "number": numbers.parse,
    "pairwise": pairwise.parse,
    "rating": numbers.parse,
    "taxonomy": trees.parse,
    **{f"{shape}{labels}": boxes.parse for shape in SHAPES for labels in ("", "labels")},
}
"""By tag, in lower case. Each gives the control, or says why it cannot be learned."""
