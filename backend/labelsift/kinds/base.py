"""What a stage may ask of a kind of task. A label, and a model's answer, is a string of the kind's making."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from labelsift.evaluation.doubts import Doubt
from labelsift.evaluation.metrics import Metric
from labelsift.models.corpus import Corpus
from labelsift.models.extractor import Encoder
from labelsift.models.sources import Untrained
from labelsift.types import Array
from labelsift_connectors.label_studio.tasks import Vote


@dataclass(frozen=True, eq=False)
class Lesson:
    """Labelled rows to learn from."""

    rows: Array
    targets: Array
    around: Array
    """Rows like those that the model will see."""
    encoder: Encoder
    unseen: Array | None = None
    """Marks the rows that a fine-tuned encoder has not trained on."""
    quick: bool = False
    """Only answers are wanted, so calibration can be left out."""


class Kind(Protocol):
    @property
    def classes(self) -> tuple[str, ...]: ...

    @property
    def metrics(self) -> tuple[Metric, ...]:
        """The first is the headline."""

    def agree(self, votes: Sequence[Vote]) -> str | None:
        """One label from all annotators' votes, or none."""

    def targets(self, labels: Sequence[str | None]) -> Array:
        """A number for each label, the same for equal ones; −1 for none."""

    def names(self, targets: Array) -> list[str]:
        """The labels behind such numbers."""

    def fit(self, corpus: Corpus, lesson: Lesson) -> Untrained | None:
        """A model of these labels, if they are enough."""

    def restore(
        self, corpus: Corpus, weights: Mapping[str, Array], classes: Sequence[str], encoder: Encoder
    ) -> Untrained:
        """The model whose `weights` were stored when the project had `classes`."""

    def credit(self, answers: Sequence[str], labels: Sequence[str]) -> Array:
        """How right each answer is: 1 if wholly, and less the further off it is."""

    def members(self, labels: Sequence[str]) -> Array:
        """Tasks × classes: whether a label holds that class."""

    def doubts(self, model: Untrained, rows: Array, targets: Array) -> list[Doubt]:
        """The labels that look wrong."""


def last_votes(votes: Sequence[Vote]) -> list[str]:
    """Ground truth if there is any, and of each annotator only the last vote."""
    counted = [vote for vote in votes if vote["ground_truth"]] or votes
    return list({vote["annotator"] or -n: vote["label"] for n, vote in enumerate(counted, 1)}.values())


def majority(votes: Sequence[Vote]) -> str | None:
    """A tie is no label."""
    top = Counter(last_votes(votes)).most_common(2) if votes else []
    return top[0][0] if top and (len(top) == 1 or top[0][1] > top[1][1]) else None
