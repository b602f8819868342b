"""A project's lists as tables, and as CSV that is safe to open in a spreadsheet."""

import io
from collections.abc import Callable, Iterable, Sequence
from typing import Literal, NamedTuple, TypeAlias

from labelsift.core.ranking_csv import RANKING_COLUMNS, cells_of, inert, write_table
from labelsift.kinds import KINDS
from labelsift.project import Installation
from labelsift.project.cycle_log import KEPT_CYCLES
from labelsift.service import status
from labelsift.service.annotators import AnnotatorRow, annotators
from labelsift.service.rechecks import rechecks
from labelsift.service.second_look import Doubted, Person, second_look
from labelsift.service.targets import find_target
from labelsift_connectors.label_studio.projects import task_link

Table: TypeAlias = Literal["ranking", "history", "annotators", "second-look", "recheck"]
STAGES = ("sync", "encode", "train", "measure", "screen", "select", "publish")
_FIGURES = [(name, end) for name in ("quality", "gain") for end in ("value", "low", "high")]
_PEOPLE = ("annotator", "annotator_name")


class Sheet(NamedTuple):
    header: Iterable[str]
    rows: Iterable[Iterable[object]]


def as_csv(installation: Installation, project_id: int, table: Table, control: str | None = None) -> str:
    write_table(*_SHEETS[table](installation, project_id, control), out := io.StringIO(), for_spreadsheets=True)
    return out.getvalue()


def marked_as_utf8(text: str) -> str:
    """Without this mark, Excel garbles all but ASCII. A program would take it for a part of the first column's name."""
    return text if text.isascii() else f"\ufeff{text}"


def headers(project_id: int, table: Table) -> dict[str, str]:
    return {
        "Content-Type": "text/csv; charset=utf-8",
        "Content-Disposition": f'attachment; filename="project-{project_id}-{table}.csv"',
    }


def second_look_sheet(
    installation: Installation, project_id: int, control: str | None, found: Sequence[Doubted] | None = None
) -> Sheet:
    """Of the labels that were `found`, or else of all that wait."""
    found = second_look(installation, project_id, control=control) if found is None else found
    own, words = (
        [name for name in Doubted.model_fields if name != "annotators"],
        _in_words(installation, project_id, control),
    )
    rows = (
        [*(getattr(one, name) for name in own), *_people(one.annotators), words(one.label), words(one.suggested)]
        for one in found
    )
    return Sheet([*own, *_PEOPLE, "label_text", "suggested_text"], rows)


def _ranking(installation: Installation, project_id: int, control: str | None) -> Sheet:
    words, url = _in_words(installation, project_id, control), installation.settings.link_url
    rows = (
        [*cells_of(line), words(line.predicted), task_link(url, project_id, int(line.id))]
        for line in status.queue(installation, project_id, control=control)
    )
    return Sheet([*RANKING_COLUMNS, "predicted_text", "link"], rows)


def _history(installation: Installation, project_id: int, control: str | None) -> Sheet:
    figures, seconds = [f"{name}_{end}" for name, end in _FIGURES], [f"{stage}_seconds" for stage in STAGES]
    header = ["cycle", "started", "model", "training_labels", *figures, *seconds, "error", "started_utc"]
    return Sheet(header, map(_cycle, status.history(installation, project_id, KEPT_CYCLES, control=control)))


def _cycle(cycle: status.CycleRecord) -> list[object]:
    """The last cell is a date that spreadsheets read."""
    labels = cycle.report and cycle.report.training_labels
    figures = [getattr(getattr(cycle.report, name, None), end, None) for name, end in _FIGURES]
    seconds, started = [cycle.seconds.get(stage) for stage in STAGES], cycle.started
    return [cycle.id, started.isoformat(), cycle.model_id, labels, *figures, *seconds, cycle.error, f"{started:%F %T}"]


def _annotators(installation: Installation, project_id: int, control: str | None) -> Sheet:
    header = list(dict.fromkeys(["id", "name", "flag", *AnnotatorRow.model_fields]))
    people = (one.model_dump() for one in annotators(installation, project_id, control))
    return Sheet(header, ([_short(one[name]) for name in header] for one in people))


def _recheck(installation: Installation, project_id: int, control: str | None) -> Sheet:
    words, found = _in_words(installation, project_id, control), rechecks(installation, project_id, control=control)
    rows = ([one.task_id, one.link, words(one.label), *_people([one.annotator]), one.reason] for one in found)
    return Sheet(["task_id", "link", "label_text", *_PEOPLE, "reason"], rows)


def _in_words(installation: Installation, project_id: int, control: str | None) -> Callable[[str | None], object]:
    kind = KINDS[find_target(installation.store, project_id, control).kind]
    return lambda label: None if label is None else inert(kind.readable(label))


def _people(people: Sequence[Person]) -> tuple[object, object]:
    return " / ".join(str(one.id) for one in people), inert(" / ".join(one.name for one in people))


def _short(value: object) -> object:
    return round(value, 3) if isinstance(value, float) else value


_SHEETS: dict[Table, Callable[[Installation, int, str | None], Sheet]] = {
    "ranking": _ranking,
    "history": _history,
    "annotators": _annotators,
    "second-look": second_look_sheet,
    "recheck": _recheck,
}
