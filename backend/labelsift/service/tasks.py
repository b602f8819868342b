"""A glimpse of a task's content, to show beside it."""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass

from PIL import Image
from sqlalchemy import func, select

from labelsift.cycle.job import Job
from labelsift.errors import LabelsiftError, NotConnectedError, UnreadableError
from labelsift.installation import Installation
from labelsift.store.tables import Task
from labelsift.types import no_progress
from labelsift_connectors.labels import ASKS

LETTERS = 280
SIDE = 192


@dataclass(frozen=True)
class Glimpse:
    text: str | None
    """None for a picture, which has a thumbnail."""
    label: str | None
    readable: bool


def glimpses(here: Installation, project_id: int, task_ids: Sequence[int]) -> dict[int, Glimpse]:
    """A task that has been deleted is left out."""
    if not task_ids:
        return {}
    job = Job(here, here.store.project(project_id), no_progress)
    columns = select(
        Task.id,
        Task.votes,
        Task.key,
        Task.problem,
        func.substr(Task.value, 1, 0 if job.control.modality == "image" else 4000),
    )
    with here.store.session() as session:
        tasks = session.execute(columns.where(Task.project_id == project_id, Task.id.in_(task_ids))).all()
    found = {}
    for task_id, votes, key, problem, value in tasks:
        text = None if job.control.modality == "image" else value or ""
        if text and key and job.control.by_url:
            try:
                text = str(job.read(task_id, text))
            except LabelsiftError:
                problem = "its file cannot be fetched"
        if text and job.control.modality == "record":
            text = re.sub(r'[{}"]|\.0\b', "", text)
        text = text and text.replace(ASKS, " — ")
        if text and len(text) > LETTERS:
            text = text[:LETTERS] + "…"
        found[task_id] = Glimpse(text, job.kind.agree(votes), problem is None)
    return found


def thumbnail(here: Installation, project_id: int, task_id: int) -> bytes:
    """Always a picture of our own making, never the task's file."""
    job = Job(here, here.store.project(project_id), no_progress)
    with here.store.session() as session:
        value = session.scalar(select(Task.value).where(Task.project_id == project_id, Task.id == task_id))
    try:
        picture = job.read(task_id, value)
    except UnreadableError as error:
        raise NotConnectedError(f"Task {task_id} has no picture: {error}.") from None
    if not isinstance(picture, Image.Image):
        raise NotConnectedError(f"Task {task_id} is not a picture.")
    picture.thumbnail((SIDE, SIDE))
    picture.save(file := io.BytesIO(), "WEBP", lossless=max(picture.size) <= 64, method=1)
    return file.getvalue()
