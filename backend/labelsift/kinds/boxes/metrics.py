"""Average precision as COCO defines it, with weights for pictures, so that they can be resampled."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from labelsift.compute.vectors import blocks
from labelsift.core import Array
from labelsift.evaluation.intervals import Estimate, effective_size
from labelsift.evaluation.metrics import resampled
from labelsift.kinds.boxes.matching import corners, overlaps
from labelsift_connectors.labels import Box, as_boxes

OVERLAPS, RECALLS = np.linspace(0.5, 0.95, 10), np.linspace(0, 1, 101)
LOOSE, STRICT = 1, len(OVERLAPS)
CELLS = 2_000_000  # draws × detections at a time


class Ranked(NamedTuple):
    """The detections of one class in all pictures, the surest first."""

    pictures: Array
    """Where each is."""
    hits: Array
    """`OVERLAPS` × detections: whether it is the first on a labelled box."""
    wanted: Array
    """For each picture, how many boxes of the class its label has."""


@dataclass(frozen=True)
class AveragePrecision:
    """The mean over the classes that the labels hold. Without any box it is 0, and its interval spans everything."""

    name: str
    levels: int
    """How many of the `OVERLAPS` it is averaged over."""
    only: str | None = None
    """A class to judge alone."""
    error = False

    def of(self, answers: Sequence[str], labels: Sequence[str]) -> float:
        return float(self._under(self._classes(answers, labels), np.ones((1, len(labels))))[0])

    def estimate(self, answers: Sequence[str], labels: Sequence[str], weights: Array) -> Estimate:
        return self._resampled([answers], labels, weights)

    def change(self, before: Sequence[str], after: Sequence[str], labels: Sequence[str], weights: Array) -> Estimate:
        return self._resampled([before, after], labels, weights)

    def _resampled(self, sides: list[Sequence[str]], labels: Sequence[str], weights: Array) -> Estimate:
        """A rare class is only as well known as the pictures that hold it allow."""
        ranked = [self._classes(answers, labels) for answers in sides]
        holding = np.any([np.zeros(len(labels)), *(one.wanted for one in ranked[0])], axis=0)
        size = effective_size(weights[holding]) if holding.any() else 0
        return resampled([partial(self._under, classes) for classes in ranked], weights / weights.max(), size)

    def _classes(self, answers: Sequence[str], labels: Sequence[str]) -> list[Ranked]:
        return [one for name, one in _ranked(tuple(answers), tuple(labels)).items() if self.only in (None, name)]

    def _under(self, classes: list[Ranked], draws: Array) -> Array:
        total = np.zeros(len(draws))
        for ranked in classes:
            for part in blocks(np.arange(len(draws)), CELLS // (len(ranked.pictures) + 1) + 1):
                total[part] += _average_precision(ranked, self.levels, draws[part])
        return total / max(len(classes), 1)


def _average_precision(ranked: Ranked, levels: int, draws: Array) -> Array:
    """For each row of weights: the mean, over `RECALLS`, of the best precision at that recall or a higher one."""
    counted, wanted = draws[:, ranked.pictures], draws @ ranked.wanted
    given, total = counted.cumsum(1), np.zeros(len(draws))
    for hits in ranked.hits[:levels]:
        found = counted[:, hits].cumsum(1)
        best = np.maximum.accumulate((found / given[:, hits])[:, ::-1], axis=1)[:, ::-1]
        recall = found / wanted[:, None]
        reached = np.searchsorted(RECALLS, np.where(recall > 1 - 1e-9, 1, recall), side="right")
        total += (best * np.diff(reached, axis=1, prepend=0)).sum(1)
    return total / (levels * len(RECALLS))


@lru_cache(maxsize=2)  # every metric and class asks for the same two models in turn
def _ranked(answers: tuple[str, ...], labels: tuple[str, ...]) -> dict[str, Ranked]:
    """For each class that the labels hold."""
    truth: dict[str, dict[int, list[Box]]] = defaultdict(lambda: defaultdict(list))
    said: dict[str, dict[int, list[Box]]] = defaultdict(lambda: defaultdict(list))
    for picture, (answer, label) in enumerate(zip(answers, labels, strict=True)):
        for box in as_boxes(label):
            truth[box.name][picture].append(box)
        for box in sorted(as_boxes(answer, faint=True), key=lambda box: -box.confidence):
            said[box.name][picture].append(box)
    ranked = {}
    for name, wanted in truth.items():
        pictures = np.array([picture for picture, boxes in said[name].items() for _ in boxes], int)
        order = np.argsort([-box.confidence for boxes in said[name].values() for box in boxes], kind="stable")
        hits = [_hits([], []), *(_hits(boxes, wanted[picture]) for picture, boxes in said[name].items())]
        counts = np.array([len(wanted[picture]) for picture in range(len(labels))], float)
        ranked[name] = Ranked(pictures[order], np.hstack(hits)[:, order], counts)
    return ranked


def _hits(detections: Sequence[Box], wanted: Sequence[Box]) -> Array:
    """`OVERLAPS` × detections. Each in turn takes the labelled box that it overlaps most, of those still free."""
    overlap = overlaps(corners(detections), corners(wanted))
    hits, free = np.zeros((len(OVERLAPS), len(detections)), bool), np.ones((len(OVERLAPS), len(wanted)), bool)
    for n in np.flatnonzero((overlap >= OVERLAPS[0]).any(1)):
        offered = overlap[n] * free
        hits[:, n] = offered.max(1) >= OVERLAPS
        free[hits[:, n], offered.argmax(1)[hits[:, n]]] = False
    return hits
