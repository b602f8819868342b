"""The same work on this machine's CPU and on its GPU."""

import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

import labelsift
from benchmarks.common import load, print_table, run_of, take, timed, train_on
from labelsift.compute.devices import pick_device
from labelsift.compute.neighbours import nearest
from labelsift.compute.ssim import all_pairs
from labelsift.compute.vectors import unit
from labelsift.models.finetune.loop import Split, fine_tune


def ranking(name: str, labels: int) -> Callable[[str], float]:
    data = load(name)
    order = np.random.default_rng(0).permutation(len(data))
    return lambda _: timed(lambda: labelsift.rank(take(data, order[labels:]), labeled=take(data, order[:labels])))[1]


def fine_tuning(device: str) -> float:
    file_run = run_of(pool=load("banking77/test.jsonl.gz"))
    split = Split.of(file_run.corpus.keys_of, file_run.pool, file_run.reference)
    trainable = train_on(file_run, split.labelled, quick=True).trainable(file_run.codes)
    with tempfile.TemporaryDirectory() as folder:
        return timed(lambda: fine_tune(trainable, split, Path(folder), epochs=2, rate=None, seed=0))[1]


def rows() -> Iterator[list[object]]:
    """Each run starts with an empty cache. A first run on the GPU, which loads the libraries, does not count."""
    random = np.random.default_rng(0)
    pictures, vectors = random.integers(0, 256, (4000, 28, 28, 1), np.uint8), unit(random.normal(size=(50_000, 384)))
    work = {
        "`rank`, 750 photos with 300 labels": ranking("flowers/flowers.zip", 300),
        "`rank`, 10,003 texts with 2,000 labels": ranking("banking77/train.jsonl.gz", 2000),
        "`rank`, 364 pictures with boxes on 100": ranking("bccd", 100),
        "Fine-tuning MiniLM, two epochs of 3,080 texts": fine_tuning,
        "SSIM, 4,000 × 1,000 at 28 px": lambda device: timed(lambda: all_pairs(pictures, pictures[:1000], device))[1],
        "Exact neighbours, 50,000 × 384": lambda device: timed(lambda: nearest(vectors, vectors, 10, device=device))[1],
    }
    for title, run in work.items():
        seconds = {}
        for device in ("auto", "cpu", "auto"):
            with tempfile.TemporaryDirectory() as home:
                os.environ.update(LABELSIFT_DEVICE=device, LABELSIFT_HOME=home)
                seconds[device] = run(device)
        yield [title, seconds["cpu"], seconds["auto"], f"{seconds['cpu'] / seconds['auto']:.1f}×"]


if __name__ == "__main__":
    if pick_device().type == "cpu":
        sys.exit("PyTorch finds no GPU here, so there is nothing to compare.")
    os.environ["LABELSIFT_ENCODER_CHOICE"] = "small"  # or the GPU would get larger encoders
    print_table(["Seconds", "CPU", "GPU", "Speed-up"], rows())
