"""Numbers: how they are agreed on, scored and learned."""

from collections.abc import Sequence
from statistics import median

import numpy as np

from labelsift.core import Array, Weights
from labelsift.evaluation.label_issues import LabelIssue
from labelsift.evaluation.metrics import Metric
from labelsift.kinds.base import ANY_MEDIUM, Kind, TrainingSet, last_votes
from labelsift.kinds.numbers.model import Oracle
from labelsift.media import Corpus
from labelsift.models.base import Model
from labelsift.models.embedder import Embedder
from labelsift.networks import Encoder
from labelsift_connectors.labels import Vote, of_number

FEWEST = 8
CLOSE = 0.25  # an answer within this many of the labels' standard deviations counts as right


def _values(labels: Sequence[str]) -> Array:
    return np.array([float(label or 0) for label in labels]).clip(-1e100, 1e100)


def _errors(answers: Sequence[str], labels: Sequence[str]) -> Array:
    return np.asarray(abs(_values(answers) - _values(labels))[:, None])


class Numbers(Kind):
    name = "numbers"
    offers = Kind.offers - {"class_names"} | ANY_MEDIUM | {"numbers"}
    defaults = (("selector", "oracle"),)
    metrics = (Metric("mae", _errors, lambda mean: mean[..., 0], error=True),)

    def agree(self, votes: Sequence[Vote]) -> str | None:
        return of_number(median(map(float, last_votes(votes)))) if votes else None

    def credit(self, answers: Sequence[str], labels: Sequence[str]) -> Array:
        close = max(CLOSE * float(_values(labels).std()), 1e-300) if len(labels) else 1
        return np.asarray(close / np.maximum(_errors(answers, labels)[:, 0], close))

    def fit(self, corpus: Corpus, encoder: Encoder, training: TrainingSet) -> Model | None:
        if len(training.rows) < FEWEST or len(np.unique(training.codes)) < 2:
            return None
        return Oracle.fit(corpus, self.names, encoder, training.rows, _values(self.names(training.codes)))

    def restore(self, corpus: Corpus, weights: Weights, classes: Sequence[str], encoder: Encoder) -> Model:
        return Oracle(corpus, (), self.names, Embedder.stored_in(weights, encoder), dict(weights))

    def label_issues(self, model: Model, rows: Array, codes: Array) -> list[LabelIssue]:
        assert isinstance(model, Oracle)
        (expected, spread), answers = model.unseen(rows), model.held_back(rows, codes)
        tolerance = spread * model.stored["factor"]
        ratios = abs(_values(self.names(codes)) - expected) / tolerance
        issues = []
        for row in np.flatnonzero(ratios > 1).tolist():
            reason = f"without this label the oracle expects {answers[row]} ± {tolerance[row]:.3g}"
            issues.append(LabelIssue(row, float(ratios[row] / (1 + ratios[row])), answers[row], reason))
        return issues
