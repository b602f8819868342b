"""Tasks whose inputs are named fields: numbers, categories and blanks."""

import json
import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

OUTPUTS = ("output", "actual", "actual_output", "program_output", "model_output", "prediction", "predicted")
BLANKS = ("", "na", "n/a", "nan", "null", "none", "-", "?", "#n/a")
LONGEST_CATEGORY = 5  # words; anything longer is prose


def number(value: Any) -> float | None:
    try:
        found = float(value) if not isinstance(value, str) or "_" not in value else math.nan
    except (TypeError, ValueError, OverflowError):
        return None
    return found if math.isfinite(found) else None


def is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str | float) and str(value).strip().casefold() in BLANKS)


@lru_cache(4096)  # so that the rows of a table also share their names in memory
def plain(name: str) -> str:
    """A field's name, whatever its case and spacing."""
    return "_".join(name.casefold().split())


def record(fields: Mapping[str, Any]) -> str:
    """The content of such a task: the same string for the same values, however they were written."""
    return json.dumps({plain(str(name)): _cell(value) for name, value in fields.items()}, sort_keys=True)


def _cell(value: Any) -> float | str | None:
    if is_blank(value):
        return None
    return str(value).strip().casefold() if (found := number(value)) is None else found


def are_inputs(columns: Sequence[Sequence[Any]]) -> bool:
    """Whether these columns are numbers and categories, with at least one of numbers."""
    filled = [[value for value in column if not is_blank(value)] for column in columns]
    prose = any(sum(len(str(value).split()) for value in column) > LONGEST_CATEGORY * len(column) for column in filled)
    return not prose and any(sum(number(value) is not None for value in column) > len(column) / 2 for column in filled)
