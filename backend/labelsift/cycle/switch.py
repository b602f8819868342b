"""Switch encoders without a pause: the coming one encodes the tasks in slices, while the present one serves."""

import json
import time
from contextlib import suppress
from functools import partial

import numpy as np
from sqlalchemy import select

from labelsift.compute.cluster import cluster
from labelsift.compute.vectors import at_most, blocks
from labelsift.core import Content, UnreadableError
from labelsift.project import ProjectContext, Snapshot
from labelsift.project.encoders import Encoders
from labelsift.store.tables import Task, among

SLICE_SECONDS = 60


def review_encoders(data: Snapshot) -> Encoders:
    encoders = Encoders(data.context, partial(_sample, data))
    encoders.save()
    return encoders


def _sample(data: Snapshot, count: int) -> list[Content]:
    """A task whose file is gone is passed over, and keeps serving from its cached arrays."""
    context, contents = data.context, []
    drawn = among(context.project.id, data.ids[at_most(len(data.ids), count, 0)].tolist())
    for task_id, inputs in context.store.rows(select(Task.id, Task.inputs).where(drawn)):
        with suppress(UnreadableError):
            contents.append(context.reader.read(task_id, json.loads(inputs)))
    return contents


def advance_switch(data: Snapshot, encoders: Encoders) -> bool:
    """Encode one slice, and switch after the last. True if another cycle should follow, for more or to use them."""
    encoders.fetch(dear=True)
    if not encoders.are_due:
        encoders.save()
        return False
    if (done := _encode_slice(data, encoders.coming())) == (total := len(data.corpus.keys)):
        encoders.switch(dear=True)
    encoders.save(f"{done:,} of {total:,} tasks are encoded")
    return True


def _encode_slice(data: Snapshot, coming: ProjectContext) -> int:
    """Returns how many rows are ready."""
    corpus, start = coming.corpus(data.corpus.keys, data.corpus.load), time.monotonic()
    needed = [(one.view(corpus), one.source.encoder) for one in coming.targets] + [(corpus, corpus.encoder)]
    ready = np.all([view.holds(encoder) for view, encoder in needed], axis=0)
    step = corpus.handling.chunk_size * (2 * executor.size if (executor := cluster()) else 1)
    for rows in blocks(np.flatnonzero(~ready), step):
        coming.progress("encode", int(ready.sum()), len(ready))
        for view, encoder in needed:
            view.prepare(encoder, rows)
        ready[rows] = True
        if time.monotonic() - start > SLICE_SECONDS:
            break
    return int(ready.sum())
