"""A table with a column for each class, in which the classes of a task are ticked."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from labelsift_connectors.errors import InputError
from labelsift_connectors.fields import plain
from labelsift_connectors.files import sets
from labelsift_connectors.files.columns import Columns
from labelsift_connectors.files.rows import Records


def folded(records: Records, columns: Columns, path: Path) -> tuple[Records, Columns]:
    """If `columns.label` lists such columns: the table with one in their place, which has lists of their names."""
    names, label = {name for record in records for name in record}, plain(columns.label or "")
    classes = {plain(name): name.strip() for name in (columns.label or "").split(",") if name.strip()}
    if label in names or len(classes) < 2 or not names & classes.keys():
        return records, columns
    if lacking := [classes[name] for name in classes if name not in names]:
        raise InputError(f"{path} has no column {lacking[0]}. Correct label_column, which lists one for each class.")

    def ticked(record: dict[str, Any]) -> list[str] | None:
        return None if columns.pool else sets.ticked({classes[name]: record.get(name) for name in classes}, path)

    rest = [{name: row[name] for name in row if name not in classes} | {label: ticked(row)} for row in records]
    return rest, replace(columns, kind=columns.kind or "multi-label")
