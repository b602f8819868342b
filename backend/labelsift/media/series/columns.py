"""The columns of a series in CSV, as loggers and spreadsheets write it, and the numbers in them."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import takewhile, zip_longest
from typing import Any

import numpy as np

from labelsift.core import Array, InputError, UnreadableError
from labelsift_connectors.fields import is_blank, number, plain
from labelsift_connectors.files.columns import decimal_marks, with_numbers

MAX_COLUMNS, MAX_CELLS = 256, 3_000_000
TOP, JUDGED = 100, 2000  # rows: among which the title and the header are sought, and that show the decimal mark
TIME = re.compile(r"ts|date|datetime|timestamp|time")
_SEPARATORS = "\t;|, "  # a comma may be a decimal mark, and a space part of a date
_FIGURE = re.compile(r"[-+\u2212(]?[$€£¥]? ?[.,]?\d")  # how a number starts, however it is written
_COMMENT = re.compile(r"\s*(#|sep=)")
Columns = Mapping[str, Sequence[Any]]


def csv_columns(text: str) -> tuple[Columns, str]:
    """By their names, or by their places if there is no header; and the separator."""
    lines = [line for line in re.split(r"[\r\n]+", text[:100_000])[:TOP] if line.strip()]
    separator = _separator([line for line in lines if not _COMMENT.match(line)])
    widths = [line.count(separator) + 1 if separator != " " else len(line.split()) for line in lines]
    require_size(max(widths[-2:], default=0), max(map(text.count, "\r\n")))
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    rows = [row for row in reader if any(row)]
    require_size(max(map(len, rows), default=0), len(rows))
    above, header = _heading(rows[:TOP])
    columns = list(zip_longest(*rows[above:], fillvalue=""))
    if not header:
        return {str(n): cells for n, cells in enumerate(columns)}, separator
    names = [plain(name.lstrip("# ")) for name, _ in zip_longest(header, columns, fillvalue="")]
    return {f"{names[n]}#{n}" if names[n] in names[:n] else names[n]: own for n, own in enumerate(columns)}, separator


def require_size(columns: int, rows: int) -> None:
    if columns > MAX_COLUMNS or columns * rows > MAX_CELLS:
        raise UnreadableError(f"the series has more than {MAX_COLUMNS} columns or {MAX_CELLS:,} values; split it")


def _separator(lines: list[str]) -> str:
    """One that the first row of figures shares with the line above it, or with the next if it is the first."""
    first = next((n for n, line in enumerate(lines) if _FIGURE.match(line.lstrip('" '))), 0)
    pair = lines[max(first - 1, 0) :][:2]
    shared = (mark for mark in _SEPARATORS if all(mark in line.strip(" ") for line in pair))
    return next(shared, None) or next((mark for mark in "\t;|" if mark in "".join(pair[1:])), ";")


def _heading(rows: list[list[str]]) -> tuple[int, list[str]]:
    """How many rows lie above the values, such as a title and units, and which of them names the columns."""
    lower = list(zip_longest(*rows[len(rows) // 2 :], fillvalue=""))
    of_figures = [n for n, cells in enumerate(lower) if any(_FIGURE.match(cell) for cell in cells)]

    def holds_no_values(row: list[str]) -> bool:
        filled = {n: row[n] for n in of_figures if n < len(row) and not is_blank(row[n])}
        words = [n for n, cell in filled.items() if not _FIGURE.match(cell)]
        return 0 in words or 2 * len(words) > len(filled) or not filled

    def merit(row: list[str]) -> tuple[bool, int]:
        return any(TIME.fullmatch(plain(cell)) for cell in row), sum(map(bool, row))

    above = list(takewhile(holds_no_values, rows))
    wide = [row for row in above if any(row[max(of_figures, default=0) :]) and not row[0].startswith("sep=")]
    wide = [row for row in wide if not _COMMENT.match(row[0])] or wide[-1:]
    return len(above), max(wide, key=merit, default=[])


def numbers_in(columns: Columns, separator: str) -> dict[str, Array]:
    """Of the columns in which most of the filled cells hold numbers. Any other cell is NaN."""

    def figures(cells: Sequence[Any]) -> list[Any]:
        return [cell if not isinstance(cell, str) or _FIGURE.match(cell.strip()) else "" for cell in cells]

    @cache
    def marks() -> str:
        return decimal_marks((figures(own[:JUDGED]) for own in columns.values()), semicolons=False) or "," * (
            separator == ";"
        )

    found, has_commas = {}, any("," in str(cell) for cells in columns.values() for cell in cells[:TOP])
    for name, cells in columns.items():
        values = np.array([number(cell) for cell in cells], float)
        others = [cells[n] for n in np.flatnonzero(np.isnan(values)).tolist() if not is_blank(cells[n])]
        filled = len(others) + np.isfinite(values).sum()
        if any(figures(others)) or (has_commas and marks() == ","):
            try:
                values = np.array(list(map(number, with_numbers(figures(cells), f"`{name}`", marks))), float)
            except InputError as error:
                raise UnreadableError(f"its numbers cannot be read. {error}".removesuffix(".")) from None
        if 2 * np.isfinite(values).sum() > filled:
            found[name] = np.where(np.isnan(values), np.nan, values + 0.0)
    return found
