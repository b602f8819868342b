"""A codec for each control that we serve: how its tag is parsed, and its results read and written."""

from collections.abc import Callable

from labelsift_connectors.label_studio.controls import choices, numbers, spans
from labelsift_connectors.label_studio.controls.base import Control, Tag

CODECS: dict[str, Callable[[Tag], Control | str]] = {
    "choices": choices.parse,
    "labels": spans.parse,
    "number": numbers.parse,
    "rating": numbers.parse,
}
"""By tag, in lower case. Each gives the control, or says why it cannot be served."""
