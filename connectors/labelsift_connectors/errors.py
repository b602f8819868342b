"""Failures that are shown to a person as one message, without a traceback."""


class LabelsiftError(Exception):
    """Something went wrong; the message names the cause."""


class InputError(LabelsiftError, ValueError):
    """What the user gave us cannot work; the message names the cause and the fix."""


class UnreadableError(LabelsiftError):
    """One task's content cannot be fetched or decoded. It costs only that task."""
