"""Type names shared across the backend."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Weights: TypeAlias = Mapping[str, Array]
Reads: TypeAlias = Literal["whole", "words", "answers"]
"""What a network gives its outputs for. Only with `whole` do offsets into a text not matter."""
Content: TypeAlias = Any
"""One input as its medium decodes it: a Pillow image, say, or a string."""
Progress: TypeAlias = Callable[[str, int, int], None]
"""Called with the phase, the work done and the work in all (0 when unknown)."""
NO_ROWS: Array = np.zeros(0, int)


def no_progress(phase: str, done: int, total: int) -> None:
    """The `Progress` for callers that do not watch."""
