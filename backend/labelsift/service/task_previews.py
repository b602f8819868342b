"""A preview of each of a task's inputs, to show beside it.

Fetching and decoding can be slow, and an open page asks again every few seconds, so previews are kept for a while.
"""

import io
import logging
import threading
import time
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import null, select

from labelsift.core import LabelsiftError, NotFoundError, explain
from labelsift.kinds import KINDS
from labelsift.project import Installation, ProjectContext
from labelsift.project.content_reader import ContentReader
from labelsift.service.layout import data_fields
from labelsift.service.targets import find_target
from labelsift.store.tables import Place, Task, among
from labelsift_connectors.label_studio.controls.base import Control
from labelsift_connectors.label_studio.inputs import Input

log = logging.getLogger(__name__)
LETTERS = 280
SIZE = 432, 192  # twice the room that a page gives it
BOXED_SIZE = 560, 560  # the same for a picture with boxes, which needs more
KEPT, KEPT_SECONDS, FAILURE_SECONDS = 2000, 600, 30
FETCHING_SECONDS = 0.5  # for the texts of one page. Those that are left wait for its next refresh
_DRAWING = threading.Semaphore(2)  # so that a page of videos leaves the server time and memory for Label Studio


@dataclass(frozen=True)
class InputPreview:
    name: str
    """The fields that it shows."""
    state: Literal["text", "picture", "waiting", "unreadable"]
    text: str = ""
    classes: tuple[str, ...] = ()
    """If the control's labels are boxes on this picture, their classes."""


@dataclass(frozen=True)
class TaskPreview:
    inputs: list[InputPreview]
    label: str | None
    skipped: bool
    prelabelled: bool
    """The answer in its place of the queue is another model's, and not one of our versions'."""


@dataclass(frozen=True)
class _Made:
    """A text, a picture as WebP, or the cause of a failure."""

    until: float
    text: str = ""
    picture: bytes = b""
    failure: str = ""


_kept: dict[Hashable, _Made] = {}
_keeping = threading.Lock()


def task_previews(
    installation: Installation, project_id: int, task_ids: Sequence[int], control: str | None = None
) -> dict[int, TaskPreview]:
    """With each one's label for `control`. A task that has been deleted is left out."""
    if not task_ids:
        return {}
    context = ProjectContext(installation, installation.store.project(project_id))
    reader, target = context.reader, find_target(installation.store, project_id, control).name
    own = next((one for one in context.controls if one.target == target and one.learned), None)
    values = null() if all(part.pictured for part in reader.medium.parts) else Task.inputs
    query = select(Task.id, Task.votes, Task.key, Task.problem, Task.skips, values.label("inputs"))
    with installation.store.session() as session:
        tasks = {task.id: task for task in session.execute(query.where(among(project_id, task_ids)))}
        places = session.scalars(select(Place).where(Place.project_id == project_id, Place.task_id.in_(task_ids)))
        prelabelled = {one.task_id for one in places if target in one.answers and one.answers[target][2] is None}
    deadline, found = time.monotonic() + FETCHING_SECONDS, {}
    for task in (tasks[number] for number in dict.fromkeys(task_ids) if number in tasks):
        inputs = []
        for n, (one, medium) in enumerate(zip(reader.inputs, reader.medium.parts, strict=True)):
            name, value = ", ".join(data_fields(one)), _value(reader, task.inputs, n)
            # Of several inputs, the others may be sound. A file that hangs must not hold up the page, though.
            if task.problem and (len(reader.inputs) == 1 or (one.by_url and not medium.pictured)):
                inputs.append(InputPreview(name, "unreadable"))
            elif task.inputs and not value and len(reader.inputs) > 1:
                inputs.append(InputPreview(name, "text"))
            elif medium.pictured:
                inputs.append(InputPreview(name, "picture", classes=own.classes if own and _is_boxed(one, own) else ()))
            elif one.by_url and not task.key:
                inputs.append(InputPreview(name, "text", _cut(value or "")))
            elif one.by_url and time.monotonic() > deadline and not _recall(reader, task.id, n, value):
                inputs.append(InputPreview(name, "waiting"))
            else:
                made = _preview(reader, task.id, n, value)
                inputs.append(InputPreview(name, "unreadable" if made.failure else "text", made.text))
        label = KINDS[own.kind](own.classes).agree(task.votes.get(target, [])) if own else None
        found[task.id] = TaskPreview(inputs, label, task.skips > 0, task.id in prelabelled)
    return found


def thumbnail(installation: Installation, project_id: int, task_id: int, n: int = 0) -> bytes:
    """Of the task's input `n`. Always a picture of our own making, never the task's file."""
    context = ProjectContext(installation, installation.store.project(project_id))
    if n >= len((reader := context.reader).inputs) or not reader.medium.parts[n].pictured:
        raise NotFoundError(f"Input {n} of task {task_id} is not a picture.")
    values = installation.store.first(select(Task.inputs).where(Task.project_id == project_id, Task.id == task_id))
    size = BOXED_SIZE if any(_is_boxed(reader.inputs[n], control) for control in context.controls) else SIZE
    if not (made := _recall(reader, task_id, n, value := _value(reader, values, n))):
        with _DRAWING:
            made = _preview(reader, task_id, n, value, size)
    if made.failure:
        raise NotFoundError(f"Task {task_id} has no picture: {made.failure}.")
    return made.picture


def _is_boxed(one: Input, control: Control) -> bool:
    return KINDS[control.kind].has_boxes and one == control.labelled


def _value(reader: ContentReader, values: Sequence[str | None] | None, n: int) -> str | None:
    """None also while the task is stored with the inputs of an earlier label config."""
    return values[n] if values and len(values) == len(reader.inputs) else None


def _cut(text: str) -> str:
    text = text.strip()
    return text[:LETTERS] + "…" if len(text) > LETTERS else text


def _name(reader: ContentReader, task_id: int, n: int, value: str | None) -> Hashable:
    return reader.installation.store.home, task_id, reader.inputs[n], hash(value)


def _recall(reader: ContentReader, task_id: int, n: int, value: str | None) -> _Made | None:
    made = _kept.get(_name(reader, task_id, n, value))
    return made if made and made.until > time.monotonic() else None


def _preview(reader: ContentReader, task_id: int, n: int, value: str | None, size: tuple[int, int] = SIZE) -> _Made:
    if made := _recall(reader, task_id, n, value):
        return made
    try:
        made = _make(reader, task_id, n, value, size)
    except Exception as error:  # whatever a decoder raises costs only this preview
        if not isinstance(error, LabelsiftError):
            log.warning("Task %d has no preview: %s", task_id, explain(error))
        made = _Made(time.monotonic() + FAILURE_SECONDS, failure=explain(error))
    with _keeping:
        _kept[_name(reader, task_id, n, value)] = made
        if len(_kept) > KEPT:
            del _kept[next(iter(_kept))]
    return made


def _make(reader: ContentReader, task_id: int, n: int, value: str | None, size: tuple[int, int]) -> _Made:
    medium = reader.medium.parts[n]
    content = reader.read_input(task_id, n, value)
    shown = medium.preview(medium.boxed(content) if size == BOXED_SIZE else content)
    until = time.monotonic() + KEPT_SECONDS
    if not medium.pictured:
        return _Made(until, text=_cut(shown))
    shown.thumbnail(size)
    shown.save(file := io.BytesIO(), "WEBP", lossless=max(shown.size) <= 64, method=1)
    return _Made(until, picture=file.getvalue())
