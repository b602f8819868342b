"""Single-choice classification."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from labelsift.evaluation.doubts import Doubt, doubt_classes
from labelsift.evaluation.metrics import Metric, class_counts, macro_f1, same
from labelsift.kinds.base import Lesson, majority
from labelsift.models.corpus import Corpus
from labelsift.models.extractor import Encoder
from labelsift.models.head import Head, calibration, fit_head, folds_of, out_of_fold
from labelsift.models.sources import HeadModel, Untrained
from labelsift.types import Array
from labelsift_connectors.label_studio.tasks import Vote


@dataclass(frozen=True)
class Classes:
    classes: tuple[str, ...]

    @property
    def metrics(self) -> tuple[Metric, ...]:
        def counts(answers: Sequence[str], labels: Sequence[str]) -> Array:
            return class_counts(self.members(answers), self.members(labels))

        return Metric("accuracy", same), Metric("macro-F1", counts, macro_f1)

    def agree(self, votes: Sequence[Vote]) -> str | None:
        return majority(votes)

    def targets(self, labels: Sequence[str | None]) -> Array:
        number: dict[str | None, int] = {name: n for n, name in enumerate(self.classes)}
        return np.array([number.get(label, -1) for label in labels], int)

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

    def credit(self, answers: Sequence[str], labels: Sequence[str]) -> Array:
        return same(answers, labels)

    def members(self, labels: Sequence[str]) -> Array:
        return np.asarray(self.targets(labels)[:, None] == np.arange(len(self.classes)))

    def doubts(self, model: Untrained, rows: Array, targets: Array) -> list[Doubt]:
        probs = model.held_out(rows, targets)
        return doubt_classes(model.embeddings(rows), probs, targets, self.classes, device=model.corpus.device)
