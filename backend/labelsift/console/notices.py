"""What the page after a button says of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from labelsift.store.tables import Project


@dataclass(frozen=True)
class Notice:
    text: str
    style: Literal["good", "warn"] = "good"
    released: Sequence[int] = ()
    """Tasks whose release it offers to undo."""


def when_it_applies(project: Project) -> str:
    if project.state == "active":
        return "The queue follows at the next cycle."
    return f"The project is {project.state}, so the queue follows only once it runs again."
