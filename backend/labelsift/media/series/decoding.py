"""Read the channels of a series from CSV or JSON. The label config is not at hand, so the text must show its layout."""

import csv
import hashlib
import json
import re
from dataclasses import dataclass

from labelsift.core import Array, UnreadableError
from labelsift.media.series.columns import TIME, Columns, csv_columns, numbers_in, require_size
from labelsift_connectors.fields import plain
from labelsift_connectors.strings import text_in

MAX_BYTES = 20 * 2**20
STEADY = 0.9  # of the steps; a clock may be set back
_MAY_BE_TIME = re.compile(r"|t|index|time_.*|.*_time")  # or a measurement, such as a temperature or a response time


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
        columns, separator = (_json(text), "") if text.lstrip()[:1] in ("{", "[") else csv_columns(text)
    except (ValueError, RecursionError, csv.Error) as error:
        raise UnreadableError(f"the series is not whole CSV or JSON ({error})") from None
    require_size(len(columns), max(map(len, columns.values()), default=0))
    times = _times(list(columns), numbers := numbers_in(columns, separator))
    if not (channels := {name: numbers[name] for name in sorted(numbers) if name not in times}):
        raise UnreadableError("the series has no column of numbers, other than its times")
    digest = hashlib.sha256()
    for name in sorted(columns):
        cells = numbers[name].tobytes() if name in numbers else json.dumps(columns[name]).encode()
        digest.update(json.dumps([name, len(cells)]).encode() + cells)
    return Signals(channels, digest.digest())


def _json(text: str) -> Columns:
    found = json.loads(text)
    if not isinstance(found, dict):
        raise UnreadableError('the series must be an object of columns, such as {"time": […], "speed": […]}')
    return {plain(name): cells for name, cells in found.items() if isinstance(cells, list)}


def _times(names: list[str], numbers: dict[str, Array]) -> list[str]:
    """The column that is called so, and a count of the rows before it; or else the first that runs as a time does."""
    named = list(filter(TIME.fullmatch, names))[:1]
    for name in [one for one in (names[:1] if named else names) if one in numbers and len(numbers) > 1]:
        rises, falls = numbers[name][1:] > numbers[name][:-1], numbers[name][1:] < numbers[name][:-1]
        is_steady = rises.any() != falls.any() or rises.sum() >= STEADY * len(rises)
        if (_MAY_BE_TIME.fullmatch(name) and is_steady) or (not named and name == names[0] and rises.all()):
            return [*named, name]
    return named
