"""While classes are sought, only the targets that have those classes rank the pool."""

from collections.abc import Iterable

from labelsift.options import RankOptions
from labelsift.pipeline.dataset import Target
from labelsift.selectors.class_names import named_classes


def ranking_targets(targets: Iterable[Target]) -> dict[Target, RankOptions]:
    """The targets that take turns in the queue, each with the options that it ranks by."""
    everyone = {target: target.source.options for target in targets}
    if len(everyone) == 1:
        return everyone
    seeking = {}
    for target, options in everyone.items():
        classes = target.kind.classes
        if own := [name for name in named_classes(options.sought, classes) if name in classes]:
            seeking[target] = options.seeking(own)
    return seeking or everyone
