"""Sets of classes, in the ways that programs and people write them."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set
from numbers import Real
from typing import Any

import numpy as np

from labelsift_connectors.errors import InputError
from labelsift_connectors.fields import is_blank, number
from labelsift_connectors.labels import PATH

_JOINS, _BARS = re.compile("[;|,]"), re.compile("[;|]")
_MAY_JOIN = re.compile("[\n\uff0c\uff1b\uff5c\u3001]")  # a line break, and the marks of Chinese and Japanese
_ENCLOSED = re.compile(r"\s*(\[[^][]*]|\{[^{}]*})\s*")
_TICKS = dict.fromkeys(("1", "true", "yes", "y", "x", "✓", "✔"), True)
_TICKS |= dict.fromkeys(("0", "false", "no", "n"), False)


def by_name(values: Sequence[Any], names: Sequence[str] | None) -> list[Any]:
    """Rows of zeros and ones, and lists of positions in `names`, as names. One-hot rows are single classes.

    A row of −1 is no label. If there are any other values, all stay as they are.
    """
    if not any(map(is_row, values)):
        return list(values)
    rows = {n: list(value) if is_row(value) else [value] for n, value in enumerate(values) if not _is_unlabelled(value)}
    items = [item for row in rows.values() for item in row]
    if not items or not all(map(is_count, items)):
        return list(values)
    is_even = {len(row) for row in rows.values()} == {len(names or next(iter(rows.values())))} != {1}
    if is_even and max(items) <= 1 and not any(isinstance(value, Set) for value in values):
        rows = {at: [n for n, item in enumerate(row) if item] for at, row in rows.items()}
        if all(len(row) == 1 for row in rows.values()):
            return [rows[at][0] if at in rows else None for at in range(len(values))]
    called = dict(enumerate(names or ()))
    sets = {at: [called.get(int(item), _member(item)) for item in row] for at, row in rows.items()}
    return list(map(sets.get, range(len(values))))


def is_row(value: Any) -> bool:
    return isinstance(value, list | tuple | Set) or (isinstance(value, np.ndarray) and value.ndim > 0)


def are_paths(value: Any) -> bool:
    """As a taxonomy stores them."""
    paths = value if isinstance(value, list) else []
    return bool(paths) and all(isinstance(path, list) and all(isinstance(step, str) for step in path) for path in paths)


def is_count(item: Any) -> bool:
    return isinstance(item, Real | np.bool_) and not item < 0 and bool(item % 1 == 0)


def _is_unlabelled(value: Any) -> bool:
    if is_row(value):
        return len(value) > 1 and all(not is_row(item) and _is_unlabelled(item) and item != "" for item in value)
    if isinstance(value, str):
        return not value.strip()
    return value is None or (isinstance(value, Real) and (value == -1 or value != value))


def ticked(cells: Mapping[Any, Any], owner: object) -> list[str] | None:
    """From a cell for each class. It is no label if all are blank or −1."""
    said = {str(name): str(cell).strip() for name, cell in cells.items() if not is_blank(cell)}
    if set(said.values()) <= {"-1", "-1.0"}:
        return None
    ticks = {
        name: _TICKS.get(text.casefold() if number(text) is None else f"{number(text):g}")
        for name, text in said.items()
    }
    if odd := [name for name in said if ticks[name] is None]:
        raise InputError(f"The column {odd[0]} of {owner} holds {said[odd[0]][:40]!r}. Tick a class with 1 or x.")
    return [name for name in said if ticks[name]]


def members(value: Any) -> list[str]:
    """The classes in a list, in a dict of ticks, or in a cell that joins them. Raises `ValueError` for other shapes."""
    if isinstance(value, dict):
        if not all(tick in (0, 1) for tick in value.values()):
            raise ValueError(value)
        value = [name for name, tick in value.items() if tick]
    items = _JOINS.split(value) if isinstance(value, str) else list(value)
    if not all(map(is_count, items)) and all(map(_is_chance_or_gap, items)):
        raise ValueError(value)
    return list(filter(None, map(_member, items)))


def _is_chance_or_gap(item: Any) -> bool:
    return item is None or (isinstance(item, Real) and not abs(float(item)) > 1)


def _member(item: Any) -> str:
    if isinstance(item, list | tuple) and all(isinstance(step, str) for step in item):
        return PATH.join(map(_member, item))
    if isinstance(item, dict) or is_row(item):
        raise ValueError(item)
    return " ".join(str(int(item) if isinstance(item, float) and item.is_integer() else item).split())


def unjoined(cells: Sequence[Any]) -> list[Any]:
    """A column's joined cells as lists. Where a mark may also be part of a name, the other cells decide."""
    texts = {cell for cell in cells if isinstance(cell, str) and cell.strip()}
    cut = slice(1, -1) if all(map(_ENCLOSED.fullmatch, texts)) else slice(None)  # as Spark and SQL print a list
    pieces = {cell: _BARS.split(cell.strip()[cut]) for cell in texts}
    listed = [[one for one in cell if isinstance(one, str)] for cell in cells if isinstance(cell, list)]
    set_off = {_member(piece) for own in (*listed, *(own for own in pieces.values() if own[1:])) for piece in own}
    company = _company(piece for own in (*pieces.values(), *listed) for piece in own)

    def split(piece: str) -> list[str]:
        if _member(piece) in set_off and not all(company[one] > 1 for one in _smallest(piece)):
            return [piece] if "," in piece else further(piece)
        return [name for one in piece.split(",") for name in further(one)]

    def further(piece: str) -> list[str]:
        return _MAY_JOIN.split(piece) if any(company[one] > 1 for one in _smallest(piece)) else [piece]

    lists = {cell: [name for piece in own for name in split(piece)] for cell, own in pieces.items()}
    return [lists.get(cell, cell) if isinstance(cell, str) else cell for cell in cells]


def _smallest(cell: str) -> frozenset[str]:
    return frozenset(name for one in _MAY_JOIN.split(cell) for name in members(one))


def _company(cells: Iterable[str]) -> Counter[str]:
    """For each possible name, in how many different combinations it stands."""
    return Counter(name for own in set(map(_smallest, set(cells))) for name in own)


def sign_of_sets(cells: Sequence[Any]) -> str | None:
    """In words, why labels that were read as single classes may be meant as sets."""
    company = _company(texts := dict.fromkeys(cell for cell in cells if isinstance(cell, str)))
    for cell in texts:
        if len(own := _smallest(cell)) > 1 and all(company[one] > 1 for one in own):
            return f"{cell[:60]!r} is taken for one class"
    empty = sum(cell == [] for cell in cells)
    return f"the empty labels ({empty:,}) are left out" if 0 < empty < len(cells) else None
