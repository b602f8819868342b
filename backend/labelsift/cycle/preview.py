"""The top of the queue under other options. Only the preview itself is stored."""

from contextlib import suppress
from itertools import islice
from typing import Any

from labelsift.core import NotFoundError, explain
from labelsift.cycle import stored_queue
from labelsift.cycle.follow_ups import with_models
from labelsift.models.base import Model
from labelsift.pipeline.outputs import of_whole_tasks
from labelsift.pipeline.screen import screen
from labelsift.pipeline.select import answers_by_id, as_lines, select
from labelsift.project import Installation, ProjectContext, ProjectTarget, Snapshot, take_snapshot, versions
from labelsift.store.tables import Project

PLACES = 10


def make_preview(installation: Installation, project_id: int) -> None:
    """The project may be removed at any time, and the worker goes on."""
    if (project := installation.store.find(project_id)) is None:
        return
    project.options = asked = project.preview_options or {}
    try:
        found = _top(ProjectContext(installation, project))
    except Exception as error:
        found = {"error": explain(error)}
    with suppress(NotFoundError), installation.store.changing(Project, project_id) as stored:
        if stored.preview_options == asked:  # else a newer request is waiting
            stored.preview, stored.preview_options = found, None


def _serving(data: Snapshot, target: ProjectTarget) -> Model:
    return versions.load_version(target, data.corpus, versions.serving_version(target))


def _top(context: ProjectContext) -> dict[str, Any]:
    (data, models), first = with_models(take_snapshot(context), _serving), context.targets[0]
    outputs = stored_queue.outputs_for(data, models, cache="previews")
    screened = screen(of_whole_tasks(data, outputs, models), context.options, data.released.nonzero()[0].tolist())
    ranked = select(outputs, screened, data.shares())
    rows = data.pool[ranked.order[:PLACES]]
    top = islice(ranked.placed(data.ids[data.pool]), PLACES)
    theirs = data.predictions[first].by_id(rows, data.ids[rows]) if first in data.predictions else {}
    lines = as_lines(top, {**answers_by_id(models[first], rows, data.ids[rows]), **theirs})
    return {"selector": ranked.selector, "lines": list(map(vars, lines)), "notes": ranked.notes}
