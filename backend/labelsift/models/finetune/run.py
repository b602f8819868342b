"""Fine-tune a model and save it: in this process, or on a cluster's worker."""

import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from labelsift.compute.cluster import cluster
from labelsift.compute.vectors import at_most
from labelsift.core import Array, InputError, Progress
from labelsift.media import Corpus
from labelsift.models.base import Model
from labelsift.models.finetune.loop import Split, fine_tune
from labelsift.networks.remote import ModelBundle

REFERENCE_SENT = 10_000


def run_fine_tune(model: Model, codes: Array, split: Split, folder: Path, progress: Progress, **settings: Any) -> int:
    """As `fine_tune`, whose `settings` these are."""
    if model.corpus.inputs and not model.is_users:
        raise InputError("Our encoders cannot be fine-tuned on tasks with several inputs. Set finetune=off.")
    bundles = {name: ModelBundle.of(part) for name, part in vars(model).items() if hasattr(part, "identity")}
    if not (executor := cluster()) or not bundles or not all(bundles.values()):
        return fine_tune(model.trainable(codes), split, folder, progress=progress, **settings)
    split = replace(split, reference=split.reference[at_most(len(split.reference), REFERENCE_SENT, settings["seed"])])
    rows = np.concatenate([split.labelled, split.reference, split.held]).tolist()
    contents = {row: model.corpus.load(row) for row in rows}
    filled = {name: bundle.filled() for name, bundle in bundles.items() if bundle}
    unloaded: dict[str, Any] = {name: bundle.extractor for name, bundle in filled.items()}
    # The model's own corpus can reach Label Studio, so one that holds only these contents goes in its place.
    bare = Corpus(model.corpus.handling, (), contents.__getitem__, next(iter(unloaded.values())), Path())
    sent = replace(model, corpus=bare, **unloaded)
    epoch, files = executor.call(_on_worker, sent, filled, codes, split, settings)
    for name, data in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(data)
    return epoch


def _on_worker(
    model: Model, bundles: dict[str, ModelBundle], codes: Array, split: Split, settings: dict[str, Any]
) -> tuple[int, dict[str, bytes]]:
    unpacked: dict[str, Any] = {name: bundle.unpacked() for name, bundle in bundles.items()}
    with tempfile.TemporaryDirectory() as scratch:
        epoch = fine_tune(replace(model, **unpacked).trainable(codes), split, folder := Path(scratch), **settings)
        files = filter(Path.is_file, folder.rglob("*"))
        return epoch, {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}
