"""Bring records to one shape: flat, with text in place of tokens, and one row for each task."""

import json
from collections import defaultdict
from pathlib import Path
from statistics import median, multimode
from typing import Any

from labelsift_connectors.errors import InputError
from labelsift_connectors.fields import plain
from labelsift_connectors.files import shapes
from labelsift_connectors.files.columns import LABEL, TAGS, TEXT, Columns, pick

Records = list[dict[str, Any]]


def cell_text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return value if isinstance(value, str) else "" if value is None or value != value else json.dumps(value)


def flat(record: dict[str, Any]) -> dict[str, Any]:
    """The cells of a table within a record become columns, named `field.cell`."""
    found: dict[str, Any] = {}
    for name, value in record.items():
        if plain(name) not in (*LABEL, *TEXT) and isinstance(table := shapes.unpacked(value), dict):
            found |= {plain(f"{name}.{cell}"): own for cell, own in table.items()}
        else:
            found[plain(name)] = value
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


def one_row_a_task(records: Records, id_name: str, label: str | None) -> Records:
    """Merge the rows of an export, which has one for each annotation, into one for each task."""
    rows: dict[str, Records] = defaultdict(list)
    for record in records:
        rows[cell_text(record.get(id_name))].append(record)
    if label is None:
        return [own[0] for own in rows.values()]
    return [own[0] | {label: _agreed([one.get(label) for one in own])} for own in rows.values()]


def _agreed(votes: list[Any]) -> Any:
    """The median of numbers; otherwise the whole label that most gave, and none for a tie."""
    votes = [vote for vote in votes if cell_text(vote)]
    values = [shapes.unpacked(vote) for vote in votes]
    numeric = all(isinstance(value, int | float) for value in values)
    if len(votes) > 1 and numeric and all(map(shapes.is_measure, votes)):
        return [{"number": median(values)}]
    keys = [str(sorted(map(cell_text, value))) if isinstance(value, list) else cell_text(value) for value in values]
    winners = multimode(keys)
    return votes[keys.index(winners[0])] if len(winners) == 1 else None
