"""The dataset: what a project and a set of files both become, and all that the middle stages see of either."""

from dataclasses import dataclass, field

import numpy as np

from labelsift.core import NO_ROWS, Array
from labelsift.kinds import Kind, TrainingSet
from labelsift.media import Corpus, distinct
from labelsift.sources import ModelSource


@dataclass(eq=False)
class Target:
    """One thing that people say of each task. In a project, it is a control."""

    name: str
    kind: Kind
    source: ModelSource


@dataclass(frozen=True, eq=False, kw_only=True)
class Dataset:
    """`pool`, `labelled`, `reference`, `test` and `skipped` list rows of the corpus. None is an audit task."""

    corpus: Corpus
    labels: dict[Target, Array]
    """For each target, the code of each row's label, or −1."""
    pool: Array
    labelled: Array
    """In the order of labelling. A row need not have a label for every target."""
    centring_rows: Array
    """Rows like those that a model will see."""
    reference: Array = field(default_factory=NO_ROWS.copy)
    test: Array = field(default_factory=NO_ROWS.copy)
    skipped: Array = field(default_factory=NO_ROWS.copy)

    def with_labels(self, target: Target, *rows: Array) -> Array:
        """Those of the rows that have a label for the target, and only the first of any copies."""
        together = np.concatenate(rows)
        return distinct(self.corpus.keys, together[self.labels[target][together] >= 0])

    def names(self, target: Target, rows: Array) -> list[str]:
        """The labels of rows that have one."""
        return target.kind.names(self.labels[target][rows])

    def training_set(self, target: Target) -> TrainingSet:
        """All that a model may learn from."""
        rows = self.with_labels(target, self.labelled, self.reference)
        return TrainingSet(rows, self.labels[target][rows], self.centring_rows)
