"""Audit tasks: who they are, and how they are dealt into the queue."""

import hashlib
from collections import deque
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

T = TypeVar("T")


def draw(salt: str, purpose: str, key: str = "") -> float:
    """A fixed random number in [0, 1) for this project and content."""
    return int.from_bytes(hashlib.sha256(f"{salt} {purpose} {key}".encode()).digest()[:6]) / 2**48


def membership(key: str, *, salt: str, share: float, cohort: int | None) -> dict[str, Any]:
    """`cohort` is None for content that came with a label, which is training data."""
    return {"key": key, "audit": cohort is not None and draw(salt, "member", key) < share, "cohort": cohort}


def deal(ranked: Iterable[T], audit: Sequence[T], *, share: float, start: float) -> list[T]:
    """`ranked`, with one of `audit` at every 1/`share` places, and any left over at the end.

    `start` is how many places were used before. Going on from there keeps the rate right
    however few tasks are labelled between two cycles.
    """
    queue: list[T] = []
    waiting = deque(audit)
    for task in ranked:
        while waiting and int((start + len(queue) + 1) * share) > int((start + len(queue)) * share):
            queue.append(waiting.popleft())
        queue.append(task)
    return [*queue, *waiting]
