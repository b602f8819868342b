"""Labels in the shapes that files and programs give them, as the strings of `labels`."""

import ast
import json
import re
from collections.abc import Sequence
from itertools import chain, repeat
from numbers import Real
from typing import Any

import numpy as np

from labelsift_connectors import fields, labels
from labelsift_connectors.files import sets

_PACKED = re.compile(r"""\s*(\[[]{"'[]|\[\d+,|\{")""")


def unpacked(value: Any) -> Any:
    """A cell's plain value: JSON or a Python list is parsed, and Label Studio's wrapping is taken off."""
    if isinstance(value, str) and _PACKED.match(value):
        try:
            value = ast.literal_eval(value.strip()) if value.lstrip().startswith("['") else json.loads(value)
        except (ValueError, SyntaxError, RecursionError, MemoryError):
            return value
    only = value[0] if isinstance(value, list) and len(value) == 1 else None
    if isinstance(only, dict) and only.keys() & {"number", "rating"}:
        return only.get("number", only.get("rating"))
    if isinstance(value, dict) and isinstance(value.get("text"), list):  # SQuAD as Hugging Face has it
        starts = starts if isinstance(starts := value.get("answer_start"), list) else [starts]
        answers = zip(value["text"], chain(starts, repeat(None)), strict=False)
        return [{"text": text} if start is None else {"text": text, "start": start} for text, start in answers]
    if isinstance(value, dict) and value.keys() == {"entities"}:  # as spaCy has them
        return value["entities"]
    return value.get("choices", value) if isinstance(value, dict) else value


def kind_shown(values: Sequence[Any]) -> str | None:
    """What the labels' shapes say of the kind, if anything."""
    lists = [value for value in values if isinstance(value, list | tuple | set | frozenset)]
    if any(is_box(item) for value in lists for item in value):
        return "boxes"
    if any(isinstance(item, dict | list | tuple) for value in lists for item in value):
        return "entities"
    if any(len(value) > 1 for value in lists):
        return "multi-label"
    return "numbers" if any(isinstance(value, float | np.floating) and value % 1 > 0 for value in values) else None


def is_list_of_names(value: Any) -> bool:
    """A list of one number may be a row of a column, and so says nothing of the kind."""
    return isinstance(value, list | tuple | set | frozenset) and any(isinstance(item, str) for item in value)


def as_label(value: Any, kind: str, text: str | None) -> str | None:
    """A cell as a label of any kind but `classes`. Raises `ValueError` or `TypeError` if its shape does not suit."""
    empty = not value.strip() if isinstance(value, str) else kind == "numbers" and isinstance(value, list) and not value
    if value is None or empty:
        return None
    if kind == "numbers":
        if (found := fields.number(value)) is None and not fields.is_blank(value) and value == value:
            raise ValueError(value)
        return None if found is None else labels.of_number(found)
    if kind == "multi-label":
        return labels.of_set(sets.members(value))
    items = [value] if isinstance(value, str | dict | int) else list(value)
    if kind == "boxes":
        return labels.of_boxes(map(_box, items))
    spans = [_span(item, text or "", "Answer" if kind == "answers" else None) for item in items]
    return labels.of_spans(spans) if spans or kind == "entities" else None


def is_box(item: Any) -> bool:
    return isinstance(item, list | tuple) and len(item) >= 5 and all(isinstance(edge, Real) for edge in item[:4])


def _box(item: Any) -> labels.Box:
    """Pixels, or a width and a height in place of the far edges, would otherwise be cut down to nothing."""
    if not is_box(item) or not isinstance(item[4], str) or not item[4]:
        raise TypeError(item)
    box = labels.Box(*item[:5])
    if not are_fractions(box[:4]) or box.left > box.right or box.top > box.bottom:
        raise ValueError(item)
    return box


def are_fractions(edges: Sequence[float]) -> bool:
    """Of a picture's sides. A box may reach past the edge, but not by half the picture."""
    return all(-0.5 <= edge <= 1.5 for edge in edges)


def _span(item: Any, text: str, name: str | None) -> labels.Span:
    if isinstance(item, str):  # an answer; an entity would lack its class
        item = {"text": item}
    if not isinstance(item, dict):
        item = dict(zip(("start", "end", "label"), item, strict=False))
    item = {key.removesuffix("_offset"): value for key, value in item.items()}  # as doccano has them
    quoted = item.get("text")
    start = int(item.get("start", item.get("answer_start", text.find(quoted) if quoted else -1)))
    names = item.get("labels") or ()
    name = name or item.get("label") or (names if isinstance(names, str) else next(iter(names), None))
    end = int(item.get("end", start + len(quoted or "")))
    if not name or not (span := labels.placed(start, end, str(name), quoted, text)):
        raise ValueError(item)
    return span


def misquotes(value: Any, text: str) -> bool:
    """Whether a label has a span that quotes words which its text does not hold."""
    quotes = (item.get("text") for item in value if isinstance(item, dict)) if isinstance(value, list) else ()
    return any(isinstance(quote, str) and labels.squeezed(quote) not in labels.squeezed(text) for quote in quotes)


def is_measure(cell: Any) -> bool:
    """A number that cannot be the name of a class: it has decimals, or Label Studio has marked it as one."""
    if isinstance(unpacked(cell), int | float) and not isinstance(cell, int | float):
        return True
    return isinstance(cell, str) and bool(re.fullmatch(r"-?\d+[.,]\d*[1-9]", cell.strip()))
