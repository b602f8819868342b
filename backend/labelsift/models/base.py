"""The base of all models: what they can be asked for the rows of a corpus."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Literal

import numpy as np

from labelsift.core.errors import InputError, LabelsiftError
from labelsift.core.types import Array
from labelsift.media.corpus import Corpus
from labelsift.outputs import BLOCK, AnswerUnits, Need
from labelsift.selectors.uncertainty import margin

if TYPE_CHECKING:
    from labelsift.models.finetune.trainable import Trainable


@dataclass(eq=False)
class Model:
    """What the content alone gives."""

    corpus: Corpus
    classes: tuple[str, ...]
    is_users: ClassVar[bool] = False

    @property
    def offers(self) -> frozenset[Need]:
        if self.corpus.modality is None:
            return frozenset(() if self.corpus.given is None else ("embeddings", "layers"))
        if self.corpus.modality == "record":  # unusual numbers are test cases, not noise
            return frozenset({"embeddings"})
        return frozenset({"embeddings", "layers", "content", "images" if self.corpus.modality == "image" else "texts"})

    def keys(self, rows: Array) -> Array:
        return np.array(self.corpus.keys_of(rows), dtype=str)

    def embeddings(self, rows: Array) -> Array:
        return self.corpus.embeddings(rows)

    def probs(self, rows: Array) -> Array:
        raise LabelsiftError(
            "There are no probabilities here. A selector that uses them must list `probs` among its needs."
        )

    def activations(self, rows: Array) -> Array:
        return self.embeddings(rows)

    def dropout(self, rows: Array, samples: int, seed: int) -> Array:
        raise LabelsiftError("There is no dropout here. A selector that uses it must list `dropout` among its needs.")

    def held_out(self, rows: Array, labels: Array) -> Array:
        return self.probs(rows)

    def parts(self, rows: Array) -> AnswerUnits:
        return AnswerUnits(self.probs(rows), np.ones(len(rows), int))

    def traces(self, rows: Array) -> Array:
        return self.activations(rows)

    def doubt(self, rows: Array) -> Array:
        return margin(self.probs(rows))

    def expectations(self, rows: Array) -> Array:
        raise LabelsiftError(
            "There are no numbers here. A selector that uses them must list `numbers` among its needs."
        )

    def answers(self, rows: Array) -> tuple[list[str], Array]:
        """The model's answer for each row, and its confidence."""
        parts = [self.probs(part) for part in np.array_split(rows, len(rows) // BLOCK + 1)]
        best = np.concatenate([probs.argmax(1) for probs in parts])
        return [self.classes[one] for one in best.tolist()], np.concatenate([probs.max(1) for probs in parts])

    def held_back(self, rows: Array, labels: Array) -> list[str]:
        """Answers for labelled rows, as the model gives them without their labels."""
        return [self.classes[best] for best in self.held_out(rows, labels).argmax(1)]

    def weights(self) -> dict[str, Array]:
        """What a version must store, beside its network."""
        return {}

    def student(self, targets: Array) -> "Trainable":
        """A copy to fine-tune; `targets` has an entry for each row of the corpus."""
        raise InputError("This model cannot be fine-tuned. Set finetune=off.")

    def layers(self, rows: Array) -> list[Array]:
        earlier = self.corpus.layers(self.corpus.encoder, rows) if self.corpus.given is None else []
        return [*earlier, self.embeddings(rows)]

    def surface(self, name: str, rows: Array) -> Array:
        assert self.corpus.surface is not None
        return self.corpus.column(self.corpus.surface, name, rows)

    def identity(self, of: Literal["embeddings", "layers"]) -> str | None:
        return self.corpus.encoder.identity if self.corpus.given is None and self.corpus.modality != "record" else None
