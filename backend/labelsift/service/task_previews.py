"""A glimpse of a task's content, to show beside it."""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass

from PIL import Image
from sqlalchemy import func, select

from labelsift.core.errors import LabelsiftError, NotConnectedError, UnreadableError
from labelsift.core.types import no_progress
from labelsift.project.context import ProjectContext
from labelsift.project.installation import Installation
from labelsift.store.tables import Task
from labelsift_connectors.labels import ASKS

LETTERS = 280
SIDE = 192


@dataclass(frozen=True)
class TaskPreview:
    text: str | None
    """None for a picture, which has a thumbnail."""
    label: str | None
    readable: bool


def task_previews(installation: Installation, project_id: int, task_ids: Sequence[int]) -> dict[int, TaskPreview]:
    """A task that has been deleted is left out."""
    if not task_ids:
        return {}
    context = ProjectContext(installation, installation.store.project(project_id), no_progress)
    columns = select(
        Task.id,
        Task.votes,
        Task.key,
        Task.problem,
        func.substr(Task.value, 1, 0 if context.control.modality == "image" else 4000),
    )
    with installation.store.session() as session:
        tasks = session.execute(columns.where(Task.project_id == project_id, Task.id.in_(task_ids))).all()
    found = {}
    for task_id, votes, key, problem, value in tasks:
        text = None if context.control.modality == "image" else value or ""
        if text and key and context.control.by_url:
            try:
                text = str(context.read(task_id, text))
            except LabelsiftError:
                problem = "its file cannot be fetched"
        if text and context.control.modality == "record":
            text = re.sub(r'[{}"]|\.0\b', "", text)
        text = text and text.replace(ASKS, " — ")
        if text and len(text) > LETTERS:
            text = text[:LETTERS] + "…"
        found[task_id] = TaskPreview(text, context.kind.agree(votes), problem is None)
    return found


def thumbnail(installation: Installation, project_id: int, task_id: int) -> bytes:
    """Always a picture of our own making, never the task's file."""
    context = ProjectContext(installation, installation.store.project(project_id), no_progress)
    with installation.store.session() as session:
        value = session.scalar(select(Task.value).where(Task.project_id == project_id, Task.id == task_id))
    try:
        picture = context.read(task_id, value)
    except UnreadableError as error:
        raise NotConnectedError(f"Task {task_id} has no picture: {error}.") from None
    if not isinstance(picture, Image.Image):
        raise NotConnectedError(f"Task {task_id} is not a picture.")
    picture.thumbnail((SIDE, SIDE))
    picture.save(file := io.BytesIO(), "WEBP", lossless=max(picture.size) <= 64, method=1)
    return file.getvalue()
