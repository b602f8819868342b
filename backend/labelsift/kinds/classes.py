"""Single-choice classification."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from labelsift.models.corpus import Corpus
from labelsift.models.head import Head, fit_head
from labelsift.types import Array
from labelsift_connectors.label_studio.tasks import Vote


@dataclass(frozen=True)
class Classes:
    classes: tuple[str, ...]
    metric: str = "accuracy"

    def agree(self, votes: Sequence[Vote]) -> str | None:
        """Ground truth wins, else the majority of annotators, each by their last vote. A tie is no label."""
        counted = [vote for vote in votes if vote["ground_truth"]] or votes
        last = {vote["annotator"] or -n: vote["label"] for n, vote in enumerate(counted, 1)}
        top = Counter(last.values()).most_common(2)
        return top[0][0] if top and (len(top) == 1 or top[0][1] > top[1][1]) else None

    def targets(self, labels: Sequence[str | None]) -> Array:
        number: dict[str | None, int] = {name: n for n, name in enumerate(self.classes)}
        return np.array([number.get(label, -1) for label in labels], int)

    def fit(self, corpus: Corpus, rows: Array, targets: Array, *, around: Array) -> Head | None:
        if len(np.unique(targets)) < 2:
            return None
        centre = corpus.embeddings(around).mean(0)
        return fit_head(corpus.embeddings(rows), targets, classes=len(self.classes), centre=centre)

    def answers(self, probs: Array) -> tuple[list[str], Array]:
        return [self.classes[best] for best in probs.argmax(1)], probs.max(1)

    def credit(self, probs: Array, targets: Array) -> Array:
        return np.asarray(probs.argmax(1) == targets, float)
