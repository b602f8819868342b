"""Fine-tune a model and save it: in this process, or on a cluster's worker."""

import pickle
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from labelsift.compute.cluster import cluster
from labelsift.compute.threads import in_threads
from labelsift.compute.vectors import at_most
from labelsift.core import Array, Content, InputError, Progress
from labelsift.media import Corpus
from labelsift.models.base import Model
from labelsift.models.finetune.loop import Split, fine_tune
from labelsift.networks.encoders import Composite
from labelsift.networks.remote import ModelBundle

REFERENCE_SENT, REFERENCE_BYTES = 10_000, 2**30  # all goes in one message
SIZED = 8  # tasks


def run_fine_tune(model: Model, codes: Array, split: Split, folder: Path, progress: Progress, **settings: Any) -> int:
    """As `fine_tune`, whose `settings` these are."""
    if model.corpus.inputs and not model.is_users:
        raise InputError("Our encoders cannot be fine-tuned on tasks with several inputs. Set finetune=off.")
    networks = model.networks
    bundles = {name: ModelBundle.of(part) for name, part in networks.items() if not isinstance(part, Composite)}
    if not (executor := cluster()) or not bundles or not all(bundles.values()):
        return fine_tune(model.trainable(codes), split, folder, progress=progress, **settings)
    load = _loader(model.corpus, list(networks.values()))
    size = np.mean([len(pickle.dumps(load(row))) for row in split.reference[:SIZED].tolist()] or [1])
    most = min(REFERENCE_SENT, int(REFERENCE_BYTES // size))
    split = replace(split, reference=split.reference[at_most(len(split.reference), most, settings["seed"])])
    rows = np.concatenate([split.labelled, split.reference, split.held]).tolist()
    contents = dict(zip(rows, in_threads(load, rows) if model.corpus.handling.large else map(load, rows), strict=True))
    filled = {name: bundle.filled() for name, bundle in bundles.items() if bundle}
    unloaded: dict[str, Any] = {name: bundle.extractor for name, bundle in filled.items()}
    # The model's own corpus can reach Label Studio, so one that holds only these contents goes in its place.
    bare = Corpus(model.corpus.handling, (), contents.__getitem__, next(iter(unloaded.values())), Path())
    sent = replace(model.with_networks(unloaded), corpus=bare)
    epoch, files = executor.call(_on_worker, sent, filled, codes, split, settings)
    for name, data in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(data)
    return epoch


def _loader(corpus: Corpus, networks: Sequence[Any]) -> Callable[[int], Content]:
    """Contents by row, cut down to what the network reads of them if there is only one."""
    shrink = networks[0].medium.shrink(networks[0]) if hasattr(networks[0], "medium") and not networks[1:] else None
    return (lambda row: shrink(corpus.load(row))) if shrink else corpus.load


def _on_worker(
    model: Model, bundles: dict[str, ModelBundle], codes: Array, split: Split, settings: dict[str, Any]
) -> tuple[int, dict[str, bytes]]:
    unpacked = {name: bundle.unpacked() for name, bundle in bundles.items()}
    with tempfile.TemporaryDirectory() as scratch:
        epoch = fine_tune(model.with_networks(unpacked).trainable(codes), split, folder := Path(scratch), **settings)
        files = filter(Path.is_file, folder.rglob("*"))
        return epoch, {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}
