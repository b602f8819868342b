"""The ranking CSV, and other tables."""

import csv
from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import TextIO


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


def write_ranking(lines: Iterable[Line], out: TextIO, *, for_spreadsheets: bool = False) -> None:
    write_table((column.name for column in fields(Line)), map(_rounded, lines), out, for_spreadsheets=for_spreadsheets)


def _rounded(line: Line) -> Iterable[object]:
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
        cells = list(map(_inert, row) if for_spreadsheets else row)
        (quoting if any(isinstance(cell, str) and "\r" in cell for cell in cells) else plain).writerow(cells)


def _inert(cell: object) -> object:
    is_formula = isinstance(cell, str) and (cell.lstrip()[:1] in tuple("=+-@") or cell[:1] in ("\t", "\r"))
    return f"'{cell}" if is_formula else cell
