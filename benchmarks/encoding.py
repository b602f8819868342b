"""Encoding from local files, against the bare model on ready tensors."""

import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import torch

from benchmarks.common import data_file, load, print_table, take, timed
from benchmarks.feed import into_the_cache
from labelsift import Data
from labelsift.compute.devices import pick_device
from labelsift.pipeline.readable import profiled, readable
from labelsift_connectors.files import read_data

ROUNDS = 3


def row(title: str, data: Data) -> list[object]:
    """Ours reads, decodes and hashes each task, encodes it, and stores the result. Each side's best round counts."""
    medium, part = profiled(data, "whole"), readable(data, "whole")
    network = medium.encoder(None, None, "auto").network
    items = network.prepared([part.load(row) for row in range(len(part))])
    ready = [network.inputs([items[row] for row in batch]) for batch in network.batches(items)]

    @torch.inference_mode()
    def bare() -> None:
        with network.precision() or nullcontext():
            torch.cat([network.body(**batch).last_hidden_state[:, 0].clone() for batch in ready]).cpu()

    theirs, seconds = np.min([(timed(bare)[1], timed(lambda: into_the_cache(data))[1]) for _ in range(ROUNDS)], axis=0)
    speeds = (f"{len(data) / time:,.{0 if len(data) > 100 * time else 1}f}" for time in (seconds, theirs))
    return [f"{len(data):,} {title}, {network.device.type}", *speeds, f"{theirs / seconds:.0%}"]


def rows() -> Iterator[list[object]]:
    slow = pick_device().type == "cpu"
    with tempfile.TemporaryDirectory() as scratch, zipfile.ZipFile(data_file("flowers/flowers.zip")) as archive:
        archive.extractall(scratch)
        photos = read_data(Path(scratch))
        yield row("photos, DINOv2-small at 224 px", take(photos, range(192)) if slow else photos)
    yield row("texts, MiniLM", load("banking77/train.jsonl.gz", 4096 if slow else None))


if __name__ == "__main__":
    print_table(["Tasks a second", "labelsift", "Bare model", "Share"], rows())
