"""A codec for each control that we learn: how its tag is parsed, and its results read and written."""

from collections.abc import Callable

from labelsift_connectors.label_studio.controls import choices, numbers, pairwise, spans, trees
from labelsift_connectors.label_studio.controls.base import Control, Tag

CODECS: dict[str, Callable[[Tag], Control | str]] = {
    "choices": choices.parse,
    "labels": spans.parse,
    "number": numbers.parse,
    "pairwise": pairwise.parse,
    "rating": numbers.parse,
    "taxonomy": trees.parse,
}
"""By tag, in lower case. Each gives the control, or says why it cannot be learned."""
