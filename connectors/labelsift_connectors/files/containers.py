"""What a program hands over, such as a column of pandas, a tensor or a generator, as rows that go by position."""

from collections.abc import Iterable, Mapping, Sized
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from labelsift_connectors.errors import InputError
from labelsift_connectors.files import sets, shapes


def by_position(values: Any) -> Any:
    """A table of pandas becomes a list of dicts, with None for blanks. What already goes by position stays as it is."""
    if hasattr(values, "iloc"):
        filled = values.astype(object).where(values.notna(), None)
        return filled.tolist() if values.ndim == 1 else filled.to_dict("records")
    if hasattr(values, "detach"):
        return (values.float() if "bfloat" in str(values.dtype) else values).detach().cpu().numpy()
    return list(values) if isinstance(values, Iterable) and not isinstance(values, Sized) else values


def is_table(values: Any) -> bool:
    return hasattr(values, "iloc") and values.ndim == 2


def column(values: Any, name: str, owner: str) -> Any:
    """As `by_position`, for the argument of `Data` with that name."""
    if is_table(values) and name != "records" and values.shape[1] == 1:
        values = values.iloc[:, 0]
    if values is None or isinstance(values := by_position(values), Mapping if name != "labels" else str):
        return values
    first = next(iter(values), None) if isinstance(values, Iterable) and name != "images" else None
    if isinstance(values, str | Path | Mapping) or not isinstance(values, Sized):
        raise InputError(f"`{name}` of {owner} is a {type(values).__name__}. Give a list with an item for each task.")
    if isinstance(first, Mapping) and name not in ("records", "labels"):
        raise InputError(f"`{name}` of {owner} is a table. Give one of its columns.")
    if name == "records" and isinstance(first, np.ndarray | list | tuple):
        raise InputError(f"`records` of {owner} have no names for their fields. Give dicts, or a table of pandas.")
    return values


def plain_labels(labels: Any) -> Any:
    """Without the wrapping of Hugging Face or spaCy, pandas' mark for a blank, and bytes."""

    def is_blank(label: Any) -> bool:
        return type(label).__name__ == "NAType"

    if not any(issubclass(sort, dict | bytes) or sort.__name__ == "NAType" for sort in set(map(type, labels))):
        return labels
    found = (None if is_blank(one) else shapes.unpacked(one) if isinstance(one, dict) else one for one in labels)
    return [one.decode("utf-8", "replace") if isinstance(one, bytes) else one for one in found]


def from_ticks(table: Any, owner: str, *, as_sets: bool) -> list[Any]:
    """The labels in a table of pandas with a column for each class. One tick in every row gives single classes."""
    rows = [sets.ticked(row, owner) for row in by_position(table)]
    one_hot = not as_sets and all(row is None or len(row) == 1 for row in rows)
    return [row and row[0] for row in rows] if one_hot else rows


def numbered(names: Any) -> dict[int, str]:
    """From a list, or from a dict that numbers them in either direction, as `id2label` and `label2id` do."""
    if not isinstance(names, Mapping):
        return dict(enumerate(map(str, by_position(names))))
    if all(isinstance(key, str) and isinstance(names[key], Integral) for key in names):
        return {int(names[key]): key for key in sorted(names, key=names.__getitem__)}
    if all(str(key).removeprefix("-").isdecimal() for key in names):
        return {int(key): str(names[key]) for key in sorted(names, key=int) if int(key) >= 0}
    return dict(enumerate(map(str, names)))


def called(labels: Any, names: Mapping[int, str]) -> list[Any]:
    """With names in place of numbers, also within lists. A negative number stays, to mean no label."""
    return [
        called(one, names) if sets.is_row(one) else names.get(int(one), str(one)) if sets.is_count(one) else one
        for one in labels
    ]
