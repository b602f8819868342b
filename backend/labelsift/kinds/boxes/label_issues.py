"""Boxes worth a second look: missed, misnamed and spurious ones, by answers that were made without the labels.

A model's word counts for as much as the other labels bear it out, for that class and that score or size. So a class
that it barely knows raises no doubts, and its scores may be on any scale.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from labelsift.core import Array
from labelsift.evaluation.label_issues import LabelIssue
from labelsift.kinds.boxes.matching import SAME_OBJECT, areas, corners, overlaps, shared_areas
from labelsift_connectors.labels import Box, as_boxes, of_boxes

NEAR = 0.3  # the overlap from which a box is at worst badly drawn
TOUCHING = 0.1
INSIDE = 0.7  # a box with this share of its area in another of its class is a part, or that one a group
SPURIOUS_ODDS = 0.2  # people draw a box around nothing less often than they overlook or misname an object
LISTED = 0.7
NAMED = 3  # faults in one reason


class Fault(NamedTuple):
    score: float
    drawn: Box | None
    """None if it was missed."""
    mended: Box | None
    """None if it is spurious."""

    @property
    def words(self) -> str:
        if self.drawn and self.mended:
            return f"misnamed: “{self.drawn.name}” {_place(self.drawn)} looks like “{self.mended.name}”"
        if self.drawn:
            return f"spurious: the model sees nothing in “{self.drawn.name}” {_place(self.drawn)}"
        assert self.mended
        return f"missed: “{self.mended.name}” {_place(self.mended)} has no box"


@dataclass(frozen=True, eq=False)
class _Picture:
    """Its matrices are detections × drawn boxes."""

    detections: list[Box]
    drawn: list[Box]

    @cached_property
    def overlap(self) -> Array:
        return overlaps(corners(self.detections), corners(self.drawn))

    @cached_property
    def alike(self) -> Array:
        same = [[found.name == box.name for box in self.drawn] for found in self.detections]
        return np.array(same, bool).reshape(self.overlap.shape)

    @cached_property
    def borne_out(self) -> Array:
        """For each detection, whether a box of its class was drawn there."""
        ours, theirs = corners(self.detections), corners(self.drawn)
        nested = shared_areas(ours, theirs) >= INSIDE * np.minimum(areas(ours)[:, None], areas(theirs))
        return np.asarray((self.alike & ((self.overlap >= NEAR) | nested)).any(1))

    @cached_property
    def seen(self) -> Array:
        """For each drawn box, whether the model finds anything there, however faintly."""
        return np.asarray((self.overlap >= TOUCHING).any(0))

    def faults(self, trust: Array, visible: Array) -> Iterator[Fault]:
        """`trust` is the chance that each detection is right, and `visible` that a true box like each is `seen`."""
        scores, taken = np.array([box.confidence for box in self.detections]), np.zeros(len(self.detections), bool)
        for n, box in enumerate(self.drawn):
            rivals = trust * ((self.overlap[:, n] >= SAME_OBJECT) & ~self.borne_out)
            if rivals.any():
                best, own = rivals.argmax(), scores[self.alike[:, n] & (self.overlap[:, n] >= NEAR)].max(initial=0)
                lead = 1 - own / max(scores[best], 1e-9)
                yield Fault(rivals[best] * max(lead, 0), box, box._replace(name=self.detections[best].name))
            elif not self.seen[n]:
                odds = SPURIOUS_ODDS * visible[n]
                yield Fault(odds / (odds + 1 - visible[n]), box, None)
        edges, free = corners(self.detections), ~self.borne_out & (self.overlap < SAME_OBJECT).all(1)
        for n in np.flatnonzero(free)[np.argsort(-trust[free], kind="stable")]:
            if not taken[n]:
                taken |= overlaps(edges[[n]], edges)[0] >= NEAR
                yield Fault(trust[n], None, self.detections[n]._replace(score=None, faint=False))


def box_issues(answers: Sequence[str], labels: Sequence[str]) -> list[LabelIssue]:
    """A picture's score is that of its likeliest fault, and its suggestion is its label with the faults mended."""
    pairs = zip(answers, labels, strict=True)
    pictures = [_Picture(as_boxes(answer, faint=True), as_boxes(label)) for answer, label in pairs]
    found, drawn = [one.detections for one in pictures], [one.drawn for one in pictures]
    scores = np.clip([box.confidence for boxes in found for box in boxes], 1e-3, 1 - 1e-3)
    sizes = np.log(areas(corners([box for boxes in drawn for box in boxes])))
    trust = _chances(found, np.log(scores / (1 - scores)), [one.borne_out for one in pictures])
    visible = _chances(drawn, sizes, [one.seen for one in pictures])
    issues = []
    for position, picture in enumerate(pictures):
        faults = [fault for fault in picture.faults(trust[position], visible[position]) if fault.score >= LISTED]
        if faults := sorted(faults, key=lambda fault: -fault.score):
            mended = set(picture.drawn) - {one.drawn for one in faults} | {one.mended for one in faults if one.mended}
            more = [f"and {len(faults) - NAMED} more"] * (len(faults) > NAMED)
            reason = "; ".join([*(fault.words for fault in faults[:NAMED]), *more])
            issues.append(LabelIssue(position, float(faults[0].score), of_boxes(mended), reason))
    return issues


def _chances(boxes: Sequence[Sequence[Box]], values: Array, outcomes: Sequence[Array]) -> list[Array]:
    """For each picture's boxes: how often the outcome holds for a box of that class with such a value."""
    from sklearn.linear_model import LogisticRegression

    held = np.concatenate([np.zeros(0, bool), *outcomes])
    chances = np.full(len(held), (held.sum() + 1) / (len(held) + 2))
    if held.any() and not held.all():
        names, codes = np.unique([box.name for own in boxes for box in own], return_inverse=True)
        features = np.column_stack([values - values.mean(), codes[:, None] == np.arange(len(names))])
        chances = LogisticRegression(max_iter=500).fit(features, held).predict_proba(features)[:, 1]
    return np.split(chances, np.cumsum(list(map(len, boxes)))[:-1])


def _place(box: Box) -> str:
    across, down = (min(int(1.5 * (low + high)), 2) for low, high in ((box.left, box.right), (box.top, box.bottom)))
    place = f"{('top', '', 'bottom')[down]} {('left', '', 'right')[across]}".strip()
    return f"at the {place}" if place else "in the middle"
