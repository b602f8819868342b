"""Single-choice classification."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from labelsift.evaluation.doubts import Doubt, doubt_classes
from labelsift.evaluation.metrics import Metric, class_counts, macro_f1, same
from labelsift.kinds.base import Kind, Lesson, last_votes, mismatch
from labelsift.models import own
from labelsift.models.choices import HeadModel, UserModel
from labelsift.models.corpus import Corpus
from labelsift.models.extractor import Encoder
from labelsift.models.head import FOLDS, Head, calibration, fit_head, folds_of, out_of_fold
from labelsift.models.sources import Untrained
from labelsift.types import Array
from labelsift_connectors.files import Data
from labelsift_connectors.label_studio.tasks import Vote


class Classes(Kind):
    name = "classes"
    offers = Kind.offers | {"images", "probs", "parts", "activations", "classes", "dropout"}

    @classmethod
    def classes_in(cls, labels: Iterable[str]) -> list[str]:
        return own.one_spelling(sorted(set(labels)))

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
        numbers = own.match(names, self.classes)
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

    def fit(self, corpus: Corpus, lesson: Lesson) -> Untrained | None:
        rows, targets, encoder = lesson.rows, lesson.targets, lesson.encoder
        if len(np.unique(targets)) < (1 if lesson.quick else 2):
            return None
        embeddings, centre = corpus.embeddings(rows, encoder), corpus.centre(lesson.around, encoder)
        starts = iter(HeadModel.heads_in(lesson.start) if lesson.start else ())

        def head_of(which: Array) -> Head:
            return fit_head(
                embeddings[which], targets[which], classes=len(self.classes), centre=centre, start=next(starts, None)
            )

        head, folds = head_of(np.arange(len(rows))), folds_of(corpus.keys_of(rows))
        if lesson.quick:
            return HeadModel(corpus, self.classes, (head,), encoder)
        others = [head_of(folds != fold) for fold in range(FOLDS)]
        fair = slice(None) if lesson.unseen is None else lesson.unseen
        factor = calibration(out_of_fold(others, embeddings, folds)[fair], targets[fair])
        return HeadModel(corpus, self.classes, (head, *others), encoder, factor)

    def restore(
        self, corpus: Corpus, weights: Mapping[str, Array], classes: Sequence[str], encoder: Encoder
    ) -> Untrained:
        heads = tuple(head.renamed(classes, self.classes) for head in HeadModel.heads_in(weights))
        return HeadModel(corpus, self.classes, heads, encoder, float(weights["factor"][0]))

    def users_model(
        self, corpus: Corpus, network: own.OwnModel, ordered: Sequence[str] | None, class_map: str | None
    ) -> Untrained:
        matrix = own.class_matrix(self.outputs_of(corpus, network, ordered), self.classes, class_map)
        return UserModel(corpus, self.classes, network, matrix)

    def members(self, labels: Sequence[str]) -> Array:
        return np.asarray(self.targets(labels)[:, None] == np.arange(len(self.classes)))

    def doubts(self, model: Untrained, rows: Array, targets: Array) -> list[Doubt]:
        probs = model.held_out(rows, targets)
        return doubt_classes(model.embeddings(rows), probs, targets, self.classes, device=model.corpus.device)
