"""Single-choice classification."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from labelsift.evaluation.doubts import Doubt, doubt_classes
from labelsift.evaluation.metrics import Metric, class_counts, macro_f1, same
from labelsift.kinds.base import Kind, Lesson, last_votes, mismatch
from labelsift.models import own
from labelsift.models.corpus import Corpus
from labelsift.models.extractor import Encoder
from labelsift.models.head import Head, calibration, fit_head, folds_of, out_of_fold
from labelsift.models.sources import HeadModel, Untrained, UserModel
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
        top = Counter(last_votes(votes)).most_common(2) if votes else []
        return top[0][0] if top and (len(top) == 1 or top[0][1] > top[1][1]) else None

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
        return [self.classes[target] for target in targets]

    def fit(self, corpus: Corpus, lesson: Lesson) -> Untrained | None:
        rows, targets, encoder = lesson.rows, lesson.targets, lesson.encoder
        if len(np.unique(targets)) < (1 if lesson.quick else 2):
            return None
        embeddings = corpus.embeddings(rows, encoder)
        head = fit_head(embeddings, targets, classes=len(self.classes), centre=corpus.centre(lesson.around, encoder))
        if lesson.quick:
            return HeadModel(corpus, self.classes, head, encoder)
        logits = out_of_fold(head, embeddings, targets, folds_of([corpus.keys[row] for row in rows]))
        fair = slice(None) if lesson.unseen is None else lesson.unseen
        factor = calibration(logits[fair], targets[fair])
        return HeadModel(
            corpus, self.classes, head.scaled(factor), encoder, dict(zip(rows.tolist(), factor * logits, strict=True))
        )

    def restore(
        self, corpus: Corpus, weights: Mapping[str, Array], classes: Sequence[str], encoder: Encoder
    ) -> Untrained:
        return HeadModel(corpus, self.classes, Head(**weights).renamed(classes, self.classes), encoder)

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
