"""The top of the queue under other options. Only the preview itself is stored."""

from dataclasses import asdict
from typing import Any

from sqlalchemy import update

from labelsift.cycle import queue, ranking, versions
from labelsift.cycle.job import Job
from labelsift.cycle.screen import screen
from labelsift.cycle.snapshot import take_snapshot
from labelsift.errors import explain
from labelsift.installation import Installation
from labelsift.models.sources import Untrained
from labelsift.store.tables import Project
from labelsift.table import Line
from labelsift.types import no_progress

PLACES = 10


def make_preview(here: Installation, project_id: int) -> None:
    project = here.store.project(project_id)
    project.options = asked = project.preview_options or {}
    try:
        found = _top(Job(here, project, no_progress))
    except Exception as error:
        found = {"error": explain(error)}
    with here.store.session() as session:
        if session.get_one(Project, project_id).preview_options == asked:  # else a newer request is waiting
            session.execute(update(Project).where(Project.id == project_id).values(preview=found, preview_options=None))


def _top(job: Job) -> dict[str, Any]:
    data = take_snapshot(job, set())
    version = next((one for one in versions.all_versions(job) if one.id == job.project.model_id), None)
    model = versions.load_version(job, data.corpus, version) if version else Untrained(data.corpus, job.kind.classes)
    outputs = queue.outputs_of(job, data, model)
    ranked = ranking.select(outputs, screen(outputs, job.options, data.released.nonzero()[0].tolist()), job.options)
    rows = outputs.pool.rows[ranked.order[:PLACES]]
    said: list[tuple[str | None, float | None]] = [(None, None)] * len(rows)
    if version and len(rows):
        said = [(answer, float(sure)) for answer, sure in zip(*model.answers(rows), strict=True)]
    lines = [
        asdict(Line(n + 1, int(data.ids[row]), float(ranked.scores[n]), said[n][0], said[n][1], "", ranked.reason(n)))
        for n, row in enumerate(rows)
    ]
    return {"selector": ranked.selector, "lines": lines, "notes": ranked.notes}
