"""Model outputs for the rows of a corpus: with no model yet, from our head, or from the user's model."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, Literal

import numpy as np

from labelsift.errors import InputError, LabelsiftError
from labelsift.models import own
from labelsift.models.corpus import Corpus
from labelsift.models.extractor import Encoder
from labelsift.models.head import FOLDS, Head, folds_of, out_of_fold, softmax
from labelsift.outputs import BLOCK, Need
from labelsift.parts import Parts
from labelsift.selectors.uncertainty import margin
from labelsift.types import Array

if TYPE_CHECKING:
    from labelsift.models.students import Student

DROPOUT = 0.25
CHOICE: frozenset[Need] = frozenset({"model", "probs", "parts", "classes"})


@dataclass(eq=False)
class Untrained:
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

    def parts(self, rows: Array) -> Parts:
        return Parts(self.probs(rows), np.ones(len(rows), int))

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

    def student(self, targets: Array) -> "Student":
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


@dataclass(eq=False)
class HeadModel(Untrained):
    """A head, on the encoder that it was trained with."""

    heads: tuple[Head, ...]
    """Of all the labels, and then without each fold."""
    encoder: Encoder
    factor: float = 1.0
    """One over the temperature."""

    @staticmethod
    def heads_in(weights: Mapping[str, Array]) -> list[Head]:
        return [
            Head(weights["centre"], weight, bias)
            for weight, bias in zip(weights["weight"], weights["bias"], strict=True)
        ]

    @cached_property
    def head(self) -> Head:
        return self.heads[0].scaled(self.factor)

    @property
    def offers(self) -> frozenset[Need]:
        return super().offers | CHOICE | {"activations", "dropout"}

    def probs(self, rows: Array) -> Array:
        logits, known = self._worked_out
        if len(new := rows[~known[rows]]):
            logits[new], known[new] = self.head.logits(self.head.features(self.activations(new))), True
        return softmax(logits[rows])

    @cached_property
    def _worked_out(self) -> tuple[Array, Array]:
        count = len(self.corpus.keys)
        return np.zeros((count, len(self.classes)), np.float32), np.zeros(count, bool)

    def activations(self, rows: Array) -> Array:
        return self.corpus.embeddings(rows, self.encoder)

    def dropout(self, rows: Array, samples: int, seed: int) -> Array:
        """The head has no hidden layer, so its inputs are dropped."""
        features = self.head.features(self.activations(rows))
        masks = (np.random.default_rng(seed).random((samples, features.shape[1])) >= DROPOUT) / np.float32(1 - DROPOUT)
        return np.stack([softmax(self.head.logits(features * mask)) for mask in masks], axis=1)

    def held_out(self, rows: Array, labels: Array) -> Array:
        folds = folds_of(self.corpus.keys_of(rows))
        return softmax(self.factor * out_of_fold(self.heads[1:] or self.heads * FOLDS, self.activations(rows), folds))

    def weights(self) -> dict[str, Array]:
        stacked = {name: np.stack([getattr(head, name) for head in self.heads]) for name in ("weight", "bias")}
        return stacked | {"centre": self.head.centre, "factor": np.array([self.factor])}

    def student(self, targets: Array) -> "Student":
        from labelsift.models.students import encoder_student

        return encoder_student(self, targets)


@dataclass(eq=False)
class UserModel(Untrained):
    """`matrix` maps the model's outputs to our classes."""

    model: own.OwnModel
    matrix: Array
    is_users: ClassVar[bool] = True

    @property
    def offers(self) -> frozenset[Need]:
        return super().offers | CHOICE | ({"activations", "dropout"} if self._has_dropout else {"activations"})

    @cached_property
    def _has_dropout(self) -> bool:
        passes = self.corpus.read(own.DropoutPasses(self.model, 4, 0), "logits", np.zeros(1, int))
        return bool((passes != passes[:, :1]).any())

    def probs(self, rows: Array) -> Array:
        return self._mapped(self.corpus.column(self.model, "logits", rows))

    def activations(self, rows: Array) -> Array:
        return self.corpus.column(self.model, "activations", rows)

    def dropout(self, rows: Array, samples: int, seed: int) -> Array:
        return self._mapped(self.corpus.read(own.DropoutPasses(self.model, samples, seed), "logits", rows))

    def layers(self, rows: Array) -> list[Array]:
        return self.corpus.layers(self.model, rows)

    def identity(self, of: Literal["embeddings", "layers"]) -> str | None:
        return self.model.identity if of == "layers" else super().identity(of)

    def student(self, targets: Array) -> "Student":
        from labelsift.models.students import users_student

        return users_student(self, targets)

    def _mapped(self, logits: Array) -> Array:
        used = self.matrix.any(1)
        return np.asarray(softmax(logits[..., used]) @ self.matrix[used])


@dataclass(eq=False)
class GivenOutputs(Untrained):
    """Arrays that the user's model made elsewhere."""

    given_probs: Array
    given_activations: Array | None
    is_users: ClassVar[bool] = True

    @property
    def offers(self) -> frozenset[Need]:
        content = super().offers
        return content | CHOICE | {"activations"} if content else CHOICE

    def probs(self, rows: Array) -> Array:
        return self.given_probs[rows]

    def layers(self, rows: Array) -> list[Array]:
        return [self.activations(rows)]

    def identity(self, of: Literal["embeddings", "layers"]) -> str | None:
        return None

    def activations(self, rows: Array) -> Array:
        return self.embeddings(rows) if self.given_activations is None else self.given_activations[rows]
