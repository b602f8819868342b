"""What a cycle finds of a target's annotators, as it is stored and as the API gives it."""

from typing import Literal

from pydantic import BaseModel


class Work(BaseModel):
    """What one person has done in the project."""

    id: int
    """Label Studio's user id."""
    labels: int = 0
    """How many annotations they have submitted."""
    skips: int = 0
    median_seconds: float | None = None
    """For a task, as the editor timed it."""


class Annotator(Work):
    """Shares are from 0 to 1, and null where there is nothing to work them out from."""

    shared: int = 0
    """How many of their tasks someone else has labelled too."""
    agreement: float | None = None
    """The share of those other votes that agree with theirs."""
    prefilled: int = 0
    accepted: float | None = None
    """The share of those pre-fills that they submitted unchanged."""
    judged: int = 0
    """How many of their labels the slip rate rests on. Audit labels are not among them."""
    slip_rate: float | None = None
    slip_low: float | None = None
    slip_high: float | None = None
    """The ends of its 95% interval."""
    excluded: bool = False
    flag: Literal["", "slips"] = ""
    """Empty unless there is strong evidence that they slip more often than the others."""


class Review(BaseModel):
    made_from: str = ""
    """A digest of the labels and settings."""
    annotators: list[Annotator] = []
    second_look: int = 0
    unchecked: str | None = None
    slips: str | None = None
    """These three are as in the `Report`."""


def called(user_id: int, names: dict[str, str] | None) -> str:
    """`names` are by user id, and may lack this one. A negative id stands for someone who is not known."""
    return (names or {}).get(str(user_id)) or (f"User {user_id}" if user_id > 0 else "someone unknown")
