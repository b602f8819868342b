"""What every model of boxes is: its answers, its doubt and its answer units all come from its detections."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from labelsift.compute.vectors import blocks
from labelsift.core import Array
from labelsift.models.base import BLOCK, StructuredModel
from labelsift.outputs import AnswerUnits
from labelsift_connectors.labels import Box, as_boxes, of_boxes

OVERHEAD = 4  # opening a picture costs an annotator about as much as this many boxes
WORTH_A_THOUGHT = 0.1  # weaker detections count for average precision alone


@dataclass(eq=False)
class BoxModel(StructuredModel):
    gives = frozenset({"model", "parts"})

    def found(self, rows: Array) -> list[list[Box]]:
        """Each picture's detections with their scores, the faint ones too."""
        raise NotImplementedError

    def answer_block(self, rows: Array) -> tuple[list[str], Array]:
        found = self.found(rows)
        return list(map(of_boxes, found)), np.array(list(map(_confidence, found)))

    def shown(self, answer: str) -> str:
        return of_boxes(as_boxes(answer))

    def doubt(self, rows: Array) -> Array:
        """The expected number of corrections for each box of work."""
        by_picture = (_scores(boxes) for block in blocks(rows, BLOCK) for boxes in self.found(block))
        return np.array([2 * np.minimum(own, 1 - own).sum() / (len(own) + OVERHEAD) for own in by_picture])

    def parts(self, rows: Array) -> AnswerUnits:
        """A unit is a detection, and its outcomes are that it is wrong or right. An empty picture has one blank."""
        found = [[box for box in boxes if (box.score or 0) >= WORTH_A_THOUGHT] for boxes in self.found(rows)]
        units = [box for boxes in found for box in boxes or [Box(0, 0, 0, 0, "", 0.0)]]
        scores, counts = np.array([box.score for box in units], float), np.array([max(len(own), 1) for own in found])
        return AnswerUnits(np.column_stack([1 - scores, scores]), counts, lambda unit: units[unit].name)


def _scores(boxes: Sequence[Box]) -> Array:
    scores = np.array([1 if box.score is None else box.score for box in boxes], float)
    return scores[scores >= WORTH_A_THOUGHT]


def _confidence(boxes: Sequence[Box]) -> float:
    """The F1 that the boxes it stands by would get if the scores were chances; of none, the chance of no object."""
    every, shown = _scores(boxes), _scores([box for box in boxes if not box.faint])
    return float(2 * shown.sum() / (len(shown) + every.sum()) if len(shown) else np.prod(1 - every))
