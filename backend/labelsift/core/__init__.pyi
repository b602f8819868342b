from .digests import digest
from .errors import DISK_FULL, InputError, LabelsiftError, NotConnectedError, UnreadableError, explain, listed
from .options_base import Options
from .types import NO_ROWS, Array, Content, Progress, Reads, Weights, no_progress

__all__ = [
    "DISK_FULL",
    "NO_ROWS",
    "Array",
    "Content",
    "InputError",
    "LabelsiftError",
    "NotConnectedError",
    "Options",
    "Progress",
    "Reads",
    "UnreadableError",
    "Weights",
    "digest",
    "explain",
    "listed",
    "no_progress",
]
