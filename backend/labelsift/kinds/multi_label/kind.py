"""Sets of classes: how they are agreed on, scored and learned."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from labelsift.core import Array, Weights
from labelsift.evaluation.label_issues import LabelIssue
from labelsift.evaluation.metrics import Metric, f1, macro_f1
from labelsift.kinds.base import ANY_MEDIUM, Kind, TrainingSet, by_majority
from labelsift.kinds.class_map import class_matrix
from labelsift.kinds.multi_label.model import SetHead, SetModel, UserSets, fit_each_class
from labelsift.media import Corpus
from labelsift.models.base import Model
from labelsift.models.head import Head
from labelsift.networks import Encoder, UserNetwork
from labelsift.networks.hub import declared_purpose
from labelsift_connectors.labels import Vote, as_set, of_set

DOUBTED = 0.2


class MultiLabel(Kind):
    name = "multi-label"
    right_or_wrong = True
    hub_purpose = "multi_label_classification"
    offers = Kind.offers | ANY_MEDIUM | {"parts"}

    @property
    def metrics(self) -> tuple[Metric, ...]:
        def pooled(answers: Sequence[str], labels: Sequence[str]) -> Array:
            return np.asarray(self.class_counts(answers, labels).reshape(len(labels), len(self.classes), 2).sum(1))

        return Metric("micro-F1", pooled, f1), Metric("macro-F1", self.class_counts, macro_f1)

    @classmethod
    def readable(cls, label: str) -> str:
        return ", ".join(as_set(label)) or "no class"

    @classmethod
    def classes_in(cls, labels: Iterable[str]) -> list[str]:
        return sorted({name for label in labels for name in as_set(label)})

    def renamed(self, label: str, names: Mapping[str, str]) -> str:
        return of_set(names.get(name, name) for name in as_set(label))

    def agree(self, votes: Sequence[Vote]) -> str | None:
        return by_majority(votes, as_set, of_set)

    def fit(self, corpus: Corpus, encoder: Encoder, training: TrainingSet) -> Model | None:
        if len(np.unique(training.codes)) < 2:
            return None
        embeddings, applies = corpus.embeddings(training.rows, encoder), self.members(self.names(training.codes))
        head = fit_each_class(embeddings, applies, corpus.centre(training.centring_rows, encoder))
        return SetHead(corpus, self.classes, self.names, head, encoder)

    def restore(self, corpus: Corpus, weights: Weights, classes: Sequence[str], encoder: Encoder) -> Model:
        return SetHead(corpus, self.classes, self.names, Head(**weights).renamed(classes, self.classes), encoder)

    def user_model(self, corpus: Corpus, network: UserNetwork) -> Model:
        matrix = class_matrix(self.outputs_of(corpus, network), self.classes, network.class_map)
        exclusive = "single_label_classification" in declared_purpose(network.source)
        return UserSets(corpus, self.classes, self.names, network, matrix, exclusive)

    def label_issues(self, model: Model, rows: Array, codes: Array) -> list[LabelIssue]:
        assert isinstance(model, SetModel)
        chances, given = model.unseen_chances(rows, codes), self.members(self.names(codes))
        support, answers = np.where(given, chances, 1 - chances), model.worded(chances)
        support[:, given.sum(0) < 5] = 1  # a class's first labels have nothing to agree with
        issues = []
        for row, worst in enumerate(support.argmin(1)):
            if support[row, worst] < DOUBTED:
                reason = f"without this label the model gives {self.classes[worst]} {chances[row, worst]:.0%}"
                issues.append(LabelIssue(row, float(1 - support[row, worst]), answers[row], reason))
        return issues
