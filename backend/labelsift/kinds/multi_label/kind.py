"""Sets of classes: how they are agreed on, scored and learned."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import product

import numpy as np

from labelsift.compute.vectors import at_most
from labelsift.core import Array, Weights
from labelsift.evaluation.label_issues import LabelIssue
from labelsift.evaluation.metrics import Metric, f1, macro_f1
from labelsift.kinds.base import ANY_MEDIUM, Kind, TrainingSet, by_majority
from labelsift.kinds.class_map import class_matrix
from labelsift.kinds.multi_label.head import Units, directions_of, fit_each_class, threshold_for_f1
from labelsift.kinds.multi_label.model import NUMBERS, SetHead, SetModel, UserSets
from labelsift.kinds.multi_label.teacher import taught
from labelsift.media import Corpus
from labelsift.models.base import Model
from labelsift.models.embedder import Embedder
from labelsift.models.head import Head
from labelsift.models.landmarks import Landmarks
from labelsift.models.names import class_phrases
from labelsift.models.neighbourhoods import neighbourhoods_of
from labelsift.models.start import start_of
from labelsift.networks import Encoder, UserNetwork
from labelsift.networks.hub import declared_purpose
from labelsift_connectors.labels import Vote, as_set, of_set

DOUBTED = 0.1  # of the chance that the model usually gives such a tick, or such a lack of one
THRESHOLD_ON = 2000  # tasks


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

    @classmethod
    def of_class(cls, name: str) -> str:
        return of_set([name])

    def renamed(self, label: str, names: Mapping[str, str]) -> str:
        return of_set(names.get(name, name) for name in as_set(label))

    def confused(self, answer: str, label: str) -> set[tuple[str, str]]:
        given, wanted = set(as_set(answer)), set(as_set(label))
        return set(product(wanted - given, given - wanted))

    def agree(self, votes: Sequence[Vote]) -> str | None:
        return by_majority(votes, as_set, of_set)

    def fit(self, corpus: Corpus, encoder: Encoder, training: TrainingSet) -> Model | None:
        """It needs two different labels, or names that say something to the encoder."""
        like, enough = training.centring_rows, len(np.unique(training.codes)) >= 2
        applies, phrases = self.members(self.names(training.codes)), class_phrases(self.classes, self.hints)
        found = start_of(
            corpus,
            encoder,
            phrases,
            rows=training.rows,
            applies=applies,
            like=like,
            has_labels=enough,
            weights_of=directions_of,
        )
        if not found:
            return None
        embedder, centre, names = found
        head = fit_each_class(embedder.embeddings(corpus, training.rows), applies, centre, names)
        model = SetHead(corpus, self.classes, self.names, head, embedder, names, most=self.most_classes)
        model.without_labels = float(not len(applies))
        model.odds_of_none = float((~applies.any(1)).sum() / (applies.any(1).sum() + 1))
        model.single = float((applies.sum(1) == 1).sum() / (len(applies) + 1))
        if around := neighbourhoods_of(head, corpus, embedder, rows=training.rows, labels=applies, pool=training.pool):
            model.landmarks = taught(head, around, names)
        if len(applies):
            model.threshold = threshold_for_f1(model.chances(like[at_most(len(like), THRESHOLD_ON, 0)]))
        return model

    def restore(self, corpus: Corpus, weights: Weights, classes: Sequence[str], encoder: Encoder) -> Model:
        def head_of(name: str) -> Head:
            return Head(weights["centre"], weights[name], weights["bias"]).renamed(classes, self.classes)

        names = head_of("names").weight if "names" in weights else None
        numbers = {name: float(weights[name][0]) for name in NUMBERS if name in weights}
        head = Units(**vars(head_of("weight")), sizes=weights.get("sizes", np.zeros(2)))
        if landmarks := Landmarks.stored_in(weights):
            landmarks = landmarks.renamed(classes, self.classes)
        embedder = Embedder.stored_in(weights, encoder)
        return SetHead(corpus, self.classes, self.names, head, embedder, names, **numbers, landmarks=landmarks)

    def user_model(self, corpus: Corpus, network: UserNetwork) -> Model:
        matrix = class_matrix(self.outputs_of(corpus, network), self.classes, network.class_map)
        exclusive = "single_label_classification" in declared_purpose(network.source)
        return UserSets(corpus, self.classes, self.names, network, matrix, exclusive, self.most_classes)

    def label_issues(self, model: Model, rows: Array, codes: Array) -> list[LabelIssue]:
        assert isinstance(model, SetModel)
        chances, given = model.unseen_chances(rows, codes), self.members(self.names(codes))
        support, answers = np.where(given, chances, 1 - chances), model.worded(model.said(chances, 0.5))
        ticked, unticked = ((support * side).sum(0) / side.sum(0).clip(1) for side in (given, ~given))
        support /= np.where(given, ticked, unticked).clip(1e-9)
        support[:, given.sum(0) < 5] = 1  # a class's first labels have nothing to agree with
        issues = []
        for row, worst in enumerate(support.argmin(1)):
            if support[row, worst] < DOUBTED:
                reason = f"without this label the model gives {self.classes[worst]} {chances[row, worst]:.0%}"
                issues.append(LabelIssue(row, float(1 - support[row, worst]), answers[row], reason))
        return issues
