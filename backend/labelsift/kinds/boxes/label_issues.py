"""Boxes worth a second look: missed, misnamed and spurious ones, by answers that were made without the labels.

A model's word counts for as much as the other labels bear it out, for that class, score and size. So a class
that it barely knows raises no doubts, and its scores may be on any scale.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from types import EllipsisType
from typing import NamedTuple

import numpy as np

from labelsift.core import Array
from labelsift.evaluation.label_issues import LabelIssue
from labelsift.kinds.boxes.matching import SAME_OBJECT, areas, corners, overlaps, shared_areas
from labelsift.kinds.boxes.naming import Signs, class_chances, share_of_faults
from labelsift_connectors.labels import Box, as_boxes, of_boxes

NEAR = 0.3  # the overlap from which a box is at worst badly drawn
TOUCHING = 0.1
INSIDE = 0.7  # a box with this share of its area in another of its class is a part, or that one a group
MISSED, SPURIOUS = 0.05, 0.005  # the least shares of objects that people overlook, and of boxes around nothing
KNOWN = 0.7  # a model that sees less than this share of some sort of box does not know that sort
LISTED = 0.25  # the chance from which a fault is worth a look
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
    """The surest first."""
    drawn: list[Box]

    @cached_property
    def overlap(self) -> Array:
        return overlaps(corners(self.detections), corners(self.drawn))

    @cached_property
    def nesting(self) -> Array:
        """The share of the smaller box that lies in the larger."""
        ours, theirs = corners(self.detections), corners(self.drawn)
        return np.asarray(shared_areas(ours, theirs) / np.minimum(areas(ours)[:, None], areas(theirs)))

    @cached_property
    def alike(self) -> Array:
        same = [[found.name == box.name for box in self.drawn] for found in self.detections]
        return np.array(same, bool).reshape(self.overlap.shape)

    @cached_property
    def partners(self) -> Array:
        """Each detection in turn takes the box of its class that it overlaps most, of those still free."""
        offered, taken = self.overlap * self.alike, np.zeros(self.overlap.shape, bool)
        for n in np.flatnonzero((offered >= NEAR).any(1)):
            if offered[n, best := offered[n].argmax()] >= NEAR:
                taken[n, best], offered[:, best] = True, 0
        return taken

    @cached_property
    def objects(self) -> Array:
        """The detections that no box but their partner accounts for. One without a partner was missed, or is wrong."""
        near = self.alike & ((self.overlap >= NEAR) | (self.nesting >= INSIDE))
        return np.flatnonzero(~((near | (self.overlap >= SAME_OBJECT)) & ~self.partners).any(1))

    @cached_property
    def seen(self) -> Array:
        """For each drawn box, whether the model finds anything there, however faintly."""
        return np.asarray((self.overlap >= TOUCHING).any(0))

    def signs(self, codes: Mapping[str, int]) -> Signs:
        given = np.array([codes[box.name] for box in self.drawn], int)
        evidence = np.zeros((len(codes), len(given)))
        for box, fit in zip(self.detections, self.overlap * (self.nesting >= SAME_OBJECT), strict=True):
            evidence[codes[box.name]] = np.maximum(evidence[codes[box.name]], box.confidence * fit)
        own = given[:, None] == np.arange(len(codes))
        return Signs(given, evidence.T, own.sum(0) - own)

    def missed(self, chances: Array, renamed: Sequence[Box]) -> Iterator[Fault]:
        """`chances` are, for each of the `objects`, that it is real though it has no partner."""
        edges = corners(self.detections)
        taken = np.asarray(self.partners.any(1) | (overlaps(edges, corners(renamed)) >= NEAR).any(1))
        for n, chance in zip(self.objects, chances, strict=True):
            if chance >= LISTED and not taken[n]:
                taken |= overlaps(edges[[n]], edges)[0] >= NEAR
                yield Fault(chance, None, self.detections[n]._replace(score=None, faint=False))

    def wrongly_drawn(self, empty: Array, chances: Array, classes: Sequence[str]) -> Iterator[Fault]:
        """For each drawn box, the chance that it is `empty` if it is not `seen`, and the `chances` of the classes."""
        for box, seen, spurious, own in zip(self.drawn, self.seen, empty, chances, strict=True):
            others = own * (np.array(classes) != box.name)
            if not seen:
                yield Fault(spurious, box, None)
            elif others.any():
                yield Fault(others.sum(), box, box._replace(name=classes[others.argmax()]))


def box_issues(answers: Sequence[str], labels: Sequence[str]) -> list[LabelIssue]:
    """A picture's score is the chance that it has one of its faults. Its suggestion is its label with those mended."""
    drawn = list(map(as_boxes, labels))
    codes = {name: code for code, name in enumerate(sorted({box.name for boxes in drawn for box in boxes}))}
    found = ([box for box in as_boxes(answer, faint=True) if box.name in codes] for answer in answers)
    pictures = list(map(_Picture, (sorted(own, key=lambda box: -box.confidence) for own in found), drawn))
    real, empty = _chances_of_missed(pictures), _chances_of_spurious(pictures)
    chances, issues = class_chances([one.signs(codes) for one in pictures]), []
    for position, picture in enumerate(pictures):
        doubted = picture.wrongly_drawn(empty[position], chances[position], list(codes))
        faults = [one for one in doubted if one.score >= LISTED]
        faults += picture.missed(real[position], [one.mended for one in faults if one.mended])
        if faults:
            issues.append(_issue(position, picture.drawn, sorted(faults, key=lambda one: -one.score)))
    return issues


def _issue(position: int, drawn: Sequence[Box], faults: Sequence[Fault]) -> LabelIssue:
    mended = set(drawn) - {one.drawn for one in faults} | {one.mended for one in faults if one.mended}
    more = [f"and {len(faults) - NAMED} more"] * (len(faults) > NAMED)
    reason = "; ".join([*(fault.words for fault in faults[:NAMED]), *more])
    return LabelIssue(position, float(1 - np.prod([1 - one.score for one in faults])), of_boxes(mended), reason)


def _chances_of_missed(pictures: Sequence[_Picture]) -> list[Array]:
    objects = [[one.detections[n] for n in one.objects] for one in pictures]
    drawn = np.concatenate([np.zeros(0, bool), *(one.partners[one.objects].any(1) for one in pictures)])
    trust = _how_often(objects, drawn)
    sure = trust >= KNOWN
    return _by_picture(_against(share_of_faults(trust[sure], drawn[sure], MISSED), trust), objects)


def _chances_of_spurious(pictures: Sequence[_Picture]) -> list[Array]:
    """A model overlooks an object no more often than it misplaces one. Unseen boxes beyond that rate are spurious."""
    drawn = [one.drawn for one in pictures]
    best = np.concatenate([np.zeros(0), *(one.overlap.max(0, initial=0) for one in pictures)])
    visible, placed = _how_often(drawn, best >= TOUCHING), _how_often(drawn, best >= SAME_OBJECT, best >= TOUCHING)
    beyond = (1 - (1 - placed) / (1 - visible)) * (visible >= KNOWN)
    return _by_picture(np.maximum(_against(SPURIOUS, visible), beyond), drawn)


def _by_picture(values: Array, boxes: Sequence[Sequence[Box]]) -> list[Array]:
    return np.split(values, np.cumsum(list(map(len, boxes)))[:-1])


def _against(share: float, agreed: Array) -> Array:
    """The chance that a label which differs from the model is wrong, if a `share` of all are and so many agree."""
    return np.asarray(share * agreed / (share * agreed + 1 - agreed))


def _how_often(boxes: Sequence[Sequence[Box]], outcomes: Array, among: Array | EllipsisType = ...) -> Array:
    """For each box of each picture: how often the outcome holds for one of that class, size and score."""
    from scipy.special import logit
    from sklearn.linear_model import LogisticRegression

    held, every = outcomes[among], [box for own in boxes for box in own]
    chances = np.full(len(every), (held.sum() + 1) / (len(held) + 2))
    if held.any() and not held.all():
        names, codes = np.unique([box.name for box in every], return_inverse=True)
        scores = np.clip([box.confidence for box in every], 1e-3, 1 - 1e-3)
        values = np.column_stack([logit(scores), np.log(areas(corners(every)))])
        features = np.column_stack([values - values.mean(0), codes[:, None] == np.arange(len(names))])
        chances = LogisticRegression(max_iter=500).fit(features[among], held).predict_proba(features)[:, 1]
    return chances


def _place(box: Box) -> str:
    across, down = (min(int(1.5 * (low + high)), 2) for low, high in ((box.left, box.right), (box.top, box.bottom)))
    place = f"{('top', '', 'bottom')[down]} {('left', '', 'right')[across]}".strip()
    return f"at the {place}" if place else "in the middle"
