"""What lies around a picture: its nearest tasks in the pool, and whether good ones are among them."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from labelsift import compute
from labelsift.compute.vectors import at_most, blocks, unit
from labelsift.core import Array
from labelsift.outputs import Outputs

SAMPLE, AROUND, BLOCK = 4000, 10, 20_000
SMALLEST_CROWD = 0.01  # of the pool


def crowd_size(unlabelled: int, labelled: int, false_alarms: float) -> float:
    """So many neighbours seldom lack a labelled one by chance."""
    by_chance = math.log(false_alarms) / math.log(unlabelled / (unlabelled + labelled))
    return max(by_chance, SMALLEST_CROWD * unlabelled, AROUND)


@dataclass(frozen=True)
class Surroundings:
    """Tasks are named by their positions in `Outputs.judged`."""

    good: Array
    """The held-out tasks and their changed copies."""
    sample: Array
    """Of the pool."""
    rows: Array
    """Those two and the suspects, in order. The arrays below have an entry for each."""
    neighbours: Array
    """The nearest tasks of the sample."""
    crowded: Array
    """More of those are nearer than any good task than chance would bring about as often as `false_alarms`."""
    classes: Array
    """Of the nearest good task."""

    def at(self, tasks: Array | int) -> Array:
        """Where these tasks are in the arrays."""
        return np.asarray(np.searchsorted(self.rows, tasks))

    @classmethod
    def of(cls, outputs: Outputs, suspects: Array, size: int, false_alarms: float) -> Self:
        judged, held, device = outputs.judged, len(outputs.basis.held), outputs.device
        good, sample = np.r_[:held, held + size : len(judged.labels)], held + at_most(size, SAMPLE, outputs.seed)
        rows = np.union1d(suspects, np.concatenate([good, sample]))
        others, known = (unit(judged.take(which).embeddings) for which in (sample, good))
        crowd, parts = crowd_size(len(sample), held, false_alarms), []  # copies add no chances
        for part in blocks(rows, BLOCK):
            vectors = unit(judged.take(part).embeddings)
            closest, nearest = compute.nearest(vectors, known, 1, device=device)
            cosines, found = compute.nearest(vectors, others, math.ceil(2 * crowd) + 1, device=device)
            itself = sample[found] == part[:, None]
            first = np.take_along_axis(found, np.argsort(itself, axis=1, kind="stable")[:, :AROUND], 1)
            parts.append((sample[first], ((cosines > closest) & ~itself).sum(1), good[nearest[:, 0]]))
        neighbours, nearer, like = map(np.concatenate, zip(*parts, strict=True))
        crowded = (nearer + nearer[np.searchsorted(rows, neighbours)].mean(1)) / 2 >= crowd
        classes = judged.labels[like] * ("probs" in outputs.offers)  # other kinds of label do not group pictures
        return cls(good, sample, rows, neighbours, crowded, classes)
