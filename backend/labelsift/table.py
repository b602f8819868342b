"""The ranking CSV."""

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


def write_ranking(lines: Iterable[Line], out: TextIO) -> None:
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(column.name for column in fields(Line))
    for line in lines:
        confidence = None if line.confidence is None else f"{line.confidence:.6g}"
        writer.writerow((line.rank, line.id, f"{line.score:.10g}", line.predicted, confidence, line.flag, line.reason))
