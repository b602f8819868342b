"""What a stage may ask of a kind of task."""

from collections.abc import Sequence
from typing import Protocol

from labelsift.models.corpus import Corpus
from labelsift.models.head import Head
from labelsift.types import Array
from labelsift_connectors.label_studio.tasks import Vote


class Kind(Protocol):
    @property
    def classes(self) -> tuple[str, ...]: ...

    @property
    def metric(self) -> str: ...

    def agree(self, votes: Sequence[Vote]) -> str | None:
        """One label from all annotators' votes, or none."""

    def targets(self, labels: Sequence[str | None]) -> Array:
        """Labels as a model takes them; −1 for none."""

    def fit(self, corpus: Corpus, rows: Array, targets: Array, *, around: Array) -> Head | None:
        """A model of these labels, if they are enough. `around` are rows like those that it will see."""

    def answers(self, probs: Array) -> tuple[list[str], Array]:
        """The model's answer for each task, and its confidence."""

    def credit(self, probs: Array, targets: Array) -> Array:
        """Each task's part in the metric, from 0 to 1."""
