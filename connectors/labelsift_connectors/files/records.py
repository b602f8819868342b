"""Find the content, the label and the id in plain records."""

import json
import re
from collections import Counter
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

from labelsift_connectors import fields
from labelsift_connectors.errors import InputError, UnreadableError
from labelsift_connectors.fields import plain
from labelsift_connectors.files import shapes
from labelsift_connectors.files.columns import IMAGE, LABEL, TEXT, Columns, decimal_marks, pick, with_numbers
from labelsift_connectors.files.data import Data
from labelsift_connectors.files.images import read_file
from labelsift_connectors.files.rows import Records, are_tokenised, cell_text, flat, one_row_a_task, untokenised
from labelsift_connectors.label_studio.export import BOOKKEEPING

Fetch = Callable[[int, str], bytes]

_PICTURE = re.compile(r"^data:image/|\.(png|jpe?g|webp|gif|bmp|tiff?|avif)(\?.*)?$", re.IGNORECASE)


def from_records(records: Records, path: Path, columns: Columns, fetch: Fetch | None, *, semicolons: bool) -> Data:
    if not (records := [flat(record) for record in records]):
        return Data(texts=[], name=str(path))
    if tokenised := are_tokenised(records, columns):
        records = [untokenised(record, columns, path) for record in records]
    names = list(dict.fromkeys(name for record in records for name in record))
    lacking = [name for name in (columns.id, columns.output) if name and plain(name) not in names]
    if columns.pool and lacking:
        raise InputError(f"{path} has no column {lacking[0]}, only: {', '.join(names)[:200]}. Correct that option.")
    id_name, exported = pick(names, columns.id, ("id",)), "annotation_id" in names
    output = pick(names, columns.output, fields.OUTPUTS)
    names = [name for name in names if name not in (id_name, *BOOKKEEPING)]
    asks = "question" in names and columns.kind in (None, "answers") and columns.content != "question"
    asks = asks and (columns.kind == "answers" or "context" in names or _has_spans(records, names))
    candidates = [name for name in names if not (asks and name == "question")]
    content, label = _content_and_label(records, candidates, columns, exported=exported)
    if exported and id_name:
        records = one_row_a_task(records, id_name, label)

    def column(name: str | None) -> list[Any]:
        return [record.get(name or "") for record in records]

    @cache
    def marks() -> str:
        return decimal_marks(map(column, names), semicolons=semicolons)

    def numbers(name: str | None) -> list[Any]:
        return with_numbers([shapes.unpacked(cell) for cell in column(name)], f"the column {name} of {path}", marks)

    ids = [cell_text(value).strip() or str(row) for row, value in enumerate(column(id_name))]
    unclaimed = [name for name in names if content is None and name not in (label, output)]
    inputs = [plain(name) for name in columns.inputs] or unclaimed
    may_be_numbers = inputs and not columns.content and set(inputs) <= set(names)
    found: dict[str, Any] = {}
    if may_be_numbers and fields.are_inputs(cells := [numbers(name) for name in inputs]):
        found["records"] = [dict(zip(inputs, row, strict=True)) for row in zip(*cells, strict=True)]
    elif content is None or columns.inputs:
        raise InputError(
            f"{path} has no column {columns.content or ', '.join(columns.inputs) or 'text or image'}, only:"
            f" {', '.join(names)[:200]}. Name it in the header, or add --set content_column=NAME."
        )
    elif _are_pictures(content, values := [cell_text(value) for value in column(content)]):
        found["images"] = [
            partial(_image, path.parent, columns.root, task, value.strip(), fetch)
            for task, value in zip(ids, values, strict=True)
        ]
    else:
        found |= {"texts": values, "questions": [cell_text(value) for value in column("question")] if asks else None}

    given = shapes.by_name([shapes.unpacked(value) for value in column(label)], None)
    kind = columns.kind or ("answers" if asks else "entities" if tokenised else shapes.kind_shown(given))
    measured = "records" in found or label == "rating" or any(map(shapes.is_measure, column(label)))
    if kind is None and label and measured:
        kind = "numbers" if all(isinstance(value, float | None) for value in numbers(label)) else None
    labels: list[Any] | None = given
    if columns.pool:
        labels = None
    elif kind == "numbers":
        labels = numbers(label)
    elif kind == "multi-label":
        labels = _class_sets(given)
    elif kind in (None, "classes"):
        labels = _class_names(given, path)
    outputs = [fields.number(value) for value in numbers(output)] if output and kind in (None, "numbers") else None
    return Data(**found, labels=labels, outputs=outputs, ids=ids, kind=kind, name=str(path))


def _has_spans(records: Records, names: list[str]) -> bool:
    columns = ([shapes.unpacked(record.get(name)) for record in records] for name in names)
    return any(shapes.kind_shown(cells) == "entities" for cells in columns)


def _content_and_label(
    records: Records, names: list[str], columns: Columns, *, exported: bool
) -> tuple[str | None, str | None]:
    """The columns of the content and the label: by their given or usual names, or by being the only one left."""
    preferred = ("context", "text", "image") if "question" in records[0] else ("text", "image")
    content = pick(names, columns.content, (*preferred, *TEXT, *IMAGE))
    label = pick(names, columns.label, LABEL)
    rest = [name for name in names if name not in (content, label)]
    if exported and label is None and not columns.label and len(rest) == (1 if content else 2):
        # An export names the label's column after the control. It has fewer values than the content's.
        label = min(rest, key=lambda name: len({cell_text(record.get(name)) for record in records} - {""}))
        rest.remove(label)
    alone = len(rest) == 1 and len(records[0]) > 1
    if alone:  # only whether it holds numbers matters here, so either mark will do
        cells = with_numbers([record.get(rest[0]) for record in records], f"the column {rest[0]}", lambda: ".")
        alone = not fields.are_inputs([cells])
    return rest[0] if content is None and not columns.content and alone else content, label


def _are_pictures(name: str, values: list[str]) -> bool:
    return name in ("image", "img") or sum(bool(_PICTURE.search(value.strip())) for value in values) > len(values) / 2


def _class_names(values: list[Any], path: Path) -> list[str | None]:
    values = [next(iter(value), None) if isinstance(value, list) and len(value) <= 1 else value for value in values]
    if odd := [value for value in values if isinstance(value, list | dict)]:
        raise InputError(f"{path} has the label {json.dumps(odd[0])[:60]}. Give one class for each task.")
    names = [" ".join(cell_text(value).split()) for value in values]
    usual = _spellings(names)
    return [usual[name] or None for name in names]


def _class_sets(values: list[Any]) -> list[Any]:
    """Each cell as a list of class names. A blank cell, or one of an odd shape, stays as it is."""
    sets = {row: shapes.members(cell) for row, cell in enumerate(values) if isinstance(cell, str | list)}
    usual = _spellings([name for names in sets.values() for name in names])
    return [[usual[name] for name in sets[row]] if sets.get(row) else cell for row, cell in enumerate(values)]


def _spellings(names: list[str]) -> dict[str, str]:
    """Names that differ only in letter case get their commonest spelling, unless they are single letters."""
    usual: dict[str, str] = {}
    return {
        name: usual.setdefault(name.casefold(), name) if len(name) > 1 else name
        for name, _ in Counter(names).most_common()
    }


def _image(folder: Path, root: Path | None, task: str, value: str, fetch: Fetch | None) -> bytes:
    if not value.startswith("data:") and "://" not in value and "\0" not in value:
        file = (folder / value.replace("\\", "/")).resolve()
        if any(file.is_relative_to(allowed) for allowed in (folder.resolve(), root) if allowed):
            return read_file(file)
        if not value.startswith("/data/"):
            raise UnreadableError(
                "its file lies outside the table's folder; set LABELSIFT_LOCAL_FILES_ROOT to one that holds it"
            )
    if fetch is None:
        raise UnreadableError("it is not a file beside the table")
    return fetch(int(task) if task.isascii() and task.isdigit() else 0, value)
