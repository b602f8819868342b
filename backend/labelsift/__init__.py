"""labelsift: the most useful Label Studio tasks first, and an honest measure of the gain.

The names in `__all__` are the public Python interface; docs/python.md describes them.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from labelsift.core.errors import InputError, LabelsiftError
    from labelsift.core.options_base import Options
    from labelsift.evaluation.failures import apfd, detection_rate, trc
    from labelsift.offline.junk import pollute
    from labelsift.offline.load import load
    from labelsift.offline.rank import Ranking, rank
    from labelsift.offline.simulate import Simulation, simulate
    from labelsift.outputs import Outputs, Scores
    from labelsift.selectors.base import Selector
    from labelsift_connectors.files import Data

__all__ = [
    "Data",
    "InputError",
    "LabelsiftError",
    "Options",
    "Outputs",
    "Ranking",
    "Scores",
    "Selector",
    "Simulation",
    "apfd",
    "detection_rate",
    "load",
    "pollute",
    "rank",
    "simulate",
    "trc",
]
# Imported on first use, so that the command line starts quickly.
_HOMES = {
    "labelsift.offline.load": ("load",),
    "labelsift.offline.junk": ("pollute",),
    "labelsift.core.options_base": ("Options",),
    "labelsift.core.errors": ("InputError", "LabelsiftError"),
    "labelsift.evaluation.failures": ("apfd", "detection_rate", "trc"),
    "labelsift.outputs": ("Outputs", "Scores"),
    "labelsift.selectors.base": ("Selector",),
    "labelsift.offline.rank": ("Ranking", "rank"),
    "labelsift.offline.simulate": ("Simulation", "simulate"),
    "labelsift_connectors.files": ("Data",),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module 'labelsift' has no attribute {name!r}")
