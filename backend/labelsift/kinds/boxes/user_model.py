"""The user's own detector as the model under test."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from labelsift.core import Array
from labelsift.kinds.boxes.matching import corners
from labelsift.kinds.boxes.model import BoxModel
from labelsift.kinds.class_map import class_matrix, match
from labelsift.models.base import Trainable
from labelsift.networks import UserNetwork
from labelsift_connectors.labels import Box, as_boxes

STOOD_BY = 0.5  # the score from which Hugging Face's pipeline reports a box


@dataclass(eq=False)
class UserDetector(BoxModel):
    network: UserNetwork
    meanings: Sequence[str | None]
    """For each of its outputs, our class. The detections of an output that has none are dropped."""
    is_users = True

    def found(self, rows: Array) -> list[list[Box]]:
        return list(map(self._boxes, self.corpus.read(self.network, "detections", rows)))

    def _boxes(self, detections: Array) -> list[Box]:
        """Some detectors give one box for several outputs. If those mean one class, the first and surest counts."""
        boxes: dict[tuple[object, ...], Box] = {}
        for left, top, right, bottom, output, score in detections.tolist():
            if name := self.meanings[int(output)]:
                box = Box(left, top, right, bottom, name, score, score < STOOD_BY)
                boxes.setdefault(box[:5], box)
        return list(boxes.values())

    def trainable(self, codes: Array) -> Trainable:
        """A class is taught as the first output that means it."""
        import torch

        detector: Any = self.network.network.copied()

        def loss(rows: Array) -> torch.Tensor:
            losses = []
            for row, label in zip(rows.tolist(), self.labels_of(codes[rows]), strict=True):
                boxes = [box for box in as_boxes(label) if box.name in self.meanings]
                outputs = [self.meanings.index(box.name) for box in boxes]
                losses.append(detector.loss(self.corpus.load(row), corners(boxes), outputs))
            return torch.stack(losses).mean()

        return Trainable(detector.body, loss)


def meanings_of(outputs: Sequence[str], classes: Sequence[str], class_map: str | None) -> list[str | None]:
    """A general detector knows more classes than a project has. It needs no `class_map` if it knows all of those."""
    columns = match(outputs, classes)
    if class_map or len(set(columns) - {-1}) < len(classes):
        matrix = class_matrix(outputs, classes, class_map, fewest=1)
        columns = matrix.argmax(1) - ~matrix.any(1)
    return [classes[column] if column >= 0 else None for column in columns]
