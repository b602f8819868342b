"""How the time of `rank` grows from 50,000 to 500,000 tasks, on activations in ten loose clusters.

Such vectors are the hard case for an approximate search: within a cluster, all are about equally far apart. The model
is the nearest centre by a part of the dimensions, so its failures are those that neighbours can reveal.
"""

import sys
from collections.abc import Iterator
from unittest.mock import patch

import numpy as np

import labelsift
from benchmarks.common import print_table, timed
from labelsift.compute import neighbours
from labelsift.evaluation.failures import apfd
from labelsift.models.head import softmax

SIZES, WIDTH, CLASSES, SEEN = (50_000, 500_000), 128, 10, 64
BOTH = 150_000  # searched approximately by default, and small enough to search exactly


def pool_of(count: int) -> tuple[labelsift.Data, np.ndarray]:
    """And which tasks the model gets wrong."""
    random = np.random.default_rng(0)
    centres, truth = 0.4 * random.standard_normal((CLASSES, WIDTH), np.float32), random.integers(CLASSES, size=count)
    vectors = centres[truth] + random.standard_normal((count, WIDTH), np.float32)
    probs = softmax(vectors[:, :SEEN] @ centres[:, :SEEN].T - np.square(centres[:, :SEEN]).sum(1) / 2)
    return labelsift.Data(probs=probs, activations=vectors), probs.argmax(1) != truth


def ranked(count: int, selector: str) -> tuple[float, float]:
    """The APFD in percent, and the seconds."""
    pool, wrong = pool_of(count)
    ranking, seconds = timed(lambda: labelsift.rank(pool, selector=selector))
    return 100 * apfd(wrong[ranking.order]), seconds


def growth_rows(selectors: list[str]) -> Iterator[list[object]]:
    for selector in selectors:
        ranked(1000, selector)  # imports are not timed
        (_, small), (_, large) = (ranked(count, selector) for count in SIZES)
        yield [selector, small, large, f"{large / small:.1f}×"]


def search_rows() -> Iterator[list[object]]:
    yield ["approximate", *ranked(BOTH, "nns")]
    with patch.object(neighbours, "EXACT", BOTH):
        yield ["exact", *ranked(BOTH, "nns")]


if __name__ == "__main__":
    asked = sys.argv[1:] or ["nns", "errors", "coverage", "search"]
    header = ["Seconds", *(f"{count:,} tasks" for count in SIZES), "Growth"]
    print_table(header, growth_rows([name for name in asked if name != "search"]))
    if "search" in asked:
        print_table([f"`nns` on {BOTH:,} tasks", "APFD", "Seconds"], search_rows())
