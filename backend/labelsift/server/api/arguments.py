"""What several routes take."""

from typing import Annotated

from fastapi import Query
from pydantic import BaseModel, ConfigDict

Limit = Annotated[int, Query(ge=1, le=10_000)]
Offset = Annotated[int, Query(ge=0, lt=2**53)]
ControlName = Annotated[str | None, Query(description="Which of the project's controls; the first unless given.")]
EveryControl = Annotated[str | None, Query(description="Which of the project's controls; all unless given.")]


class Changes(BaseModel):
    model_config = ConfigDict(extra="forbid")

    options: dict[str, str | bool | int | float | None] = {}
    """As for `--set`; null goes back to the default."""
