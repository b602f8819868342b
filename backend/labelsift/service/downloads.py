"""The ranking and the history as CSV that is safe to open in a spreadsheet."""

import io
from typing import Literal, TypeAlias

from labelsift.core.ranking_csv import write_ranking, write_table
from labelsift.project import Installation
from labelsift.project.cycle_log import KEPT_CYCLES
from labelsift.service import status

Table: TypeAlias = Literal["ranking", "history"]
STAGES = ("sync", "encode", "train", "measure", "screen", "select", "publish")
_ENDS = ("value", "low", "high")


def as_csv(installation: Installation, project_id: int, table: Table) -> str:
    out = io.StringIO()
    if table == "ranking":
        write_ranking(status.queue(installation, project_id), out, for_spreadsheets=True)
    else:
        figures = [f"{name}_{end}" for name in ("quality", "gain") for end in _ENDS]
        header = [
            "cycle",
            "started",
            "model",
            "training_labels",
            *figures,
            *(f"{stage}_seconds" for stage in STAGES),
            "error",
        ]
        write_table(
            header, map(_row, status.history(installation, project_id, KEPT_CYCLES)), out, for_spreadsheets=True
        )
    return out.getvalue()


def headers(project_id: int, table: Table) -> dict[str, str]:
    return {
        "Content-Type": "text/csv; charset=utf-8",
        "Content-Disposition": f'attachment; filename="project-{project_id}-{table}.csv"',
    }


def _row(cycle: status.CycleRecord) -> list[object]:
    report = cycle.report
    figures = [getattr(getattr(report, name, None), end, None) for name in ("quality", "gain") for end in _ENDS]
    seconds = [cycle.seconds.get(stage) for stage in STAGES]
    return [
        cycle.id,
        cycle.started.isoformat(),
        cycle.model_id,
        report and report.training_labels,
        *figures,
        *seconds,
        cycle.error,
    ]
