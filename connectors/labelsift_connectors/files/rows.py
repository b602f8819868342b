"""Bring records to one shape: flat, and with text in place of tokens."""

import json
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

from labelsift_connectors.errors import InputError
from labelsift_connectors.fields import plain
from labelsift_connectors.files import shapes
from labelsift_connectors.files.columns import LABEL, TAGS, TEXT, Columns, pick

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
    return json.dumps(value, default=str) if isinstance(value, bool | list | dict) else str(value)


def flat(record: dict[str, Any], whole: Collection[str]) -> dict[str, Any]:
    """The cells of a table within a record become columns, named `field.cell`, unless its field is to stay `whole`."""
    found: dict[str, Any] = {}
    for name, value in record.items():
        if plain(name) not in (*LABEL, *TEXT, *whole) and isinstance(table := shapes.unpacked(value), dict):
            found |= {plain(f"{name}.{cell}"): own for cell, own in table.items()}
        else:
            found[plain(name)] = value if isinstance(value, _PLAIN) else cell_text(value) or None
    return found


def are_tokenised(records: Records, columns: Columns) -> bool:
    """Whether the records are tokens to be tagged. With a `text` and no list of tags, `tokens` is just a column."""
    first = records[0]
    if not isinstance(first.get("tokens"), list) or columns.kind not in (None, "entities"):
        return False
    tags = first.get(pick(list(first), columns.label, TAGS) or "")
    return "text" not in first or isinstance(tags, list)


def untokenised(record: dict[str, Any], columns: Columns, path: Path) -> dict[str, Any]:
    """Tokens and their IOB tags become a text and its spans."""
    tokens = [str(token) for token in record["tokens"]] if isinstance(record.get("tokens"), list) else []
    tags = None if columns.pool else record.get(pick(list(record), columns.label, (*TAGS, "labels")) or "")
    fitting = isinstance(tags, list) and len(tags) == len(tokens) and all(isinstance(tag, str) for tag in tags)
    if tags is not None and not fitting:
        raise InputError(f"{path} needs one tag such as B-PER for each token, at: {' '.join(tokens)[:60]}")
    label = None if tags is None else shapes.from_tags(tokens, tags)
    return record | {"text": " ".join(tokens), plain(columns.label or "label"): label}
