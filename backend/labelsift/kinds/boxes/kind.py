"""Boxes: how they are agreed on, scored and learned."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from labelsift.core import Array, Weights
from labelsift.evaluation.label_issues import LabelIssue
from labelsift.evaluation.metrics import f1
from labelsift.kinds.base import Kind, TrainingSet, last_votes
from labelsift.kinds.boxes.agreement import merged
from labelsift.kinds.boxes.detector import fit_detector, restore_detector
from labelsift.kinds.boxes.label_issues import box_issues
from labelsift.kinds.boxes.matching import compare
from labelsift.kinds.boxes.metrics import LOOSE, STRICT, AveragePrecision
from labelsift.kinds.boxes.user_model import UserDetector, meanings_of
from labelsift.kinds.class_map import output_names
from labelsift.media import Corpus
from labelsift.models.base import Model
from labelsift.networks import Encoder, UserNetwork
from labelsift_connectors.labels import Box, Vote, as_boxes, of_boxes


class Boxes(Kind):
    name = "boxes"
    has_boxes = slow_to_fit = True
    hub_purpose = "ForObjectDetection"
    reads = "patches"
    offers = (Kind.offers - {"texts"}) | {"images", "parts", "objects"}
    metrics = (AveragePrecision("map50", LOOSE), AveragePrecision("map50-95", STRICT))

    @classmethod
    def readable(cls, label: str) -> str:
        counts = Counter(box.name for box in as_boxes(label))
        return ", ".join(f"{count} × {name}" for name, count in sorted(counts.items())) or "no objects"

    @classmethod
    def classes_in(cls, labels: Iterable[str]) -> list[str]:
        return sorted({box.name for label in labels for box in as_boxes(label)})

    @classmethod
    def outputs_of(cls, corpus: Corpus, network: UserNetwork) -> list[str]:
        names = network.network.names or []
        return output_names(names, len(names), network.class_order)

    def renamed(self, label: str, names: Mapping[str, str]) -> str:
        return of_boxes(box._replace(name=names.get(box.name, box.name)) for box in as_boxes(label, faint=True))

    def agree(self, votes: Sequence[Vote]) -> str | None:
        return merged(last_votes(votes))

    def class_metrics(self, name: str) -> tuple[AveragePrecision, ...]:
        return AveragePrecision("ap50", LOOSE, name), AveragePrecision("ap50-95", STRICT, name)

    def credit(self, answers: Sequence[str], labels: Sequence[str]) -> Array:
        """F1 over boxes. So a picture is right if no box has to be added, deleted, renamed or moved far."""
        compared = map(compare, answers, labels)
        counts = [(len(one.found), len(one.found) * 2 + one.faults + len(one.misnamed)) for one in compared]
        return f1(np.array(counts, float).reshape(-1, 2))

    def recalled(self, answers: Sequence[str], labels: Sequence[str]) -> tuple[Array, Array]:
        found = (compare(answer, label).found for answer, label in zip(answers, labels, strict=True))
        return self._counted(found), self._counted(map(as_boxes, labels))

    def _counted(self, pictures: Iterable[Sequence[Box]]) -> Array:
        """Pictures × classes: how many boxes."""
        counts = [Counter(box.name for box in boxes) for boxes in pictures]
        rows = [[own[name] for name in self.classes] for own in counts]
        return np.array(rows, float).reshape(len(rows), len(self.classes))

    def confused(self, answer: str, label: str) -> set[tuple[str, str]]:
        return {(wanted.name, given.name) for given, wanted in compare(answer, label).misnamed}

    def fit(self, corpus: Corpus, encoder: Encoder, training: TrainingSet) -> Model | None:
        return fit_detector(corpus, encoder, training, self.classes, self.names)

    def restore(self, corpus: Corpus, weights: Weights, classes: Sequence[str], encoder: Encoder) -> Model:
        return restore_detector(corpus, encoder, weights, classes, self.classes, self.names)

    def user_model(self, corpus: Corpus, network: UserNetwork) -> Model:
        meanings = meanings_of(self.outputs_of(corpus, network), self.classes, network.class_map)
        return UserDetector(corpus, self.classes, self.names, network, meanings)

    def label_issues(self, model: Model, rows: Array, codes: Array) -> list[LabelIssue]:
        return box_issues(model.held_back(rows, codes), self.names(codes))
