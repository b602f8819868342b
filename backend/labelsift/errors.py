"""The errors that both packages raise, and how any failure is put into words."""

from labelsift_connectors.errors import InputError, LabelsiftError, UnreadableError

__all__ = ["InputError", "LabelsiftError", "NotConnectedError", "UnreadableError", "explain"]


class NotConnectedError(InputError):
    """We know nothing of this project."""


def explain(error: BaseException) -> str:
    """One line for status and the terminal."""
    if isinstance(error, LabelsiftError):
        return str(error)
    return f"{type(error).__name__}: {' '.join(str(error).split())[:400]}"
