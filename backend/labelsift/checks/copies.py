"""Exact copies: the first stays, and a copy of a labelled task goes last."""

from labelsift.checks.base import Flag
from labelsift.types import Array


def further_copies(keys: Array, labelled_keys: Array) -> dict[int, Flag]:
    """Flags by position in `keys`."""
    labelled, seen, flags = set(labelled_keys.tolist()), set(), {}
    for position, key in enumerate(keys.tolist()):
        if key in labelled:
            flags[position] = Flag("duplicate", "a copy of a labelled task")
        elif key in seen:
            flags[position] = Flag("duplicate", "a copy of an earlier task")
        seen.add(key)
    return flags
