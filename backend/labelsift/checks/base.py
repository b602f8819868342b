"""What a check finds."""

from typing import NamedTuple


class Flag(NamedTuple):
    name: str
    reason: str
    like: int | None = None
    """The row of the task that this one resembles, if that is part of the reason."""
