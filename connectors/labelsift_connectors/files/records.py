"""Find the content, the label and the id in plain records."""

import json
import logging
from collections.abc import Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

from labelsift_connectors import fields
from labelsift_connectors.errors import InputError
from labelsift_connectors.fields import plain
from labelsift_connectors.files import shapes
from labelsift_connectors.files.addresses import Fetch, file_at, files_named
from labelsift_connectors.files.columns import IMAGE, LABEL, TEXT, Columns, decimal_marks, pick, with_numbers
from labelsift_connectors.files.data import Data, Origin
from labelsift_connectors.files.exports import as_export
from labelsift_connectors.files.rows import Records, Table, are_tokenised, cell_text, flat, untokenised
from labelsift_connectors.files.spellings import class_names, class_sets, respelt
from labelsift_connectors.label_studio.flat_export import BOOKKEEPING
from labelsift_connectors.labels import Vote

log = logging.getLogger("labelsift.files")


def from_table(table: Table, path: Path, columns: Columns, fetch: Fetch | None) -> Data:
    export = as_export(table.records, path, columns)
    if not (records := [flat(record) for record in (export.records if export else table.records)]):
        return Data(texts=[], name=str(path))
    if tokenised := not (export and export.control) and are_tokenised(records, columns):
        records = [untokenised(record, columns, path) for record in records]
    names = everything = list(dict.fromkeys(name for record in records for name in record))
    lacking = [name for name in (columns.id, columns.output) if name and plain(name) not in names]
    if columns.pool and lacking:
        raise InputError(f"{path} has no column {lacking[0]}, only: {', '.join(names)[:200]}. Correct that option.")
    id_name, output = pick(names, columns.id, ("id",)), pick(names, columns.output, fields.OUTPUTS)
    names = [name for name in names if name not in (id_name, *BOOKKEEPING)]

    def column(name: str | None) -> list[Any]:
        return [record.get(name or "") for record in records]

    @cache
    def marks() -> str:
        return decimal_marks(map(column, names), semicolons=table.semicolons)

    def numbers(cells: list[Any], name: str | None) -> list[Any]:
        return with_numbers([shapes.unpacked(cell) for cell in cells], f"the column {name} of {path}", marks)

    control, votes = (export.control, export.votes) if export else (None, [])
    label = None if control else pick(names, columns.label, () if export and not tokenised else LABEL)
    cells = [json.loads(vote["label"]) for own in votes for vote in own] if control else column(label)
    given = shapes.by_name([shapes.unpacked(cell) for cell in cells], None)
    shown = shapes.kind_shown(given)
    asks = "question" in names and columns.kind in (None, "answers") and columns.content != "question"
    asks = asks and (columns.kind == "answers" or "context" in names or shown == "entities")
    kind = columns.kind or ("answers" if asks else "entities" if tokenised else shown)
    measured = label == "rating" or any(map(shapes.is_measure, cells))
    free = [name for name in names if name != label and not (asks and name == "question")]
    content = _content(records, free, columns, exported=bool(export))
    inputs = [plain(name) for name in columns.inputs] or [name for name in free if content is None and name != output]

    ids = [cell_text(value).strip() or str(row) for row, value in enumerate(column(id_name))]
    never_numbers = export and not columns.inputs and kind != "numbers" and (kind or (control and not measured))
    may_be_numbers = inputs and not columns.content and set(inputs) <= set(names) and not never_numbers
    found: dict[str, Any]
    if may_be_numbers and fields.are_inputs(values := [respelt(numbers(column(name), name)) for name in inputs]):
        found = {"records": [dict(zip(inputs, row, strict=True)) for row in zip(*values, strict=True)]}
    else:
        if export and content is None and not columns.content:  # the field with the most text
            content = max(free, key=lambda name: sum(map(len, set(map(cell_text, column(name))))), default=None)
        if content is None or columns.inputs:
            prose = " If it is a table of numbers, leave out any prose with --set fields=A,B." if may_be_numbers else ""
            raise InputError(
                f"{path} has no column {columns.content or ', '.join(columns.inputs) or 'text or image'}, only:"
                f" {', '.join(names)[:200]}. Name it in the header, or add --set content_column=NAME.{prose}"
            )
        found, inputs = _contents(content, column(content), ids, path, columns.root, fetch), [content]
        found["questions"] = [cell_text(value) for value in column("question")] if asks and "texts" in found else None

    if kind is None and (label or control) and (measured or "records" in found):
        kind = "numbers" if all(isinstance(value, float | None) for value in numbers(cells, label)) else None
    labels: list[Any] | None = given
    if columns.pool:
        labels = None
    elif kind == "numbers":
        labels = numbers([one[0] if isinstance(one, list) and one else one for one in given], label or control)
    elif kind == "multi-label":
        labels = class_sets(given)
    elif kind in (None, "classes"):
        labels = class_names(given, path, typed=not control)
    if labels is not None and control:
        labels, found["disputed"] = _by_task(votes, iter(labels))
    if labels and "texts" in found:
        _warn_of_misquotes(ids, found["texts"], labels, path)
    if output and kind in (None, "numbers"):
        found["outputs"] = [fields.number(value) for value in numbers(column(output), output)]
    taken: dict[str, Sequence[str | None]] = {
        "sheet": [table.sheet],
        "input": inputs,
        "question": ["question" if asks else None],
        "output": [output if "outputs" in found else None],
        "label": [None if columns.pool else control or label],
        "id": [id_name],
    }
    origin = Origin(everything, {role: list(filter(None, own)) for role, own in taken.items() if any(own)})
    return Data(**found, labels=labels, ids=ids, kind=kind, name=str(path), origin=origin)


def _content(records: Records, names: list[str], columns: Columns, *, exported: bool) -> str | None:
    """The column of the text or the image: by its given or usual name, or by being the only one left."""
    preferred = ("context", "text", "image") if "question" in records[0] else ("text", "image")
    if exported and not columns.content:  # there, a sparse `comment` may be what annotators typed
        names = [name for name in names if 2 * sum(bool(record.get(name)) for record in records) > len(records)]
    content = pick(names, columns.content, (*preferred, *TEXT, *IMAGE))
    if content or columns.content or exported or len(names) != 1 or len(records[0]) < 2:
        return content
    # Only whether it holds numbers matters here, so either mark will do.
    cells = with_numbers([record.get(names[0]) for record in records], f"the column {names[0]}", lambda: ".")
    return None if fields.are_inputs([cells]) else names[0]


def _contents(
    name: str, cells: list[Any], ids: list[str], path: Path, root: Path | None, fetch: Fetch | None
) -> dict[str, Any]:
    """The `images` or `texts` of a `Data`. Files are read when they are needed."""
    files = "images" if name in ("image", "img") else files_named(cells)
    if files == "others":
        raise InputError(
            f"The column {name} of {path} holds addresses such as {cell_text(cells[0])[:80]}, and we fetch only"
            " images and .txt files. Put the texts themselves in it, or call it `image` if these are images."
        )
    if files:
        tasks = zip(cells, ids, strict=True)
        return {files: [partial(file_at, cell, task, path.parent, root, fetch) for cell, task in tasks]}
    if not any(texts := [cell_text(cell) for cell in cells]):
        raise InputError(f"The column {name} of {path} is empty. Fill it, or add --set content_column=NAME.")
    return {"texts": texts}


def _warn_of_misquotes(ids: list[str], texts: list[Any], labels: list[Any], path: Path) -> None:
    tasks = zip(ids, texts, labels, strict=True)
    if odd := [task for task, text, label in tasks if isinstance(text, str) and shapes.misquotes(label, text)]:
        log.warning(
            "Spans in %s quote words that their text lacks, first in task %s (%d in all). Their offsets are used.",
            path,
            odd[0],
            len(odd),
        )


def _by_task(votes: list[list[Vote]], cells: Iterator[Any]) -> tuple[list[Any], dict[int, list[Vote]]]:
    """From a cell for each vote: the labels of tasks whose votes are all the same, and the votes of the others."""
    labels, disputed = [], {}
    for position, own in enumerate(votes):
        said = [next(cells) for _ in own]
        if any(cell != said[0] for cell in said):
            disputed[position] = [vote | {"label": json.dumps(cell)} for vote, cell in zip(own, said, strict=True)]
        labels.append(said[0] if said and position not in disputed else None)
    return labels, disputed
