"""The base of every set of options, from which the command line, the API and the docs are made."""

from pydantic import BaseModel, ConfigDict


class Options(BaseModel):
    """Subclass this, with a default and a description for each field."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)
