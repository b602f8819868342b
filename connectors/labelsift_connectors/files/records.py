"""Find the content, the label and the id in plain records."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from labelsift_connectors.errors import InputError, UnreadableError
from labelsift_connectors.files.data import Data
from labelsift_connectors.files.images import read_file
from labelsift_connectors.label_studio.export import BOOKKEEPING

Fetch = Callable[[int, str], bytes]
_TEXT = ("text", "sentence", "content", "body", "message", "review", "utterance", "comment", "$undefined$")
_IMAGE = ("image", "img", "image_url", "image_path", "path", "file", "filename", "file_name")
_LABEL = ("label", "labels", "class", "category", "choice", "intent", "sentiment", "target")
_PICTURE = re.compile(r"^data:image/|\.(png|jpe?g|webp|gif|bmp|tiff?|avif)(\?.*)?$", re.IGNORECASE)


def plain(name: str) -> str:
    return "_".join(name.casefold().split())


@dataclass(frozen=True)
class Columns:
    """Names that the user gave; the others are found by their usual names."""

    content: str | None = None
    label: str | None = None
    id: str | None = None

    def known(self) -> set[str]:
        return {*_TEXT, *_IMAGE, *_LABEL, "id", *(plain(name) for name in vars(self).values() if name)}


def from_records(records: list[dict[str, Any]], path: Path, columns: Columns, fetch: Fetch | None) -> Data:
    records = [{plain(name): value for name, value in record.items()} for record in records]
    names = list(dict.fromkeys(name for record in records for name in record))
    if not records:
        return Data(texts=[], name=str(path))
    id_name, exported = _pick(names, columns.id, ("id",)), "annotation_id" in names
    content, label_name = _content_and_label(
        records, [name for name in names if name not in (id_name, *BOOKKEEPING)], columns, exported=exported
    )
    if content is None:
        raise InputError(
            f"{path} has no column {columns.content or 'text or image'}, only: {', '.join(names)[:200]}. "
            "Name it in the header, or add --set content_column=NAME."
        )

    labels = _same_spelling([_label(record.get(label_name or ""), path) for record in records])
    ids = [_cell(record.get(id_name or "")).strip() or str(row) for row, record in enumerate(records)]
    values = [_cell(record.get(content)) for record in records]
    if exported and id_name:
        ids, values, labels = _one_row_a_task(ids, values, labels)
    if content in ("image", "img") or sum(bool(_PICTURE.search(value.strip())) for value in values) > len(values) / 2:
        images = [
            partial(_image, path.parent, task, value.strip(), fetch) for task, value in zip(ids, values, strict=True)
        ]
        return Data(images=images, labels=labels, ids=ids, name=str(path))
    return Data(texts=values, labels=labels, ids=ids, name=str(path))


def _content_and_label(
    records: list[dict[str, Any]], names: list[str], columns: Columns, *, exported: bool
) -> tuple[str | None, str | None]:
    """By their given or usual names, or by being the only column left."""
    content, label = (
        _pick(names, columns.content, ("text", "image", *_TEXT, *_IMAGE)),
        _pick(names, columns.label, _LABEL),
    )
    rest = [name for name in names if name not in (content, label)]
    if exported and label is None and not columns.label and len(rest) == (1 if content else 2):
        # An export names the label's column after the control. It has fewer values than the content's.
        label = min(rest, key=lambda name: len({_cell(record.get(name)) for record in records} - {""}))
        rest.remove(label)
    if content is None and not columns.content and len(rest) == 1 and len(records[0]) > 1:
        content = rest[0]
    return content, label


def _pick(names: list[str], given: str | None, usual: tuple[str, ...]) -> str | None:
    return next((name for name in ([plain(given)] if given else usual) if name in names), None)


def _cell(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return value if isinstance(value, str) else "" if value is None or value != value else json.dumps(value)


def _label(value: Any, path: Path) -> str | None:
    if isinstance(value, list) and len(value) <= 1:
        value = value[0] if value else None
    if isinstance(value, list | dict):
        raise InputError(f"{path} has the label {json.dumps(value)[:60]}. Give one class for each task.")
    return " ".join(_cell(value).split()) or None


def _same_spelling(labels: list[str | None]) -> list[str | None]:
    """Labels that differ only in letter case get their commonest spelling, unless they are single letters."""
    usual: dict[str, str] = {}
    for label, _ in Counter(filter(None, labels)).most_common():
        usual.setdefault(label.casefold(), label)
    return [usual[label.casefold()] if label and len(label) > 1 else label for label in labels]


def _one_row_a_task(
    ids: list[str], values: list[str], labels: list[str | None]
) -> tuple[list[str], list[str], list[str | None]]:
    """An export has a row for each annotation. The majority wins, and a tie is no label."""
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    for task, label in zip(ids, labels, strict=True):
        votes[task].update([label] if label else [])
    tops = [count.most_common(2) for count in votes.values()]
    agreed = [top[0][0] if top and (len(top) == 1 or top[0][1] > top[1][1]) else None for top in tops]
    return list(votes), list(dict(zip(ids, values, strict=True)).values()), agreed


def _image(folder: Path, task: str, value: str, fetch: Fetch | None) -> bytes:
    if not value.startswith("data:") and "://" not in value and "\0" not in value:
        file = (folder / value.replace("\\", "/")).resolve()
        if file.is_relative_to(folder.resolve()):
            return read_file(file)
        if not value.startswith("/data/"):
            raise UnreadableError("its file lies outside the table's folder")
    if fetch is None:
        raise UnreadableError("it is not a file beside the table")
    return fetch(int(task) if task.isascii() and task.isdigit() else 0, value)
