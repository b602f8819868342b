"""Sets of classes, in the ways that programs and people write them."""

import ast
import re
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from numbers import Real
from typing import Any

import numpy as np

from labelsift_connectors.labels import PATH

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ITEM = re.compile(rf"(?:np\.\w+\()?({_QUOTED}|-?\d+\.?\d*|True|False)\)?")  # NumPy may wrap each
_BARS, _COMMAS = re.compile("[;|\n\uff1b\uff5c]"), re.compile("[,\uff0c\u3001]")


def printed_list(cell: str) -> list[Any] | None:
    """The names or numbers of a flat list, as Python or NumPy prints it; or the names of such a tuple or set."""
    ends, inside = (text := cell.strip())[:1] + text[-1:], text[1:-1]
    if text in ("()", "set()"):
        return []
    if ends in ("[]", "()", "{}") and not _ITEM.sub("", inside).replace(",", "").strip():
        with suppress(ValueError, SyntaxError):
            items = [ast.literal_eval(item) for item in _ITEM.findall(inside)]
            return items if ends == "[]" or (items and all(isinstance(item, str) for item in items)) else None
    return None


def by_name(values: Sequence[Any], names: Sequence[str] | None) -> list[Any]:
    """Rows of zeros and ones, and lists of positions in `names`, as names. One-hot rows are single classes.

    A row of −1 is no label. If there are any other values, all stay as they are.
    """
    rows = {n: list(value) for n, value in enumerate(values) if not _is_unlabelled(value) and _is_row(value)}
    items = [item for row in rows.values() for item in row]
    if not items or not all(map(_is_count, items)) or len(rows) < sum(not _is_unlabelled(one) for one in values):
        return list(values)
    if {len(row) for row in rows.values()} == {len(names or next(iter(rows.values())))} != {1} and max(items) <= 1:
        rows = {at: [n for n, item in enumerate(row) if item] for at, row in rows.items()}
        if all(len(row) == 1 for row in rows.values()):
            return [rows[at][0] if at in rows else None for at in range(len(values))]
    called = dict(enumerate(names or ()))
    sets = {at: [called.get(int(item), str(int(item))) for item in row] for at, row in rows.items()}
    return list(map(sets.get, range(len(values))))


def _is_row(value: Any) -> bool:
    return isinstance(value, list | tuple | set) or (isinstance(value, np.ndarray) and value.ndim > 0)


def _is_count(item: Any) -> bool:
    return isinstance(item, Real | np.bool_) and float(item) >= 0 and float(item).is_integer()


def _is_unlabelled(value: Any) -> bool:
    if _is_row(value):
        return len(value) > 1 and all(not _is_row(item) and _is_unlabelled(item) and item != "" for item in value)
    if isinstance(value, str):
        return not value.strip()
    return value is None or (isinstance(value, Real) and (value == -1 or value != value))


def members(value: Any, whole: Collection[str] = ()) -> list[str]:
    """The classes in a list, in a dict of ticks, or in a cell that joins them. Raises `ValueError` for other shapes.

    Commas join only where nothing else does, and not within a cell that is one of the names in `whole`.
    """
    if isinstance(value, str):
        value = [value] if _tidy(value) in whole else _pieces(value)
    elif isinstance(value, dict):
        if not all(tick in (0, 1) for tick in value.values()):
            raise ValueError(value)
        value = [name for name, tick in value.items() if tick]
    return list(filter(None, map(_member, value)))


def _pieces(cell: str) -> list[str]:
    text = cell.strip()
    if text[:1] + text[-1:] in ("[]", "{}") and not re.search(r"[][{}]", text[1:-1]):  # as Spark and SQL print a list
        text = text[1:-1]
    return (_BARS if _BARS.search(text) else _COMMAS).split(text)


def _member(item: Any) -> str:
    if isinstance(item, str):
        return _tidy(item)
    if isinstance(item, list | tuple) and all(isinstance(step, str) for step in item):
        return PATH.join(map(_tidy, item))
    if not _is_count(item):
        raise ValueError(item)
    return str(int(item))


def _tidy(name: str) -> str:
    return " ".join(name.split())


def names_with_commas(cells: Sequence[Any]) -> set[str]:
    """Those that a column shows to be one name each, by listing them or by joining them in another way."""
    listed = (cell for cell in cells if isinstance(cell, list) or (isinstance(cell, str) and _BARS.search(cell)))
    pieces = (piece for cell in listed for piece in (_pieces(cell) if isinstance(cell, str) else cell))
    return {_tidy(piece) for piece in pieces if isinstance(piece, str) and _COMMAS.search(piece)}


def sign_of_sets(cells: Sequence[Any]) -> str | None:
    """In words, why labels that were read as single classes may be meant as sets."""
    pieces = {cell: set(members(cell)) for cell in cells if isinstance(cell, str)}
    counts = Counter(piece for own in pieces.values() for piece in own)
    if joined := [cell for cell, own in pieces.items() if len(own) > 1 and all(counts[one] > 1 for one in own)]:
        return f"{joined[0][:60]!r} is taken for one class"
    empty = sum(cell == [] for cell in cells)
    return f"the empty labels ({empty:,}) are left out" if 0 < empty < len(cells) else None
