"""Fine-tune a model and save it: here, or on a cluster's worker."""

import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from labelsift.compute.executors import cluster
from labelsift.compute.fuzzy import FieldReader
from labelsift.compute.vectors import at_most
from labelsift.core.types import Array, Progress
from labelsift.media.corpus import Corpus
from labelsift.models.base import Model
from labelsift.models.finetune.loop import Split, fine_tune
from labelsift.networks.remote import ModelBundle

REFERENCE_SENT = 10_000


def run_fine_tune(
    model: Model,
    targets: Array,
    split: Split,
    folder: Path,
    *,
    epochs: int,
    rate: float | None,
    seed: int,
    progress: Progress,
) -> int:
    """Writes the weights into `folder`, and returns the best epoch."""
    train = partial(fine_tune, epochs=epochs, rate=rate, seed=seed)
    bundles = {name: ModelBundle.of(part) for name, part in vars(model).items() if hasattr(part, "identity")}
    if not (executor := cluster()) or not bundles or not all(bundles.values()):
        return _locally(model, targets, split, folder, partial(train, progress=progress))
    split = replace(split, reference=split.reference[at_most(len(split.reference), REFERENCE_SENT, seed)])
    contents = {
        int(row): model.corpus.load(row) for row in np.concatenate([split.labelled, split.reference, split.held])
    }
    bare = Corpus(model.corpus.modality, (), contents.__getitem__, FieldReader(), Path())  # ours can reach Label Studio
    filled = {name: bundle.filled() for name, bundle in bundles.items() if bundle}
    sent = replace(model, corpus=bare, **{name: bundle.extractor for name, bundle in filled.items()})  # type: ignore[arg-type]
    epoch, files = executor.call(_on_worker, sent, filled, targets, split, train)
    for name, data in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(data)
    return epoch


def _locally(model: Model, targets: Array, split: Split, folder: Path, train: Callable[..., int]) -> int:
    student = model.student(targets)
    epoch = train(student.network, student.loss, split)
    student.save(folder)
    return epoch


def _on_worker(
    model: Model, bundles: dict[str, ModelBundle], targets: Array, split: Split, train: Callable[..., int]
) -> tuple[int, dict[str, bytes]]:
    model = replace(model, **{name: bundle.unpacked() for name, bundle in bundles.items()})  # type: ignore[arg-type]
    with tempfile.TemporaryDirectory() as scratch:
        epoch = _locally(model, targets, split, folder := Path(scratch), train)
        return epoch, {
            file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*") if file.is_file()
        }
