"""The dataset: what a project and a set of files both become, and all that the middle stages see of either."""

from dataclasses import dataclass, field, replace

import numpy as np

from labelsift.core import NO_ROWS, Array
from labelsift.kinds import Kind, TrainingSet
from labelsift.media import Corpus, distinct
from labelsift.models.base import Model
from labelsift.outputs import Predictions, everywhere
from labelsift.sources import ModelSource

LATEST = 100
FEWEST_ASKED = 20  # fewer tasks say little of what a follow-up will see


@dataclass(eq=False)
class Target:
    """One thing that people say of each task. In a project, it is a control."""

    name: str
    kind: Kind
    source: ModelSource
    part: int | None = field(default=None, kw_only=True)
    """Which one of a task's several inputs its model reads, as a model of spans does. None for all."""

    @property
    def title(self) -> str:
        """What people call it."""
        return self.name.removesuffix(f" {self.kind.name}")

    def view(self, corpus: Corpus) -> Corpus:
        """The corpus as its model reads it."""
        return corpus if self.part is None else replace(corpus.part(self.part), encoder=self.source.encoder)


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
    predictions: dict[Target, Predictions] = field(default_factory=dict)
    """For the targets where another model's are under test."""
    asked: dict[Target, Array] = field(default_factory=dict)
    """For each follow-up, marks the rows where annotators are likely to be asked it."""

    def corpus_of(self, target: Target) -> Corpus:
        return target.view(self.corpus)

    def with_labels(self, target: Target, *rows: Array) -> Array:
        """Those of the rows that have a label for the target, and only the first of any copies."""
        together = np.concatenate(rows)
        return distinct(self.corpus.keys, together[self.labels[target][together] >= 0])

    def in_reach(self, model: Model, rows: Array) -> Array:
        """For each row, whether the model looks at it in this cycle."""
        return model.in_reach(rows, np.concatenate([self.labelled, self.reference]), len(self.pool))

    def is_asked(self, target: Target, rows: Array) -> Array:
        return np.asarray(self.asked[target][rows]) if target in self.asked else everywhere(rows)

    def names(self, target: Target, rows: Array) -> list[str]:
        """The labels of rows that have one."""
        return target.kind.names(self.labels[target][rows])

    def shares(self) -> list[float]:
        """For each target, about what share of the latest labelled tasks have a label for it.

        A control that is mostly hidden or left empty would otherwise spend turns on tasks that teach it nothing.
        """
        latest = self.labelled[-LATEST:]
        return [float((codes[latest] >= 0).sum() + 1) / (len(latest) + 1) for codes in self.labels.values()]

    @property
    def screening_target(self) -> Target:
        """The first that is no follow-up, nor mostly left empty. To those, good tasks would look like junk."""
        known = np.concatenate([self.labelled, self.reference])
        counts = {
            target: (codes[known] >= 0).sum() for target, codes in self.labels.items() if target not in self.asked
        }
        return next(target for target, count in counts.items() if 2 * count >= max(counts.values()))

    def training_set(self, target: Target) -> TrainingSet:
        """All that a model may learn from."""
        rows, like = self.with_labels(target, self.labelled, self.reference), self.centring_rows
        like = pool = own if len(own := like[self.is_asked(target, like)]) >= FEWEST_ASKED else like
        if tested := set(self.corpus.keys_of(self.test)):  # a copy of a test task must stay held out
            pool = pool[np.array([key not in tested for key in self.corpus.keys_of(pool)], bool)]
        return TrainingSet(rows, self.labels[target][rows], like, pool=pool)
