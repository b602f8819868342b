"""Probabilities that the user's model gave elsewhere, and that came with the data."""

from collections.abc import Sequence
from pathlib import Path

from labelsift.kinds import Kind, TrainingSet
from labelsift.kinds.class_map import class_matrix, output_names
from labelsift.media import Corpus
from labelsift.models.base import Model
from labelsift.sources.base import ModelSource


class GivenArrays(ModelSource):
    @property
    def applies(self) -> bool:
        return "probs" in self.arrays

    @property
    def _outputs(self) -> list[str]:
        return output_names(None, self.arrays["probs"].shape[1], self.class_order)

    def classes(self, corpus: Corpus, named: Sequence[str]) -> tuple[str, ...]:
        return self.mapped(self._outputs)

    def train(self, corpus: Corpus, kind: Kind, training: TrainingSet, tuned: Path | None = None) -> Model:
        probs = self.arrays["probs"] @ class_matrix(self._outputs, kind.classes, self.options.class_map) + 1e-300
        return kind.given_model(corpus, probs / probs.sum(1, keepdims=True), self.arrays.get("activations"))
