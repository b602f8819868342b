"""Train, screen and select on 100,000 and on 1,000,000 embeddings.

No real set here is that large, so the pools are noisy blends of Banking77's embeddings.
"""

import multiprocessing
import resource
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.common import load, print_table, run_of, timed, train_on
from labelsift import options
from labelsift.compute.neighbours import nearest
from labelsift.compute.vectors import unit
from labelsift.media.corpus import Corpus, Handling
from labelsift.networks.cache_names import arrays_of
from labelsift.pipeline.screen import screen
from labelsift.pipeline.select import select_for

LABELS = 2000


def stages(count: int) -> list[float]:
    """Runs in a process of its own, so that the peak of memory is this size's."""
    real, random = run_of(pool=load("banking77/train.jsonl.gz")), np.random.default_rng(0)
    vectors = unit(real.corpus.embeddings(real.pool))
    with tempfile.TemporaryDirectory() as folder:
        keys, source = [f"{row:032x}" for row in range(count)], random.integers(len(vectors), size=count)
        cache = arrays_of(Path(folder), real.corpus.encoder)
        for part in np.split(random.permutation(count), count // 50_000):  # a project is encoded in random order
            own = vectors[source[part]]
            blends = own + 0.3 * random.permutation(own) + 0.01 * random.standard_normal(own.shape, np.float32)
            cache.put([keys[row] for row in part], {"embeddings": blends.astype(np.float16)})
        file_run = replace(
            real,
            corpus=Corpus(
                Handling(frozenset({"embeddings", "layers"})), keys, real.corpus.load, real.corpus.encoder, Path(folder)
            ),
            labels={real.target: real.codes[source]},
            pool=np.arange(LABELS, count),
            labelled=np.arange(LABELS),
            centring_rows=np.arange(count),
        )
        chosen = options.for_ranking({}, None)
        train_on(real, np.arange(300))  # imports are not timed
        nearest(vectors[:9], vectors[:9], 1)
        model, training = timed(file_run.train)
        outputs = file_run.outputs(model)
        screened, screening = timed(lambda: screen(outputs, chosen))
        _, selecting = timed(lambda: select_for(outputs, screened, chosen))
    return [
        training,
        screening,
        selecting,
        training + screening + selecting,
        resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20,
    ]


def growth_rows() -> Iterator[list[object]]:
    found = []
    for count in (100_000, 1_000_000):
        with multiprocessing.get_context("spawn").Pool(1) as process:
            found.append(process.apply(stages, [count]))
        yield [f"{count:,}", *found[-1]]
    yield ["growth", *(f"{large / small:.1f}×" for small, large in zip(*found, strict=True))]


if __name__ == "__main__":
    print_table(["Pool", "Train, s", "Screen, s", "Select, s", "All, s", "Peak memory, GB"], growth_rows())
