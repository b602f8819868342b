"""DSA against dnn-tip, and NNS against a bare exact faiss search, on LeNet-5's activations for Fashion-MNIST."""

from collections.abc import Callable, Iterator

import faiss
import numpy as np
from dnn_tip.surprise import DSA

from benchmarks.common import outputs_of, print_table, timed
from benchmarks.failures import Subject
from labelsift import selectors
from labelsift.compute.vectors import unit

PART = 500


def best_of_three(work: Callable[[], object]) -> float:
    return min(timed(work)[1] for _ in range(3))


def rows() -> Iterator[list[object]]:
    subject = Subject.of("fashion_mnist", "lenet5", 25)
    outputs = outputs_of(subject.pool, subject.reference, subject.model)
    pool, reference = outputs.pool, outputs.reference

    def ours(name: str) -> float:
        selector = selectors.find(name)
        return best_of_three(lambda: selectors.run(selector, outputs, selector.options()))

    seconds = ours("dsa")
    peer = DSA(reference.activations, reference.predicted)
    theirs, part = timed(lambda: peer(pool.activations[:PART], pool.predicted[:PART]))
    close = np.isclose(selectors.run(selectors.find("dsa"), outputs, None).values[:PART], theirs, rtol=1e-3).mean()
    whole = part * len(pool) / PART
    yield [
        f"`dsa`, {len(pool):,} × {len(reference):,}",
        seconds,
        f"dnn-tip, from {PART} tasks ({close:.1%} agree)",
        whole,
        f"{whole / seconds:,.0f}× as fast",
    ]

    vectors, seconds = unit(pool.activations), ours("nns")
    index = faiss.IndexFlatIP(vectors.shape[1])
    index.add(vectors)
    bare = best_of_three(lambda: index.search(vectors, 11))
    yield [
        f"`nns`, {len(pool):,} tasks",
        seconds,
        "faiss `IndexFlatIP` search",
        bare,
        f"{seconds / bare:.2f}× the time",
    ]


if __name__ == "__main__":
    print_table(["Ours", "Seconds", "Peer", "Seconds", "Ratio"], rows())
