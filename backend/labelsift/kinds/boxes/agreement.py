"""One label from several annotators' boxes."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from labelsift.kinds.boxes.matching import corners, paired
from labelsift_connectors.labels import Box, as_boxes, of_boxes

NEAR = 0.3  # two people's boxes around one small object often overlap by less than a half


def merged(labels: Sequence[str]) -> str | None:
    """A box for each object that most annotators marked, or None for a tie.

    People overlook an object more often than they invent one. So objects that exactly half of them marked are kept,
    unless those outnumber the agreed ones. That is a tie. So is an object with no commonest class, and so are labels
    that share under half of the objects that they usually have.
    """
    if len(labels) < 2:
        return labels[0] if labels else None
    kept = [drawn for drawn in _objects(labels) if 2 * len(drawn) >= len(labels)]
    halves = sum(2 * len(drawn) == len(labels) for drawn in kept)
    usual = np.median([len(as_boxes(label)) for label in labels])
    if 2 * halves > len(kept) or 2 * len(kept) < usual or any(map(_is_tied, kept)):
        return None
    return of_boxes(map(_middle, kept))


def _objects(labels: Sequence[str]) -> list[list[Box]]:
    """For each object, the boxes drawn around it: at most one from each label. The labels' order does not matter."""
    objects: list[list[Box]] = []
    for boxes in map(as_boxes, sorted(labels)):
        partners = dict(paired(boxes, list(map(_middle, objects)), NEAR))
        for n, box in enumerate(boxes):
            if n in partners:
                objects[partners[n]].append(box)
            else:
                objects.append([box])
    return objects


def _is_tied(drawn: Sequence[Box]) -> bool:
    counts = [count for _, count in Counter(box.name for box in drawn).most_common(2)]
    return len(counts) == 2 and counts[0] == counts[1]


def _middle(drawn: Sequence[Box]) -> Box:
    left, top, right, bottom = np.median(corners(drawn), axis=0).tolist()
    return Box(left, top, right, bottom, Counter(box.name for box in drawn).most_common(1)[0][0])
