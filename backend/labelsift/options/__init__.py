"""The options of a project or of one ranking, as given with `--set KEY=VALUE`."""

from labelsift.options.declared import ProjectOptions, RankOptions
from labelsift.options.parsing import for_each_selector, for_ranking, from_pairs, merge, parse, require_fit

__all__ = [
    "ProjectOptions",
    "RankOptions",
    "for_each_selector",
    "for_ranking",
    "from_pairs",
    "merge",
    "parse",
    "require_fit",
]
