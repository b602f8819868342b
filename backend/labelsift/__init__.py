"""labelsift: the most useful Label Studio tasks first, and an honest measure of the gain.

The names in `__all__` are the public Python interface; docs/python.md describes them.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from labelsift.cycle.pollution import pollute
    from labelsift.declarations import Options
    from labelsift.errors import InputError, LabelsiftError
    from labelsift.evaluation.failures import apfd, detection_rate, trc
    from labelsift.outputs import Outputs, Scores
    from labelsift.selectors.base import Selector
    from labelsift.service.exported import load
    from labelsift.service.rank import Ranking, rank
    from labelsift.service.simulate import Simulation, simulate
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
    "labelsift.service.exported": ("load",),
    "labelsift.cycle.pollution": ("pollute",),
    "labelsift.declarations": ("Options",),
    "labelsift.errors": ("InputError", "LabelsiftError"),
    "labelsift.evaluation.failures": ("apfd", "detection_rate", "trc"),
    "labelsift.outputs": ("Outputs", "Scores"),
    "labelsift.selectors.base": ("Selector",),
    "labelsift.service.rank": ("Ranking", "rank"),
    "labelsift.service.simulate": ("Simulation", "simulate"),
    "labelsift_connectors.files": ("Data",),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module 'labelsift' has no attribute {name!r}")
