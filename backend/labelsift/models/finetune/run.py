"""Fine-tune a model and save it: in this process, or on a cluster's worker."""

import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from labelsift.compute.executors import cluster
from labelsift.compute.vectors import at_most
from labelsift.core.types import Progress
from labelsift.media.corpus import Corpus
from labelsift.models.base import Model
from labelsift.models.finetune.loop import Split, Trainable, fine_tune
from labelsift.networks.remote import ModelBundle

REFERENCE_SENT = 10_000


def run_fine_tune(
    model: Model,
    trainable_of: Callable[[Model], Trainable],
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
        epoch = train(trainable := trainable_of(model), split, progress=progress)
        trainable.save(folder)
        return epoch
    split = replace(split, reference=split.reference[at_most(len(split.reference), REFERENCE_SENT, seed)])
    contents = {
        int(row): model.corpus.load(row) for row in np.concatenate([split.labelled, split.reference, split.held])
    }
    filled = {name: bundle.filled() for name, bundle in bundles.items() if bundle}
    unloaded: dict[str, Any] = {name: bundle.extractor for name, bundle in filled.items()}
    # The model's own corpus can reach Label Studio, so one that holds only these contents goes in its place.
    bare = Corpus(model.corpus.handling, (), contents.__getitem__, next(iter(unloaded.values())), Path())
    sent = replace(model, corpus=bare, **unloaded)
    epoch, files = executor.call(_on_worker, sent, filled, trainable_of, partial(train, split=split))
    for name, data in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(data)
    return epoch


def _on_worker(
    model: Model,
    bundles: dict[str, ModelBundle],
    trainable_of: Callable[[Model], Trainable],
    train: Callable[[Trainable], int],
) -> tuple[int, dict[str, bytes]]:
    unpacked: dict[str, Any] = {name: bundle.unpacked() for name, bundle in bundles.items()}
    epoch = train(trainable := trainable_of(replace(model, **unpacked)))
    with tempfile.TemporaryDirectory() as scratch:
        trainable.save(folder := Path(scratch))
        files = filter(Path.is_file, folder.rglob("*"))
        return epoch, {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}
