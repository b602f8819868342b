"""Controls that no model learns. Their tasks are still screened and ordered."""

from collections.abc import Sequence

from labelsift.kinds.base import ANY_MEDIUM, Kind
from labelsift_connectors.labels import Vote


class Ordered(Kind):
    """Its one label says only that the task is done, so that `coverage` moves on to tasks unlike it."""

    name = "ordered"
    learned = False
    offers = Kind.offers - {"model", "class_names"} | ANY_MEDIUM
    metrics = ()

    def agree(self, votes: Sequence[Vote]) -> str | None:
        return None

    def label(self, votes: Sequence[Vote], *, answered: bool) -> str | None:
        return "" if answered else None
