"""Classes as people type them: one name for each, however it is written."""

import json
import logging
import re
import unicodedata
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

from labelsift_connectors.errors import InputError
from labelsift_connectors.files import sets, shapes
from labelsift_connectors.files.rows import cell_text

log = logging.getLogger("labelsift.files")
_SPREADSHEET_ERRORS = frozenset(("#N/A", "#NAME?", "#REF!", "#VALUE!", "#DIV/0!"))  # as where a lookup has failed
_WHOLE = re.compile(r"-?\d+(\.0+|(\.\d+)?E[-+]\d\d)")  # 1.0 and 1E+00, as pandas and spreadsheets write 1


def class_names(values: list[Any], path: Path, *, typed: bool) -> list[str | None]:
    """`typed` is false for an export, whose names come from the label config."""
    values = [sets.members(value) if sets.are_paths(value) else value for value in values]
    values = [next(iter(value), None) if isinstance(value, list) and len(value) <= 1 else value for value in values]
    if odd := [value for value in values if isinstance(value, list | dict)]:
        raise InputError(f"{path} has the label {json.dumps(odd[0], default=str)[:60]}. Give one class for each task.")
    names = [" ".join(cell_text(value).split()) for value in values]
    names = ["" if typed and name in _SPREADSHEET_ERRORS else name for name in names]
    if typed and all(_WHOLE.fullmatch(name) or name.isdecimal() for name in set(names) - {""}):
        names = [cell_text(float(name)) if _WHOLE.fullmatch(name) else name for name in names]
    return [name or None for name in respelt(names)]


def class_sets(values: list[Any]) -> list[Any]:
    """Each cell as a list of class names. A blank cell, or one of an odd shape, stays as it is."""
    found = dict[int, list[str]]()
    for row, cell in enumerate(values := sets.unjoined(values)):
        with suppress(ValueError, TypeError):
            found[row] = sets.members(cell)
    names = iter(respelt([name for own in found.values() for name in own]))
    return [[next(names) for _ in found[row]] if found.get(row) else cell for row, cell in enumerate(values)]


def box_names(values: list[Any]) -> list[Any]:
    """Each cell's boxes with their classes respelt. A cell of an odd shape stays as it is."""
    drawn = {row: cell for row, cell in enumerate(values) if isinstance(cell, list) and all(map(shapes.is_box, cell))}
    given = [box[4] for boxes in drawn.values() for box in boxes]
    names = iter(respelt([tidied(name) if isinstance(name, str) else name for name in given]))
    return [[[*box[:4], next(names)] for box in cell] if row in drawn else cell for row, cell in enumerate(values)]


def tidied(name: str) -> str:
    """With single spaces, and its accents composed."""
    return unicodedata.normalize("NFC", " ".join(name.split()))


def respelt(cells: list[Any]) -> list[Any]:
    """Names that differ only in case, in the form of their letters or by a full stop get their commonest spelling.

    A single letter keeps its case, which may tell two classes apart.
    """
    counts, first, usual = Counter(cell for cell in cells if isinstance(cell, str)), dict[str, str](), dict[str, str]()
    for name in sorted(counts, key=lambda name: (-counts[name], unicodedata.normalize("NFC", name) != _bare(name))):
        usual[name] = first.setdefault(bare.casefold() if len(bare := _bare(name)) > 1 else bare or name, name)
    return [unicodedata.normalize("NFC", usual[cell]) if isinstance(cell, str) else cell for cell in cells]


def warn_of_merged_classes(votes: list[Any], kind: str | None, path: Path) -> None:
    """Nobody types the classes of an export, so two spellings there may well be two choices, such as mW and MW."""
    if kind not in (None, "classes", "multi-label", "boxes"):
        return
    said = [one for vote in votes for one in (vote if isinstance(vote, list) else [vote])]
    names = [tidied(name) for one in said if isinstance(name := one[4] if shapes.is_box(one) else one, str)]
    if merged := next(
        ((name, usual) for name, usual in zip(names, respelt(names), strict=True) if name != usual), None
    ):
        log.warning("In %s, the class %r is read as %r. If they are two classes, rename one.", path, *merged)


def _bare(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip().removesuffix(".")
