"""Table 2 of the NNS paper (Bao et al., 2023), model A: APFD of each selector on 41,200 tasks."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

import labelsift
from benchmarks.common import join, load, print_table, take
from benchmarks.lenet import trained

LABELS = 1000
# Row: selector, options, and the paper's figures for MNIST and Fashion-MNIST.
ROWS = [
    ("gini", {}, (94.89, 83.36)),
    ("maxp", {}, (94.88, 83.34)),
    ("margin", {}, (94.86, 83.21)),
    ("entropy", {}, (94.90, 83.36)),
    ("nns", {}, (96.48, 84.09)),
    ("nns", {"measure": "maxp"}, (96.52, 84.09)),
    ("nns", {"measure": "margin"}, (96.48, 83.93)),
    ("nns", {"measure": "entropy"}, (96.33, 83.89)),
    ("nns", {"representation": "encoder"}, (95.68, 84.11)),
    ("dsa", {}, (90.81, 77.94)),
    ("lsa", {}, (89.46, 70.48)),
    ("mdsa", {}, (89.89, 68.05)),
    ("mlsa", {}, (89.67, 69.83)),
    ("mmdsa", {}, (78.25, 61.57)),
    ("bald", {}, ("", "")),
    ("variation-ratio", {}, ("", "")),
    ("coverage", {}, ("", "")),
    ("random", {}, ("", "")),
]


@dataclass
class Subject:
    model: str
    reference: labelsift.Data
    spare: labelsift.Data
    pool: labelsift.Data

    @classmethod
    def of(cls, name: str, kind: str, epochs: int) -> "Subject":
        """The paper's sizes: 20,000 to train on, 7,800 that may have labels, and 41,200 to rank."""
        data = join(load(f"{name}/train.npz"), load(f"{name}/test.npz"))
        order = np.random.default_rng(0).permutation(len(data))
        reference, spare, pool = (take(data, rows) for rows in (order[:20000], order[21000:28800], order[28800:]))
        return cls(trained(name, kind, reference, epochs), reference, spare, pool)

    def failed(self, selector: str, options: dict[str, object], labels: int = 0) -> np.ndarray:
        ranking = labelsift.rank(
            self.pool,
            reference=self.reference,
            labeled=take(self.spare, range(labels)),
            selector=selector,
            options={"model": self.model, "screen": False, **options},
        )
        truth = self.pool.label_names()
        return np.array([line.predicted != truth[line.id] for line in ranking])

    def own_queue(self) -> float:
        """It ranks again after each 200 labels that it asked for itself, and those places count too."""
        result = labelsift.simulate(
            self.pool,
            reference=self.reference,
            selectors=["errors"],
            batch=200,
            budget=LABELS + 200,
            seeds=1,
            options={"model": self.model, "screen": False},
        )
        return 100 * result.failures["errors"].apfd


def subjects() -> list[Subject]:
    """Trained for about as long as it takes to reach the accuracy of the paper's models."""
    return [Subject.of("mnist", "lenet1", 4), Subject.of("fashion_mnist", "lenet5", 25)]


def rows() -> Iterator[list[object]]:
    both = subjects()
    plain = [subject.failed("gini", {}) for subject in both]
    yield ["model accuracy", 100 * (1 - plain[0].mean()), 96.3, 100 * (1 - plain[1].mean()), 88.4]
    ideal = [100 * labelsift.apfd(np.sort(failed)[::-1]) for failed in plain]
    yield ["ideal order", ideal[0], 98.78, ideal[1], 93.67]
    for selector, options, paper in ROWS:
        ours = [100 * labelsift.apfd(subject.failed(selector, options)) for subject in both]
        yield [f"`{selector}` {' '.join(options.values())}".strip(), ours[0], paper[0], ours[1], paper[1]]
    for labels in (0, LABELS):
        ours = [100 * labelsift.apfd(subject.failed("errors", {}, labels)) for subject in both]
        yield [f"`errors`, {labels:,} random labels", ours[0], "", ours[1], ""]
    yield [f"`errors`, {LABELS:,} labels from its own queue", both[0].own_queue(), "", both[1].own_queue(), ""]


if __name__ == "__main__":
    print_table(["APFD (%)", "MNIST, LeNet-1", "paper", "Fashion-MNIST, LeNet-5", "paper"], rows())
