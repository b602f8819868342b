"""A number or a rating for each task."""

from collections.abc import Mapping, Sequence
from statistics import median

import numpy as np

from labelsift.evaluation.doubts import Doubt
from labelsift.evaluation.metrics import Metric
from labelsift.kinds.base import Kind, Lesson, last_votes
from labelsift.models.corpus import Corpus
from labelsift.models.extractor import Encoder
from labelsift.models.oracle import Oracle
from labelsift.models.sources import Untrained
from labelsift.types import Array
from labelsift_connectors.label_studio.tasks import Vote
from labelsift_connectors.labels import of_number

FEWEST = 8
CLOSE = 0.25  # an answer within this many of the labels' standard deviations counts as right


def _values(labels: Sequence[str]) -> Array:
    return np.array([float(label or 0) for label in labels]).clip(-1e100, 1e100)


def _errors(answers: Sequence[str], labels: Sequence[str]) -> Array:
    return np.asarray(abs(_values(answers) - _values(labels))[:, None])


class Numbers(Kind):
    name = "numbers"
    offers = Kind.offers | {"images", "numbers"}
    defaults = (("selector", "oracle"),)
    metrics = (Metric("mae", _errors, lambda mean: mean[..., 0], error=True),)

    def agree(self, votes: Sequence[Vote]) -> str | None:
        return of_number(median(map(float, last_votes(votes)))) if votes else None

    def credit(self, answers: Sequence[str], labels: Sequence[str]) -> Array:
        close = max(CLOSE * float(_values(labels).std()), 1e-300) if len(labels) else 1
        return np.asarray(close / np.maximum(_errors(answers, labels)[:, 0], close))

    def fit(self, corpus: Corpus, lesson: Lesson) -> Untrained | None:
        if len(lesson.rows) < FEWEST or len(np.unique(lesson.targets)) < 2:
            return None
        return Oracle.fit(corpus, self.names, lesson.encoder, lesson.rows, _values(self.names(lesson.targets)))

    def restore(
        self, corpus: Corpus, weights: Mapping[str, Array], classes: Sequence[str], encoder: Encoder
    ) -> Untrained:
        return Oracle(corpus, (), self.names, encoder, dict(weights))

    def doubts(self, model: Untrained, rows: Array, targets: Array) -> list[Doubt]:
        assert isinstance(model, Oracle)
        (expected, spread), answers = model.unseen(rows), model.held_back(rows, targets)
        tolerance = spread * model.stored["factor"]
        ratios = abs(_values(self.names(targets)) - expected) / tolerance
        return [
            Doubt(
                row,
                float(ratios[row] / (1 + ratios[row])),
                answers[row],
                f"without this label the oracle expects {answers[row]} ± {tolerance[row]:.3g}",
            )
            for row in np.flatnonzero(ratios > 1).tolist()
        ]
