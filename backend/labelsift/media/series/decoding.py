"""Read the channels of a series from CSV or JSON. The label config is not at hand, so the text must show its layout."""

import csv
import hashlib
import io
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

import numpy as np

from labelsift.core import Array, UnreadableError
from labelsift_connectors.fields import is_blank, number, plain
from labelsift_connectors.strings import text_in

MAX_BYTES, MAX_COLUMNS, MAX_CELLS = 20 * 2**20, 256, 3_000_000
_TIME = re.compile(r"|t|ts|index|date|datetime|timestamp|time|time_.*|.*_time")
_SEPARATORS = "\t;|, "  # a comma may be a decimal mark, and a space part of a date


@dataclass(frozen=True, eq=False)
class Signals:
    channels: dict[str, Array]
    """By name, without the time. A blank is NaN."""
    digest: bytes
    """Of every column, whatever the format and the order of the columns."""


def decode_series(raw: bytes | str) -> Signals:
    if len(raw) > MAX_BYTES:
        raise UnreadableError(f"the series is larger than {MAX_BYTES >> 20} MB; split it or thin it out")
    text = (text_in(raw) if isinstance(raw, bytes) else raw).strip("\r\n")
    try:
        columns = _json(text) if text.lstrip()[:1] in ("{", "[") else _csv(text)
    except (ValueError, RecursionError, csv.Error) as error:
        raise UnreadableError(f"the series is not whole CSV or JSON ({error})") from None
    _require_size(len(columns), max(map(len, columns.values()), default=0))
    numbers = {name: values for name, cells in columns.items() if (values := _numbers(cells)) is not None}
    times = [name for name in columns if _TIME.fullmatch(name)][:1] or list(filter(None, [_rising(columns, numbers)]))
    if not (channels := {name: numbers[name] for name in sorted(numbers) if name not in times}):
        raise UnreadableError("the series has no column of numbers, other than its times")
    digest = hashlib.sha256()
    for name in sorted(columns):
        cells = numbers[name].tobytes() if name in numbers else json.dumps(columns[name]).encode()
        digest.update(json.dumps([name, len(cells)]).encode() + cells)
    return Signals(channels, digest.digest())


def _json(text: str) -> dict[str, Sequence[Any]]:
    found = json.loads(text)
    if not isinstance(found, dict):
        raise UnreadableError('the series must be an object of columns, such as {"time": […], "speed": […]}')
    return {plain(name): cells for name, cells in found.items() if isinstance(cells, list)}


def _csv(text: str) -> dict[str, Sequence[Any]]:
    lines = re.split(r"[\r\n]+", text[:100_000])[:2]
    separator = next((mark for mark in _SEPARATORS if all(mark in line.strip(" ") for line in lines)), ";")
    width = lines[0].count(separator) + 1 if separator != " " else len(lines[0].split())
    _require_size(width, max(map(text.count, "\r\n")))
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    rows = list(filter(None, reader))
    _require_size(max(map(len, rows), default=0), len(rows))
    columns = list(zip_longest(*rows, fillvalue=""))
    if separator != ",":
        columns = [
            tuple(cell.replace(",", ".") for cell in cells) if "," in "".join(cells) else cells for cells in columns
        ]
    worded = (cells for cells in columns if number(cells[0]) is None and not is_blank(cells[0]))
    if not any(_TIME.fullmatch(plain(cells[0])) or _numbers(cells[1:100]) is not None for cells in worded):
        return {str(n): cells for n, cells in enumerate(columns)}
    names = [plain(cells[0]) for cells in columns]
    return {f"{name}#{n}" if name in names[:n] else name: columns[n][1:] for n, name in enumerate(names)}


def _require_size(columns: int, rows: int) -> None:
    if columns > MAX_COLUMNS or columns * rows > MAX_CELLS:
        raise UnreadableError(f"the series has more than {MAX_COLUMNS} columns or {MAX_CELLS:,} values; split it")


def _numbers(cells: Sequence[Any]) -> Array | None:
    """None unless most of the cells that are filled hold numbers."""
    values = np.array([number(cell) for cell in cells], float)
    known = np.isfinite(values)
    words = sum(not is_blank(cells[n]) for n in np.flatnonzero(~known).tolist())
    return np.where(known, values + 0.0, np.nan) if known.sum() > words else None


def _rising(columns: dict[str, Sequence[Any]], numbers: dict[str, Array]) -> str | None:
    """The first column, if it can only be the time: it rises at every step, and there are other numbers."""
    first = next(iter(columns), "")
    return first if first in numbers and len(numbers) > 1 and (numbers[first][1:] > numbers[first][:-1]).all() else None
