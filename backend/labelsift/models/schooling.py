"""Fine-tune a model and save it: here, or on a cluster's worker."""

import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from labelsift.compute.executors import cluster
from labelsift.compute.vectors import at_most
from labelsift.models.corpus import Corpus
from labelsift.models.fields import FieldReader
from labelsift.models.sources import Untrained
from labelsift.models.travel import Parcel
from labelsift.models.tuning import Course, fine_tune
from labelsift.types import Array, Progress

REFERENCE_SENT = 10_000


def school(
    model: Untrained,
    targets: Array,
    course: Course,
    folder: Path,
    *,
    epochs: int,
    rate: float | None,
    seed: int,
    progress: Progress,
) -> int:
    """Writes the weights into `folder`, and returns the best epoch."""
    train = partial(fine_tune, epochs=epochs, rate=rate, seed=seed)
    parcels = {name: Parcel.of(part) for name, part in vars(model).items() if hasattr(part, "identity")}
    if not (executor := cluster()) or not parcels or not all(parcels.values()):
        return _here(model, targets, course, folder, partial(train, progress=progress))
    course = replace(course, reference=course.reference[at_most(len(course.reference), REFERENCE_SENT, seed)])
    contents = {
        int(row): model.corpus.load(row) for row in np.concatenate([course.labelled, course.reference, course.held])
    }
    bare = Corpus(model.corpus.modality, (), contents.__getitem__, FieldReader(), Path())  # ours can reach Label Studio
    filled = {name: parcel.filled() for name, parcel in parcels.items() if parcel}
    sent = replace(model, corpus=bare, **{name: parcel.extractor for name, parcel in filled.items()})  # type: ignore[arg-type]
    epoch, files = executor.call(_there, sent, filled, targets, course, train)
    for name, data in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(data)
    return epoch


def _here(model: Untrained, targets: Array, course: Course, folder: Path, train: Callable[..., int]) -> int:
    student = model.student(targets)
    epoch = train(student.network, student.loss, course)
    student.save(folder)
    return epoch


def _there(
    model: Untrained, parcels: dict[str, Parcel], targets: Array, course: Course, train: Callable[..., int]
) -> tuple[int, dict[str, bytes]]:
    model = replace(model, **{name: parcel.unpacked() for name, parcel in parcels.items()})  # type: ignore[arg-type]
    with tempfile.TemporaryDirectory() as scratch:
        epoch = _here(model, targets, course, folder := Path(scratch), train)
        return epoch, {
            file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*") if file.is_file()
        }
