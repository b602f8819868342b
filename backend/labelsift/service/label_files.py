"""A project's labels as a file."""

import io
import json
import logging
import math
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from labelsift.compute.threads import in_threads
from labelsift.core import InputError, LabelsiftError, UnreadableError
from labelsift.core.label_formats import FILE_TYPES, Format
from labelsift.core.ranking_csv import inert, write_table
from labelsift.kinds import KINDS
from labelsift.service.data_card import data_card
from labelsift.service.downloads import marked_as_utf8
from labelsift.service.labels import Inputs, LabelRow, LabelSet
from labelsift_connectors.files.pixel_frames import header_of
from labelsift_connectors.files.writers import Picture, as_coco, as_parquet
from labelsift_connectors.label_studio.inputs import as_text, at, is_within
from labelsift_connectors.label_studio.labelled_tasks import with_labels
from labelsift_connectors.label_studio.projects import task_link
from labelsift_connectors.labels import ASKS, as_spans
from labelsift_connectors.strings import without_surrogates

log = logging.getLogger(__name__)
LONGEST_CELL = 32_000  # characters; Excel lets a cell of over 32,767 spill into the next row
MOVED = "its text is guarded or cut here, so the offsets fit only that in Parquet or JSON"


def label_file(labels: LabelSet, form: Format, *, marked: bool = True) -> bytes:
    """A CSV that is `marked` tells spreadsheets that it is in UTF-8, and has its labels guarded for them too."""
    if form == "parquet":
        return as_parquet(_columns(labels, labels.inputs()), labels.control.kind, data_card(labels))
    if form == "csv":
        text = marked_as_utf8(_csv(labels, for_spreadsheets=True)) if marked else _csv(labels, for_spreadsheets=False)
    else:
        text = {"json": _label_studio, "coco": _coco, "card": data_card}[form](labels)
    return text.encode("utf-8", "replace")


def headers(project_id: int, form: Format) -> dict[str, str]:
    suffix, media_type = FILE_TYPES[form]
    name = f"project-{project_id}-labels.{suffix}"
    return {"Content-Type": media_type, "Content-Disposition": f'attachment; filename="{name}"'}


def save(content: bytes, out: Path) -> None:
    """A failure leaves an earlier file of that name as it was."""
    try:
        if out.exists() and not out.is_file():  # such as a pipe, which must not be replaced
            out.write_bytes(content)
            return
        with tempfile.TemporaryDirectory(dir=out.resolve().parent) as scratch:
            (draft := Path(scratch) / "draft").write_bytes(content)
            draft.replace(out.resolve())
    except OSError as error:
        raise InputError(f"{out} cannot be written ({error.strerror}). Give --out another file.") from None


def _columns(labels: LabelSet, inputs: Inputs) -> dict[str, list[Any]]:
    """Our own, and then one for each input. That has the name of its field, unless a column of ours has."""
    kind, rows, url = KINDS[labels.control.kind], labels.rows, labels.installation.settings.link_url
    columns: dict[str, list[Any]] = {
        "id": [row.id for row in rows],
        "label": [row.label for row in rows],
        "source": [row.source for row in rows],
        "confidence": [row.confidence for row in rows],
        "label_text": [row.label and kind.readable(row.label) for row in rows],
        "note": [row.note for row in rows],
        "link": [task_link(url, labels.project.id, row.id) for row in rows],
    }

    def add(name: str, values: list[str | None]) -> None:
        while name in columns:
            name = f"data_{name}"
        columns[name] = [value and without_surrogates(value) for value in values]

    data = _data_of(labels) if any(one.medium == "record" for one in labels.layout.inputs) else {}
    for n, one in enumerate(labels.layout.inputs):
        if one.medium == "record":
            for name in (*one.tables, *(own for own in one.fields if not is_within(own, one.tables))):
                add(name, [as_text(at(data.get(row.id), name)) for row in rows])
            continue
        values = [inputs[row.id][n] if row.id in inputs else None for row in rows]
        if one.question:
            add(one.question, [value and value.partition(ASKS)[0] for value in values])
            values = [value and value.partition(ASKS)[2] for value in values]
        add(one.field or one.medium, values)
    return columns


def _data_of(labels: LabelSet) -> dict[int, dict[str, Any]]:
    """By task id. The mirror has a record's cells only as our model reads them, so that `007` is 7."""
    try:
        return labels.remote_data()
    except LabelsiftError as error:
        log.warning("The columns for the tasks' fields are left empty. %s", error)
        return {}


def _csv(labels: LabelSet, *, for_spreadsheets: bool) -> str:
    """A task's text is always guarded. The label is never cut, and a program gets it exactly."""
    columns = _columns(labels, inputs := labels.inputs())
    if KINDS[labels.control.kind].reads in ("words", "answers"):
        _note_moved_offsets(labels, inputs, columns)
    rows = ([*row[:2], *(inert(_cut(cell)) for cell in row[2:])] for row in zip(*columns.values(), strict=True))
    write_table([str(inert(name)) for name in columns], rows, out := io.StringIO(), for_spreadsheets=for_spreadsheets)
    return out.getvalue()


def _note_moved_offsets(labels: LabelSet, inputs: Inputs, columns: dict[str, list[Any]]) -> None:
    """Spans count their offsets in the task's own text, which has no apostrophes added and is never cut."""
    n, moved = labels.layout.inputs.index(labels.control.inputs[0]), []
    for at_row, row in enumerate(labels.rows):
        text = (inputs[row.id][n] or "").rpartition(ASKS)[2] if row.label and row.id in inputs else ""
        end = max((span.end for span in as_spans(row.label or "")), default=0)
        if not str(inert(_cut(text))).startswith(text[:end]):
            columns["note"][at_row] = "; ".join(filter(None, (row.note, MOVED)))
            moved.append(row.id)
    if moved:
        log.warning(
            "Texts are guarded or cut for spreadsheets, so in %d rows the offsets do not fit them, first in task %d. "
            "Parquet and JSON have the exact texts.",
            *(len(moved), moved[0]),
        )


def _cut(cell: object) -> object:
    return f"{cell[:LONGEST_CELL]}…" if isinstance(cell, str) and len(cell) > LONGEST_CELL else cell


def _label_studio(labels: LabelSet) -> str:
    """A task has all its annotations, so this file is about all the learned controls."""
    tasks, found = labels.remote_tasks(), []
    learned = (replace(labels, control=control) for control in labels.layout.controls if control.learned)
    by_control = {one.control: {row.id: row for row in one.rows} for one in learned}
    for task in tasks:
        rows = {control: own[task["id"]] for control, own in by_control.items() if task["id"] in own}
        models = {control: row for control, row in rows.items() if row.source == "model"}
        about = {control.name: row.model_dump(exclude={"id"}) for control, row in rows.items()}
        answers = {control: str(row.label) for control, row in models.items()}
        found.append(with_labels(task, about, answers, math.prod(row.confidence or 0 for row in models.values())))
    return "[\n" + ",\n".join(map(json.dumps, found)) + "\n]\n"


def _coco(labels: LabelSet) -> str:
    if not KINDS[(control := labels.control).kind].has_boxes:
        boxed = [one.name for one in labels.layout.controls if KINDS[one.kind].has_boxes]
        fix = f"Choose the control {boxed[0]!r}." if boxed else "Choose another format."
        raise InputError(f"COCO holds boxes, and the control {control.name!r} is of the kind `{control.kind}`. {fix}")
    n, inputs = labels.layout.inputs.index(control.inputs[0]), labels.inputs()

    def picture(row: LabelRow) -> Picture:
        address = inputs[row.id][n] if row.id in inputs else None
        size = _size_of(labels, row.id, address) if row.source and address else None
        note = "labelled, but its picture cannot be read" if row.source and not size else row.note
        return Picture(row.id, address, size, row.label, row.source, row.confidence, note)

    pictures = in_threads(picture, labels.rows)
    if lost := [one.id for one in pictures if one.source and not one.size]:
        log.warning(
            "Labelled tasks are left out, since COCO needs the sizes of their pictures and those cannot be read: %d, "
            "such as task %d. The other formats have their boxes.",
            *(len(lost), lost[0]),
        )
    return json.dumps(as_coco(pictures, control.classes, data_card(labels))) + "\n"


def _size_of(labels: LabelSet, task_id: int, address: str) -> tuple[int, int] | None:
    try:
        stored = header_of(partial(labels.installation.downloader.fetch, task_id, address))
    except UnreadableError:
        return None
    return stored and (int(stored.turned.width), int(stored.turned.height))
