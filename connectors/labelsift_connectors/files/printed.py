"""Labels that pandas has written into a table's cells as Python or NumPy prints them."""

import ast
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from labelsift_connectors.files.sets import are_paths, is_count
from labelsift_connectors.files.shapes import unpacked

_VALUE = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|-?(?:0|[1-9]\d*+)(?:\.\d*+)?+|True|False"""
_ITEM = re.compile(rf"(?:np\.\w+\()?({_VALUE})\)?(?:[\s,]++|$)")  # NumPy wraps scalars, and puts no commas in arrays
_ITEMS = re.compile(rf"\s*+(?:{_ITEM.pattern})*+")
_NESTED = re.compile(r"""\[[{(\[]|\{["']""")


def labels_in(cells: Sequence[Any], kind: str | None) -> list[Any]:
    """As `unpacked`. Unless the kind says otherwise, `[2020]` or `("Help")` may be a class or an answer as it stands.

    So only a list of several names speaks for itself. Other lists count if every filled cell has one.
    """
    texts = {cell for cell in cells if isinstance(cell, str) and cell.strip()}
    found = {cell: value for cell in texts if kind != "numbers" and (value := _parsed(cell.strip())) is not None}
    if kind == "classes":
        found = {
            cell: value for cell, value in found.items() if are_paths(value) or (_are_names(value) and "[" in cell)
        }
    elif kind != "multi-label":
        all_are = len(found) == len(texts) and all(map(_is_plain, found.values()))
        if not (all_are and any(len(value) != 1 or not _is_flat(value) for value in found.values())):
            found = {cell: value for cell, value in found.items() if _are_names(value)}
    return [unpacked(found.get(cell, cell) if isinstance(cell, str) else cell) for cell in cells]


def _is_flat(value: Any) -> bool:
    return isinstance(value, list) and not any(isinstance(item, list | dict) for item in value)


def _is_plain(value: Any) -> bool:
    """Not so is a range of numbers, which may name a class."""
    return not _is_flat(value) or all(isinstance(item, str) or is_count(item) or item == -1 for item in value)


def _are_names(value: Any) -> bool:
    return isinstance(value, list) and len(value) > 1 and all(isinstance(item, str) for item in value)


class _Unwrapped(ast.NodeTransformer):
    """Within a list or a dict, NumPy prints `array([3], dtype=int32)` for `[3]`. Nothing is called."""

    def visit_Call(self, node: ast.Call) -> Any:
        return self.visit(node.args[0]) if node.args and re.match(r"array$|np\.", ast.unparse(node.func)) else node


def _parsed(text: str) -> Any:
    """A list or a dict, or None. A tuple or a set counts only if it holds names."""
    ends, inside = text[:1] + text[-1:], text[1:-1]
    if text in ("()", "set()"):
        return []
    if ends not in ("[]", "()", "{}"):
        return None
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        if _ITEMS.fullmatch(inside):
            items = [ast.literal_eval(item) for item in _ITEM.findall(inside)]
            return items if ends == "[]" or (items and all(isinstance(item, str) for item in items)) else None
        if _NESTED.match(text):
            return json.loads(json.dumps(ast.literal_eval(_Unwrapped().visit(ast.parse(text, mode="eval")))))
    return None
