"""Single-choice classification."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from labelsift.core.types import Array
from labelsift.evaluation.label_issues import LabelIssue, class_issues
from labelsift.evaluation.metrics import Metric, class_counts, macro_f1, same
from labelsift.kinds.base import Kind, TrainingSet, last_votes, mismatch
from labelsift.kinds.classes.model import HeadModel, UserClassifier
from labelsift.media.corpus import Corpus
from labelsift.models.base import Model
from labelsift.models.head import FOLDS, Head, calibration, fit_head, folds_of, out_of_fold
from labelsift.networks import user_network
from labelsift.networks.extractor import Encoder
from labelsift_connectors.files import Data
from labelsift_connectors.label_studio.tasks import Vote


class Classes(Kind):
    name = "classes"
    offers = Kind.offers | {"images", "probs", "parts", "activations", "classes", "dropout"}

    @classmethod
    def classes_in(cls, labels: Iterable[str]) -> list[str]:
        return user_network.one_spelling(sorted(set(labels)))

    @property
    def metrics(self) -> tuple[Metric, ...]:
        def counts(answers: Sequence[str], labels: Sequence[str]) -> Array:
            return class_counts(self.members(answers), self.members(labels))

        return Metric("accuracy", same), Metric("macro-F1", counts, macro_f1)

    def agree(self, votes: Sequence[Vote]) -> str | None:
        """The majority's; a tie is no label."""
        if len(votes) < 2:
            return votes[0]["label"] if votes else None
        top = Counter(last_votes(votes)).most_common(2)
        return top[0][0] if len(top) == 1 or top[0][1] > top[1][1] else None

    def targets(self, labels: Sequence[str | None]) -> Array:
        number: dict[str | None, int] = {name: n for n, name in enumerate(self.classes)}
        return np.array([number.get(label, -1) for label in labels], int)

    def targets_of(self, data: Data) -> Array:
        """By name; bare numbers that match no names are positions."""
        names = data.label_names()
        numbers = user_network.match(names, self.classes)
        strays = sorted({name for name, number in zip(names, numbers, strict=True) if name and number < 0})
        if (
            strays
            and data.class_names is None
            and all(name.isdecimal() and int(name) < len(self.classes) for name in filter(None, names))
        ):
            return np.array([int(name or -1) for name in names], int)
        if strays:
            raise mismatch(data.name, strays, self.classes)
        return numbers

    def names(self, targets: Array) -> list[str]:
        return [self.classes[target] for target in targets.tolist()]

    def fit(self, corpus: Corpus, training: TrainingSet) -> Model | None:
        rows, targets, encoder = training.rows, training.targets, training.encoder
        if len(np.unique(targets)) < (1 if training.quick else 2):
            return None
        embeddings, centre = corpus.embeddings(rows, encoder), corpus.centre(training.around, encoder)
        starts = iter(HeadModel.heads_in(training.start) if training.start else ())

        def head_of(which: Array) -> Head:
            return fit_head(
                embeddings[which], targets[which], classes=len(self.classes), centre=centre, start=next(starts, None)
            )

        head, folds = head_of(np.arange(len(rows))), folds_of(corpus.keys_of(rows))
        if training.quick:
            return HeadModel(corpus, self.classes, (head,), encoder)
        others = [head_of(folds != fold) for fold in range(FOLDS)]
        fair = slice(None) if training.unseen is None else training.unseen
        factor = calibration(out_of_fold(others, embeddings, folds)[fair], targets[fair])
        return HeadModel(corpus, self.classes, (head, *others), encoder, factor)

    def restore(self, corpus: Corpus, weights: Mapping[str, Array], classes: Sequence[str], encoder: Encoder) -> Model:
        heads = tuple(head.renamed(classes, self.classes) for head in HeadModel.heads_in(weights))
        return HeadModel(corpus, self.classes, heads, encoder, float(weights["factor"][0]))

    def user_model(
        self, corpus: Corpus, network: user_network.UserNetwork, ordered: Sequence[str] | None, class_map: str | None
    ) -> Model:
        matrix = user_network.class_matrix(self.outputs_of(corpus, network, ordered), self.classes, class_map)
        return UserClassifier(corpus, self.classes, network, matrix)

    def members(self, labels: Sequence[str]) -> Array:
        return np.asarray(self.targets(labels)[:, None] == np.arange(len(self.classes)))

    def label_issues(self, model: Model, rows: Array, targets: Array) -> list[LabelIssue]:
        probs = model.held_out(rows, targets)
        return class_issues(model.embeddings(rows), probs, targets, self.classes, device=model.corpus.device)
