"""Failures that are shown to a person as one message, without a traceback."""

from collections.abc import Sequence


class LabelsiftError(Exception):
    """Something went wrong; the message names the cause."""


class InputError(LabelsiftError, ValueError):
    """What the user gave us cannot work; the message names the cause and the fix."""


class UnreadableError(LabelsiftError):
    """One task's content cannot be fetched or decoded. It costs only that task."""


def listed(names: Sequence[str], most: int = 12) -> str:
    """For a message: the first of the names, and how many more there are."""
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if names[most:] else "")
