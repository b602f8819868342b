"""Where a target's answers come from. Stages ask the source, and name none."""

from collections.abc import Mapping, Sequence

from labelsift.core import Array
from labelsift.kinds import Kind
from labelsift.media import Medium
from labelsift.options import RankOptions
from labelsift.sources.base import ModelSource, OtherWeightsError
from labelsift.sources.given import GivenArrays
from labelsift.sources.head import OurHead
from labelsift.sources.network import UsersNetwork
from labelsift.sources.predictions import predictions_from

__all__ = ["SOURCES", "ModelSource", "OtherWeightsError", "predictions_from", "source_for"]
SOURCES: list[type[ModelSource]] = [UsersNetwork, GivenArrays, OurHead]


def source_for(
    kind: type[Kind],
    medium: Medium,
    options: RankOptions,
    device: str,
    class_order: Sequence[str] | None = None,
    arrays: Mapping[str, Array] | None = None,
) -> ModelSource:
    """The first that applies."""
    made = (source(kind, medium, options.for_kind(kind), device, class_order, arrays or {}) for source in SOURCES)
    return next(source for source in made if source.applies)
