"""Boxes: how they are agreed on, scored and learned."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from labelsift.core import Array, Weights
from labelsift.evaluation.label_issues import LabelIssue
from labelsift.kinds.base import Kind, TrainingSet, last_votes
from labelsift.kinds.boxes.model import fit_detector, restore_detector
from labelsift.media import Corpus
from labelsift.models.base import Model
from labelsift.networks import Encoder
from labelsift_connectors.labels import Vote, as_boxes, of_boxes


class Boxes(Kind):
    name = "boxes"
    has_boxes = True
    hub_purpose = "ForObjectDetection"
    offers = (Kind.offers - {"texts"}) | {"images", "parts"}
    metrics = ()

    @classmethod
    def readable(cls, label: str) -> str:
        counts = Counter(box.name for box in as_boxes(label))
        return ", ".join(f"{count} × {name}" for name, count in sorted(counts.items())) or "no objects"

    @classmethod
    def classes_in(cls, labels: Iterable[str]) -> list[str]:
        return sorted({box.name for label in labels for box in as_boxes(label)})

    def renamed(self, label: str, names: Mapping[str, str]) -> str:
        return of_boxes(box._replace(name=names.get(box.name, box.name)) for box in as_boxes(label, faint=True))

    def agree(self, votes: Sequence[Vote]) -> str | None:
        return last_votes(votes)[-1] if votes else None

    def fit(self, corpus: Corpus, encoder: Encoder, training: TrainingSet) -> Model | None:
        return fit_detector(corpus, encoder, training, self.classes, self.names)

    def restore(self, corpus: Corpus, weights: Weights, classes: Sequence[str], encoder: Encoder) -> Model:
        return restore_detector(corpus, encoder, weights, classes, self.classes, self.names)

    def label_issues(self, model: Model, rows: Array, codes: Array) -> list[LabelIssue]:
        return []
