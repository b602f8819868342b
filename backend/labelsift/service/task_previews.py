"""A preview of a task's content, to show beside it."""

import io
from collections.abc import Sequence
from dataclasses import dataclass

from PIL import Image
from sqlalchemy import null, select

from labelsift.core import LabelsiftError, NotFoundError, UnreadableError
from labelsift.kinds import KINDS
from labelsift.project import Installation, ProjectContext
from labelsift.store.tables import Task, among

LETTERS = 280
SIDE = 192


@dataclass(frozen=True)
class TaskPreview:
    text: str | None
    """None for a picture, which has a thumbnail."""
    label: str | None
    readable: bool
    skipped: bool


def task_previews(installation: Installation, project_id: int, task_ids: Sequence[int]) -> dict[int, TaskPreview]:
    """A task that has been deleted is left out."""
    if not task_ids:
        return {}
    context = ProjectContext(installation, installation.store.project(project_id))
    control, pictured = context.controls[0], context.reader.medium.pictured
    columns = select(Task.id, Task.votes, Task.key, Task.problem, Task.skips, null() if pictured else Task.inputs)
    with installation.store.session() as session:
        tasks = session.execute(columns.where(among(project_id, task_ids))).all()
    found, kind = {}, KINDS[control.kind](control.classes)
    for task_id, votes, key, problem, skips, values in tasks:
        text = None if pictured else " ".join(filter(None, values or ()))
        try:
            text = context.reader.medium.preview(context.reader.read(task_id, values)) if text and key else text
        except LabelsiftError:
            problem = "its file cannot be fetched"
        if text and len(text) > LETTERS:
            text = text[:LETTERS] + "…"
        found[task_id] = TaskPreview(text, kind.agree(votes.get(control.target, [])), problem is None, skips > 0)
    return found


def thumbnail(installation: Installation, project_id: int, task_id: int) -> bytes:
    """Always a picture of our own making, never the task's file."""
    context = ProjectContext(installation, installation.store.project(project_id))
    values = installation.store.first(select(Task.inputs).where(Task.project_id == project_id, Task.id == task_id))
    try:
        picture = context.reader.medium.preview(context.reader.read(task_id, values))
    except UnreadableError as error:
        raise NotFoundError(f"Task {task_id} has no picture: {error}.") from None
    if not isinstance(picture, Image.Image):
        raise NotFoundError(f"Task {task_id} is not a picture.")
    picture.thumbnail((SIDE, SIDE))
    picture.save(file := io.BytesIO(), "WEBP", lossless=max(picture.size) <= 64, method=1)
    return file.getvalue()
