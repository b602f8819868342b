"""The ranking and the history as CSV that is safe to open in a spreadsheet."""

import io
from typing import Literal, TypeAlias

from labelsift.core.ranking_csv import write_ranking, write_table
from labelsift.project import Installation
from labelsift.project.cycle_log import KEPT_CYCLES
from labelsift.service import status

Table: TypeAlias = Literal["ranking", "history"]
STAGES = ("sync", "encode", "train", "measure", "screen", "select", "publish")
_FIGURES = [(name, end) for name in ("quality", "gain") for end in ("value", "low", "high")]


def as_csv(installation: Installation, project_id: int, table: Table, control: str | None = None) -> str:
    out = io.StringIO()
    if table == "ranking":
        write_ranking(status.queue(installation, project_id, control=control), out, for_spreadsheets=True)
    else:
        cycles = status.history(installation, project_id, KEPT_CYCLES, control=control)
        write_table(_header(), map(_row, cycles), out, for_spreadsheets=True)
    return out.getvalue()


def headers(project_id: int, table: Table) -> dict[str, str]:
    return {
        "Content-Type": "text/csv; charset=utf-8",
        "Content-Disposition": f'attachment; filename="project-{project_id}-{table}.csv"',
    }


def _header() -> list[str]:
    figures, seconds = [f"{name}_{end}" for name, end in _FIGURES], [f"{stage}_seconds" for stage in STAGES]
    return ["cycle", "started", "model", "training_labels", *figures, *seconds, "error"]


def _row(cycle: status.CycleRecord) -> list[object]:
    labels = cycle.report and cycle.report.training_labels
    figures = [getattr(getattr(cycle.report, name, None), end, None) for name, end in _FIGURES]
    seconds = [cycle.seconds.get(stage) for stage in STAGES]
    return [cycle.id, cycle.started.isoformat(), cycle.model_id, labels, *figures, *seconds, cycle.error]
