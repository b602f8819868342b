"""The errors that both packages raise, and how any failure is put into words."""

import errno

from labelsift_connectors.errors import InputError, LabelsiftError, UnreadableError, listed

__all__ = ["DISK_FULL", "InputError", "LabelsiftError", "NotFoundError", "UnreadableError", "explain", "listed"]

DISK_FULL = "The disk is full. Make room; all in the state folder's `cache` but `hub` may be deleted."


class NotFoundError(InputError):
    """What was asked for is not there, such as a project that is not connected. The server answers 404."""


def explain(error: BaseException) -> str:
    """One line for status and the terminal."""
    if isinstance(error, LabelsiftError):
        return str(error)
    if getattr(error, "errno", None) == errno.ENOSPC or "disk is full" in str(error):
        return DISK_FULL
    if isinstance(error, MemoryError) or "failed to map segment" in str(error):  # a library did not fit
        return "There is not enough memory for this. Give the machine more, or split the data."
    return f"{type(error).__name__}: {' '.join(str(error).split())[:400]}"
