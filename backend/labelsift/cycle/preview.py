"""The top of the queue under other options. Only the preview itself is stored."""

from dataclasses import asdict
from typing import Any

from sqlalchemy import update

from labelsift.core.errors import explain
from labelsift.core.ranking_csv import Line
from labelsift.core.types import no_progress
from labelsift.cycle import stored_queue
from labelsift.models.base import Model
from labelsift.pipeline import ranking
from labelsift.pipeline.screen import screen
from labelsift.project import versions
from labelsift.project.context import ProjectContext
from labelsift.project.installation import Installation
from labelsift.project.snapshot import take_snapshot
from labelsift.store.tables import Project

PLACES = 10


def make_preview(installation: Installation, project_id: int) -> None:
    project = installation.store.project(project_id)
    project.options = asked = project.preview_options or {}
    try:
        found = _top(ProjectContext(installation, project, no_progress))
    except Exception as error:
        found = {"error": explain(error)}
    with installation.store.session() as session:
        if session.get_one(Project, project_id).preview_options == asked:  # else a newer request is waiting
            session.execute(update(Project).where(Project.id == project_id).values(preview=found, preview_options=None))


def _top(context: ProjectContext) -> dict[str, Any]:
    data = take_snapshot(context, set())
    version = next((one for one in versions.all_versions(context) if one.id == context.project.model_id), None)
    model = (
        versions.load_version(context, data.corpus, version) if version else Model(data.corpus, context.kind.classes)
    )
    outputs = stored_queue.outputs_of(context, data, model)
    ranked = ranking.select(
        outputs, screen(outputs, context.options, data.released.nonzero()[0].tolist()), context.options
    )
    rows = outputs.pool.rows[ranked.order[:PLACES]]
    said: list[tuple[str | None, float | None]] = [(None, None)] * len(rows)
    if version and len(rows):
        said = [(answer, float(sure)) for answer, sure in zip(*model.answers(rows), strict=True)]
    lines = [
        asdict(Line(n + 1, int(data.ids[row]), float(ranked.scores[n]), said[n][0], said[n][1], "", ranked.reason(n)))
        for n, row in enumerate(rows)
    ]
    return {"selector": ranked.selector, "lines": lines, "notes": ranked.notes}
