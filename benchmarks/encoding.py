"""Encoding from local files, against the bare model on ready tensors."""

import tempfile
from collections.abc import Iterator
from contextlib import nullcontext
from functools import partial
from pathlib import Path

import numpy as np
import torch

from benchmarks.common import print_table, spread, take, timed
from benchmarks.feed import into_the_cache, photos, texts
from labelsift import Data
from labelsift.compute.devices import pick_device
from labelsift.compute.products import quick_layers
from labelsift.media.image.encoder import DEFAULT_ENCODER, PHOTO_ENCODER
from labelsift.networks.batches import taken
from labelsift.pipeline.readable import profiled, readable
from labelsift_connectors.files import read_data

ROUNDS = 3
PHOTOS, TEXTS = (192, 4096) if pick_device().type == "cpu" else (20_000, 300_000)


def row(title: str, data: Data, name: str | None, most_ready: int) -> list[object]:
    """Ours reads, decodes and hashes each task, encodes it, and stores the result. The bare model gets a sample."""
    network = profiled(data, "whole").encoder(name, None, "auto").network
    sample = readable(take(data, np.linspace(0, len(data) - 1, min(len(data), most_ready), dtype=int)), "whole")
    items = network.prepared([sample.load(row) for row in range(len(sample))])
    ready = [network.inputs(taken(items, batch)) for batch in network.batches(items)]

    @torch.inference_mode()
    def bare() -> None:
        with network.precision() or nullcontext(), quick_layers(network.device):
            torch.cat([network.tower(**batch).last_hidden_state[:, 0].clone() for batch in ready]).cpu()

    bare()  # the first pass also chooses kernels
    work = partial(into_the_cache, data, name), bare, partial(into_the_cache, data, name, screen=True)
    seconds = np.array([[timed(one)[1] for one in work] for _ in range(ROUNDS)])
    speeds = ([len(data), len(sample), len(data)] / seconds).T
    ours, theirs, screened = (spread(own, ",.0f" if own.min() > 100 else ".1f") for own in speeds)
    return [f"{len(data):,} {title}", ours, theirs, spread(speeds[0] / speeds[1], ".0%"), screened]


def rows() -> Iterator[list[object]]:
    with tempfile.TemporaryDirectory() as folder:
        photos(Path(folder), PHOTOS)
        for title, name in (("DINOv2-small", DEFAULT_ENCODER), ("SigLIP 2", PHOTO_ENCODER)):
            yield row(f"photos, {title}", read_data(Path(folder)), name, 4096)
    yield row("texts, MiniLM", Data(texts=texts(TEXTS)), None, 65_536)


if __name__ == "__main__":
    print_table(
        [f"Tasks a second, {pick_device().type}", "labelsift", "Bare model", "Share", "With the screen"], rows()
    )
