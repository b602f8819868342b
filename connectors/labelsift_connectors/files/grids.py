"""Rows of cells, from a CSV file or a sheet: find the header, and leave out the rows that are not tasks."""

import logging
import math
import re
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

from labelsift_connectors.errors import InputError
from labelsift_connectors.fields import is_blank, number, plain
from labelsift_connectors.files.columns import Columns
from labelsift_connectors.files.rows import Records, cell_text
from labelsift_connectors.label_studio.flat_export import is_flat_export

log = logging.getLogger("labelsift.files")
Grid = list[list[Any]]
TITLE_ROWS = 20
_RULE = re.compile(r":?--+:?|:-:?|-:")  # under the header of a Markdown table
_FIGURE = re.compile(r"[-+(\u2212$€£]?[.,]?\d[\d.,'\s]*([eE][-+]?\d+)?[-)%]?")


class Header(NamedTuple):
    """A row that may be the header. The greater is the likelier."""

    known: int
    """How many kinds of column it names, such as content and label."""
    opens_table: bool
    height: int
    """Its position, negated, since an earlier row is likelier."""
    width: int
    is_doubtful: bool = False
    """It names only content, below a row of its own width. So it may be a task that has that word in a cell."""

    @property
    def row(self) -> int:
        return -self.height


def find_header(rows: Grid, columns: Columns) -> Header:
    """The first row that names the most kinds of column that we know.

    If none names one, it is the first row of several names, or the row below if that only groups its names.
    """
    roles, filled = columns.roles(), [[plain(text) for text in _texts(row) if text] for row in rows[:TITLE_ROWS]]
    wordy = [len(row) > 1 and not any(cell.lstrip("+-.,")[:1].isdigit() for cell in row) for row in filled]
    first = next((n for n, row in enumerate(filled) if len(row) > 1), len(filled))
    if wordy[first : first + 2] == [True, True] and len(filled[first + 1]) > len(filled[first]):
        first += 1
    known = [len({roles[cell] for cell in row if cell in roles}) for row in filled]
    only_content = (n for n, row in enumerate(filled) if {roles[cell] for cell in row if cell in roles} == {"content"})
    doubtful = {n for n in only_content if n > first and len(filled[n - 1]) == len(filled[n]) > 1 and wordy[first]}
    found = (
        Header(known[n], n == first and wordy[n] and not known[n], -n, len(row), n in doubtful)
        for n, row in enumerate(filled)
    )
    return max((header for header in found if header.width), default=Header(0, False, 0, 0))


def records_under(rows: Grid, found: Header, path: Path) -> Records:
    if not (rows := [row for row in rows[found.row :] if any(_texts(row))]):
        return []
    header = _texts(rows[0])
    if found.is_doubtful:
        said = "In %s, the row %r is taken for the header. If an earlier one is, add --set content_column=NAME."
        log.warning(said, path, ",".join(header)[:100])
    if rows[1:] and all(map(_RULE.fullmatch, filter(None, _texts(rows[1])))):
        del rows[1]
    names = header if is_flat_export(header) else list(map(plain, header))  # there, `Label` may stand beside `label`
    if twice := [name for name, count in Counter(names).items() if name and count > 1]:
        raise InputError(f"{path} has two columns called {twice[0]!r}. Rename one.")
    body = [row for row in rows[1:] if _texts(row) != header]  # joined files repeat the header
    for at, what, is_such in ((-1, "totals", are_totals), (0, "units", _are_units)):
        if len(body) > 1 and is_such(body):
            log.warning("In %s, the row %r is taken for %s, and left out.", path, ",".join(_texts(body.pop(at))), what)
    return [{name: cell for name, cell in zip(header, row, strict=False) if name} for row in body]


def _texts(row: list[Any]) -> list[str]:
    return [cell_text(cell).lstrip("\ufeff").strip() for cell in row]  # joined files keep their byte order marks


def _column(rows: Grid, at: int) -> list[str]:
    return [cell_text(row[at]).strip() for row in rows if at < len(row) and not is_blank(row[at])]


def are_totals(rows: Grid) -> bool:
    """The last row says so, and holds several numbers, or one: its column's sum, or under words the count of rows."""
    cells = [(at, text) for at, text in enumerate(_texts(rows[-1])) if text]
    if cells[0][1].casefold().rstrip(":") not in ("total", "totals", "sum", "grand total"):
        return False
    if len(figures := [(at, text) for at, text in cells[1:] if text[-1].isdigit()]) != 1:
        return bool(figures)
    *parts, total = (number(text.replace(",", ".")) for text in _column(rows, figures[0][0]))
    expected = len(rows) - 1 if set(parts) == {None} else sum(filter(None, parts))
    return len(parts) > 1 and math.isclose(expected, total or 0, rel_tol=1e-6)


def _are_units(rows: Grid) -> bool:
    """The first row has no number, and words only in brackets or above columns of numbers."""

    def heads_numbers(at: int) -> bool:
        return bool(below := _column(rows[1:1000], at)) and all(map(_FIGURE.fullmatch, below))

    cells = {at: text for at, text in enumerate(_texts(rows[0])) if text}
    if len(rows[0]) < 2 or any(_FIGURE.fullmatch(text) or len(text) > 20 for text in cells.values()):
        return False
    others = [text for at, text in cells.items() if not heads_numbers(at)]
    return len(others) < len(cells) and all(re.fullmatch(r"-|\(.*\)|\[.*]", text) for text in others)
