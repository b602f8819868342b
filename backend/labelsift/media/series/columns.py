"""The columns of a series in CSV, as loggers and spreadsheets write it, and the numbers in them."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import zip_longest
from statistics import median_high
from typing import Any

import numpy as np

from labelsift.core import Array, InputError, UnreadableError
from labelsift_connectors.fields import is_blank, number, plain
from labelsift_connectors.files.columns import decimal_marks, is_written_number, with_numbers, without_unit
from labelsift_connectors.files.grids import are_totals
from labelsift_connectors.files.text_tables import unfenced

MAX_COLUMNS, MAX_CELLS = 256, 3_000_000
TOP = 100  # rows, which must show the header and the decimal mark
PREAMBLE = 1000  # rows above the values, at most
TIME = re.compile(r"ts|date|datetime|timestamp|time")
_SEPARATORS = "\t;|, "  # a comma may be a decimal mark, and a space part of a date
_MARKED = re.compile(r" *[-+\u2212]?[.,]?\d[\d.,' ]*([eE][-+]?\d+)? *")
_BY_COMMA = str.maketrans(",.", ".,")  # Python then reads decimal commas, and leaves a number with a point to be judged
_THOUSANDS = re.compile(r"(?<=\d)[\xa0\u202f](?=\d{3})")  # spaces that do not break
_COMMENT = re.compile(r"\s*(#|sep=)")
Columns = Mapping[str, Sequence[Any]]


def csv_columns(text: str) -> tuple[Columns, str]:
    """By their names, or by their places if there is no header; and the separator."""
    text = _THOUSANDS.sub("", unfenced(text)).replace("\uff0e", ".")  # Python reads wide digits, but not their point
    lines = [line for line in re.split(r"[\r\n]+", text[:100_000]) if line.strip()]
    top = TOP + 2 * next((n for n, line in enumerate(lines[:PREAMBLE]) if _MARKED.match(line.lstrip('" '))), 0)
    lines = lines[:top]  # so that most are values, however much a logger says of itself above them
    separator = _separator([line for line in lines if not _COMMENT.match(line)])
    widths = [line.count(separator) + 1 if separator != " " else len(line.split()) for line in lines]
    require_size(max(widths[-2:], default=0), max(map(text.count, "\r\n")))
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    rows = [row for row in reader if any(row)]
    require_size(max(map(len, rows), default=0), len(rows))
    above, header = _heading(rows[:top])
    body = rows[above:]
    if header and body and not "".join(body[0]).strip("- "):  # it says that the columns have no units
        del body[0]
    if body[1:] and any(map(str.strip, body[-1])) and are_totals(body):
        del body[-1]
    columns = list(zip_longest(*body, fillvalue=""))
    if not header:
        return {str(n): cells for n, cells in enumerate(columns)}, separator
    header = header[header[0] == "#" and len(header) > len(columns) :]  # as NumPy writes it
    names = [plain(name.lstrip("# ")) for name, _ in zip_longest(header, columns, fillvalue="")]
    return {f"{names[n]}#{n}" if names[n] in names[:n] else names[n]: own for n, own in enumerate(columns)}, separator


def require_size(columns: int, rows: int) -> None:
    if columns > MAX_COLUMNS or columns * rows > MAX_CELLS:
        raise UnreadableError(f"the series has more than {MAX_COLUMNS} columns or {MAX_CELLS:,} values; split it")


def _separator(lines: list[str]) -> str:
    """One that the first row of values shares with the line above it, or with the next if it is the first.

    A title may start with a figure too, but lacks the marks that most later lines have.
    """
    lines = [line.strip(" ") for line in lines]
    later = lines[len(lines) // 2 :]
    usual = [mark for mark in _SEPARATORS if 2 * sum(mark in line for line in later) > len(later)]
    alike = [n for n, line in enumerate(lines) if all(mark in line for mark in usual if mark != " ")]
    has_title = alike and not any(all(mark in line for line in lines[:2]) for mark in _SEPARATORS)
    first = next((n for n in alike if _MARKED.match(lines[n].lstrip('"'))), alike[0] + 1 if has_title else 0)
    pair = lines[max(first - 1, 0) :][:2]
    shared = [mark for mark in _SEPARATORS if all(mark in line for line in pair)]
    if shared[:1] == ["\t"] and all(line.count(",\t") == line.count("\t") for line in pair):
        return ","
    return next(iter(shared), None) or next((mark for mark in "\t;|" if mark in "".join(pair[1:])), ";")


def _heading(rows: list[list[str]]) -> tuple[int, list[str]]:
    """How many rows lie above the values, such as a title and units, and which of them names the columns."""
    if len(rows) > 1 and rows[0][1:] and rows[0] == ["", *map(str, range(len(rows[0]) - 1))]:  # as pandas numbers them
        return 1, rows[0]
    width = median_high(map(len, rows[len(rows) // 2 :] or [[]]))
    rows = [row + [""] * (width - len(row)) for row in rows]
    numeric = _of_figures(rows[len(rows) // 2 :], width) or _of_figures(rows, width) or list(range(1, width))
    whole = next((at for at, row in enumerate(rows) if all(_is_figure(row[n]) for n in numeric)), len(rows))
    above = next(
        (at + 1 for at, row in enumerate(rows[: whole + 1]) if _has_time(row[: 1 if at == whole else None])), 0
    )

    def headers() -> list[list[str]]:
        wide = [row for row in rows[:above] if any(row[width - 1 :]) or any(row[1:])]
        return [row for row in wide if not _COMMENT.match(row[0])] or [row for row in wide[-1:] if "#" in row[0]]

    for row in rows[above:]:
        words, figures = (sum(is_such(row[n]) for n in numeric) for is_such in (_is_word, _is_figure))
        may_open = not headers() and _is_word(row[0]) and (0 in numeric or not any(row[1:]))
        if not (words > figures or may_open or _COMMENT.match(row[0])):
            break
        above += 1
    return above, max(headers(), key=lambda row: (_has_time(row), sum(map(bool, row))), default=[])


def _of_figures(rows: list[list[str]], width: int) -> list[int]:
    counts = [[sum(is_such(row[n]) for row in rows) for is_such in (_is_figure, _is_word)] for n in range(width)]
    return [n for n, (figures, words) in enumerate(counts) if figures >= max(words, 1)]


def _has_time(names: list[str]) -> bool:
    return any(TIME.fullmatch(plain(name)) for name in names)


def _is_figure(cell: Any) -> bool:
    return number(cell) is not None or _is_marked(cell)


def _is_marked(cell: Any) -> bool:
    """Whether it is a number with marks that Python does not read, or could be one."""
    return isinstance(cell, str) and bool(_MARKED.fullmatch(cell)) and is_written_number(cell)


def _is_word(cell: str) -> bool:
    return not is_blank(cell) and not _is_figure(cell)


def _bare(cells: Sequence[Any]) -> Sequence[Any]:
    """Without a unit that all the cells have. The first few spare a long column of plain numbers that search."""
    with suppress(InputError):
        top = [cell for cell in cells[:TOP] if not is_blank(cell)]
        if top[1:] and without_unit(top, "") != top:
            return without_unit(list(cells), "")
    return cells


def numbers_in(columns: Columns, separator: str) -> dict[str, Array]:
    """Of the columns in which most of the filled cells hold numbers. Any other cell is NaN."""

    def figures(cells: Sequence[Any]) -> list[Any]:
        return [cell if _is_marked(cell) else None if isinstance(cell, str) else number(cell) for cell in cells]

    def marks_for(cells: Sequence[Any]) -> str:
        all_have_commas = all("," in cell for cell in cells if isinstance(cell, str))
        return proven or "," * (separator == ";" or (separator != "," and all_have_commas))

    found, proven = {}, decimal_marks((figures(own[:TOP]) for own in columns.values()), semicolons=False)
    by_comma = proven == "," and separator not in ("", ",")
    for name, written in columns.items():
        cells = _bare(written)
        values = np.array([number(cell.translate(_BY_COMMA) if by_comma else cell) for cell in cells], float)
        others = [cells[n] for n in np.flatnonzero(np.isnan(values)).tolist() if not is_blank(cells[n])]
        filled = len(others) + np.isfinite(values).sum()
        if any(map(_is_marked, others)):
            try:
                values = np.array(with_numbers(own := figures(cells), f"`{name}`", partial(marks_for, own)), float)
            except InputError as error:
                if cells is not written:
                    continue
                if not TIME.fullmatch(name):
                    raise UnreadableError(f"its numbers cannot be read. {error}".removesuffix(".")) from None
        if 2 * np.isfinite(values).sum() > filled:
            found[name] = np.where(np.isnan(values), np.nan, values + 0.0)
    return found
