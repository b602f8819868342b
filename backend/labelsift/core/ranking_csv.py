"""The ranking CSV, and other tables."""

import csv
import re
from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import TextIO

_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?(e[-+]?[0-9]+)?")
# Where spreadsheets expect semicolons between cells, one inside a text starts a new cell.
_FORMULA = re.compile(r"(?:^|(?<=;))(?=[\s\"]*[=+@-])|^(?=[\t\r])")


@dataclass(frozen=True)
class Line:
    """One task of a ranking. `flag` is empty unless a noise check fired."""

    rank: int
    id: int | str
    score: float
    predicted: str | None
    confidence: float | None
    flag: str
    reason: str


RANKING_COLUMNS = tuple(column.name for column in fields(Line))


def write_ranking(lines: Iterable[Line], out: TextIO) -> None:
    write_table(RANKING_COLUMNS, map(cells_of, lines), out)


def cells_of(line: Line) -> Iterable[object]:
    score, confidence = float(f"{line.score:.10g}"), line.confidence and float(f"{line.confidence:.6g}")
    return line.rank, line.id, score, line.predicted, confidence, line.flag, line.reason


def write_table(
    header: Iterable[str], rows: Iterable[Iterable[object]], out: TextIO, *, for_spreadsheets: bool = False
) -> None:
    """`for_spreadsheets` puts an apostrophe before text that one would run as a formula."""
    plain = csv.writer(out, lineterminator="\n")
    quoting = csv.writer(out, lineterminator="\n", quoting=csv.QUOTE_ALL)  # `plain` leaves a carriage return bare
    plain.writerow(header)
    for row in rows:
        cells = list(map(inert, row) if for_spreadsheets else row)
        (quoting if any(isinstance(cell, str) and "\r" in cell for cell in cells) else plain).writerow(cells)


def inert(cell: object) -> object:
    """With an apostrophe before whatever a spreadsheet would run as a formula. A negative number is none."""
    return _FORMULA.sub("'", cell) if isinstance(cell, str) and not _NUMBER.fullmatch(cell) else cell
