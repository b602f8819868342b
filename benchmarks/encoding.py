"""Encoding from local files, against the bare model on ready tensors."""

import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch

from benchmarks.common import data_file, load, print_table, take, timed
from labelsift import Data
from labelsift.cycle.inputs import modality_of, read_part
from labelsift.models.batches import BATCH
from labelsift.models.corpus import Corpus
from labelsift.models.encoders import choose_encoder
from labelsift.models.networks import load_encoder
from labelsift_connectors.files import read_data


def row(title: str, data: Data, cache: Path) -> list[object]:
    """Ours reads, decodes and hashes each task, encodes it, and stores the result."""
    look = (part := read_part(data, "whole")).look()
    encoder = choose_encoder(None, modality_of(data), look=look, size=None, device="auto")
    network, contents = load_encoder(encoder), [part.load(row) for row in range(len(part))]
    contents.sort(key=lambda content: len(content) if isinstance(content, str) else 0)
    ready = [network._inputs(contents[at : at + BATCH]) for at in range(0, len(contents), BATCH)]

    @torch.inference_mode()
    def bare(batches: list[dict[str, torch.Tensor]]) -> None:
        for batch in batches:
            network.body(**{name: value.to(network.device) for name, value in batch.items()}).last_hidden_state.cpu()

    def ours() -> None:
        part = read_part(data, "whole")
        Corpus(modality_of(data), part.keys, part.load, encoder, cache, look).prepare(encoder, np.arange(len(part)))

    bare(ready[:1])
    (_, theirs), (_, seconds) = timed(lambda: bare(ready)), timed(ours)
    return [title, len(data) / seconds, len(data) / theirs, f"{theirs / seconds:.0%}"]


def rows() -> Iterator[list[object]]:
    with tempfile.TemporaryDirectory() as scratch, zipfile.ZipFile(data_file("flowers/flowers.zip")) as archive:
        archive.extractall(folder := Path(scratch, "photos"))
        yield row("256 photos, DINOv2-small at 224 px", take(read_data(folder), range(256)), Path(scratch))
        yield row("4,096 texts, MiniLM", load("banking77/train.jsonl.gz", 4096), Path(scratch))


if __name__ == "__main__":
    print_table(["Tasks a second", "labelsift", "Bare model", "Share"], rows())
