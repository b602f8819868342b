"""Parquet files, as pandas and Hugging Face's `datasets` write them."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from labelsift_connectors.errors import InputError
from labelsift_connectors.fields import plain
from labelsift_connectors.files.columns import LABEL, TEXT
from labelsift_connectors.files.rows import Table


def read_parquet(path: Path) -> Table:
    from pyarrow import ArrowException, parquet

    try:
        with parquet.ParquetFile(path) as file:  # given a Python file, its threads can abort the process at exit
            table = file.read()
    except ArrowException as error:
        raise InputError(f"{path} is not a whole Parquet file ({error}). Save or download it again.") from None
    about = json.loads((table.schema.metadata or {}).get(b"huggingface", "{}"))
    features = about.get("info", {}).get("features") or {}
    stored = dict(zip(table.column_names, table.columns, strict=True))
    names = [name for name in stored if not name.startswith("__index_level_")]  # pandas' row numbers
    try:
        columns = [[_decoded(cell, features.get(name)) for cell in _cells(stored[name], name)] for name in names]
    except OverflowError:
        raise InputError(f"{path} has a date outside the years 1 to 9999. Mend it, or leave its column out.") from None
    return Table([dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)])


def _cells(column: Any, name: str) -> Any:
    """Some writers store texts as bytes."""
    if plain(name) in (*TEXT, *LABEL, "id") and str(column.type).endswith("binary"):
        with suppress(ValueError):
            column = column.cast("large_string")
    return column.to_pylist()


def _decoded(cell: Any, feature: Any) -> Any:
    """Hugging Face stores a class as its position, with −1 for none, and an image as its `bytes` and `path`."""
    if isinstance(cell, dict) and cell.keys() == {"bytes", "path"}:
        return cell["bytes"] or cell["path"]
    if isinstance(cell, list) and feature:
        inner = feature[0] if isinstance(feature, list) else feature.get("feature")
        return [_decoded(item, inner) for item in cell]
    if isinstance(cell, int) and isinstance(feature, dict) and (classes := feature.get("names")):
        return classes[cell] if 0 <= cell < len(classes) else None
    return cell
