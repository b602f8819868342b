"""Type names shared across the backend."""

from collections.abc import Callable
from typing import Any, Literal, TypeAlias

from numpy.typing import NDArray
from PIL.Image import Image

Array: TypeAlias = NDArray[Any]
Modality: TypeAlias = Literal["image", "text", "record"]
Reads: TypeAlias = Literal["whole", "words", "answers"]
"""What a network gives its outputs for. Only with `whole` do offsets into a text not matter."""
Content: TypeAlias = Image | str
Progress: TypeAlias = Callable[[str, int, int], None]
"""Called with the phase, the work done and the work in all (0 when unknown)."""


def no_progress(phase: str, done: int, total: int) -> None:
    """The `Progress` for callers that do not watch."""
