"""Bring records to one shape: flat, and with text in place of tokens."""

import json
from collections.abc import Collection
from typing import Any, NamedTuple

from labelsift_connectors.fields import plain
from labelsift_connectors.files import shapes
from labelsift_connectors.files.columns import LABEL, TEXT

Records = list[dict[str, Any]]
_PLAIN = (str, int, float, bytes, list, dict)  # dates and the like become text


class Table(NamedTuple):
    """What a reader finds in a file."""

    records: Records
    semicolons: bool = False
    """They part its cells, so its numbers may have decimal commas."""
    sheet: str | None = None


def cell_text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if value is None or value != value:
        return ""
    return json.dumps(value, default=str, ensure_ascii=False) if isinstance(value, bool | list | dict) else str(value)


def flat(record: dict[str, Any], whole: Collection[str]) -> dict[str, Any]:
    """The cells of a table within a record become columns, named `field.cell`, unless its field is to stay `whole`."""
    found, kept = dict[str, Any](), {*LABEL, *TEXT, *whole}
    for name, value in record.items():
        if (column := plain(name)) not in kept and isinstance(table := shapes.unpacked(value), dict):
            found |= {plain(f"{name}.{cell}"): own for cell, own in table.items()}
        else:
            found[column] = value if isinstance(value, _PLAIN) else cell_text(value) or None
    return found
