"""The values of one input, from the records of a table. Files are read when they are needed."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from labelsift_connectors.errors import InputError
from labelsift_connectors.fields import is_blank, plain
from labelsift_connectors.files.addresses import ALWAYS_FILES, Fetch, are_addresses, file_at, files_named, names_a_table
from labelsift_connectors.files.parts import Part
from labelsift_connectors.files.rows import Records, cell_text
from labelsift_connectors.label_studio.inputs import Input
from labelsift_connectors.label_studio.structures import opened


def part_for(
    one: Input, records: Records, ids: list[str], path: Path, root: Path | None, fetch: Fetch | None, *, alone: bool
) -> Part:
    """`alone`: it is the tasks' only input."""
    name, cells = plain(one.field), [cell_for(one, record) for record in records]

    def file(cell: Any, task: str) -> Any:
        if is_blank(cell) and not alone and one.medium in (*ALWAYS_FILES, "series"):
            return None
        return file_at(cell, task, path.parent, root, fetch)

    tasks = zip(cells, ids, strict=True)
    if one.medium == "images":
        lists = [[file(each, task) for each in cell] if isinstance(cell, list) else None for cell, task in tasks]
        return Part(name, one.medium, lists)
    stored, named = are_addresses(cells, web=one.by_url or one.medium != "text"), files_named(cells)
    if one.medium == "text" and stored and not named and not one.by_url:
        raise InputError(
            f"The column {name} of {path} holds addresses such as {cell_text(cells[0])[:80]}, whose suffixes do not"
            f" show what they are. Say so, as in --set content_column={name}:image, or put the texts themselves in it."
        )
    stored = stored or (one.medium in ("series", "dialogue") and any(map(names_a_table, cells)))
    if one.medium in ALWAYS_FILES or stored or (named and named in ("text", one.medium)):
        return Part(name, one.medium, [file(cell, task) for cell, task in tasks])
    if not any(texts := [cell_text(cell) for cell in cells]) and alone:
        raise InputError(f"The column {name} of {path} is empty. Fill it, or add --set content_column=NAME.")
    return Part(name, one.medium, [text.encode() for text in texts] if one.medium == "dialogue" else texts)


def cell_for(one: Input, record: Mapping[str, Any]) -> Any:
    """What a project would read from a task with this record for its data. The record's names are `plain`."""
    names = {name for field in one.fields for name in (field, re.split(r"[.\[]", field)[0])}
    data = {name: record[plain(name)] for name in names if plain(name) in record}
    if one.many or one.keys or one.form or one.cells or one.medium == "images":
        data = {name: opened(cell) for name, cell in data.items()}
    if one.field in data and one.medium != "record" and not (one.encoding or one.cells or one.keys or one.form):
        return data[one.field]
    return opened(one.value(data)) if one.medium == "images" else one.value(data)
