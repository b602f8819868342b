"""An id as routes accept it."""

from typing import Annotated

from pydantic import Field

Id = Annotated[int, Field(ge=1, lt=2**53)]
