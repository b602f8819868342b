"""Types shared across the backend."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

Array: TypeAlias = NDArray[Any]
Weights: TypeAlias = Mapping[str, Array]
Reads: TypeAlias = Literal["whole", "words", "answers", "patches"]
"""What a network gives its outputs for. Only with `whole` do offsets into a text not matter."""
Content: TypeAlias = Any
"""One input as its medium decodes it: a Pillow image, say, or a string."""
Progress: TypeAlias = Callable[[str, int, int], None]
"""Called with the phase, the work done and the work in all (0 when unknown)."""
Id: TypeAlias = Annotated[int, Field(ge=1, lt=2**53)]
"""The id of a project, task or version, as routes accept it."""
PageNumber: TypeAlias = Annotated[int, Field(ge=1, le=10**9)]
NO_ROWS: Array = np.zeros(0, int)
MISSING = "0" * 32
"""The key of an input that a task lacks, while it has others."""


class Options(BaseModel):
    """Subclass this, with a default and a description for each field."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def no_progress(phase: str, done: int, total: int) -> None:
    """The `Progress` for callers that do not watch."""
