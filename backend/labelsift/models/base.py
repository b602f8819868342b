"""What every model is: a source of arrays and answers for the rows of a corpus."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self, TypeVar, cast

import numpy as np

from labelsift.compute.vectors import blocks
from labelsift.core import Array, InputError
from labelsift.media import Corpus
from labelsift.networks import UserNetwork
from labelsift.outputs import Need, Source, everywhere

if TYPE_CHECKING:
    import torch

BLOCK = 2000
T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Trainable:
    """A copy of a model's network, with the loss to fine-tune it on."""

    network: "torch.nn.Module"
    loss: Callable[[Array], "torch.Tensor"]
    """The mean over a batch of rows."""
    source: Path | None = None
    """The folder of the encoder that it is a copy of. Of a user's network, only the weights are saved."""


@dataclass(eq=False)
class Model(Source):
    """By itself it gives only what the content does, and stands in until there are labels to train on."""

    corpus: Corpus
    classes: tuple[str, ...]
    is_users: ClassVar[bool] = False
    gives: ClassVar[frozenset[Need]] = frozenset()
    """What it offers beyond what the content does."""

    @property
    def offers(self) -> frozenset[Need]:
        return self.corpus.offers | self.gives

    @property
    def inputs(self) -> dict[str, Source]:
        return {name: Model(corpus, self.classes) for name, corpus in self.corpus.inputs.items()}

    def keys(self, rows: Array) -> Array:
        return np.array(self.corpus.keys_of(rows), dtype=str)

    def embeddings(self, rows: Array) -> Array:
        return self.corpus.embeddings(rows)

    def layers(self, rows: Array) -> list[Array]:
        earlier = self.corpus.layers(self.corpus.encoder, rows) if self.corpus.given is None else []
        return [*earlier, self.embeddings(rows)]

    def check_features(self, rows: Array, name: str) -> Array:
        extractor = self.corpus.handling.check_features
        return self.corpus.column(extractor, name, rows) if extractor else super().check_features(rows, name)

    def identity(self, of: Literal["embeddings", "layers"]) -> str | None:
        return self.corpus.encoder.identity if self.corpus.steady else None

    @property
    def calibration(self) -> float:
        """The factor that it puts on its logits, so that its probabilities are borne out."""
        return 1.0

    def held_back(self, rows: Array, codes: Array) -> list[str]:
        """Answers for labelled rows, as the model gives them without their labels."""
        return self.answers(rows)[0]

    def shown(self, answer: str) -> str:
        """The answer as people get it, without what serves only to measure the model."""
        return answer

    def in_reach(self, rows: Array, known: Array, pool: int) -> Array:
        """Which rows it looks at in a cycle, given the labelled rows and the pool's size. A dear model samples."""
        return everywhere(rows)

    def weights(self) -> dict[str, Array]:
        """What a version must store, beside its network."""
        return {}

    @property
    def networks(self) -> dict[str, Any]:
        """Those that a cluster's worker needs to fine-tune it, by the names that `with_networks` takes."""
        return {name: part for name, part in vars(self).items() if hasattr(part, "identity")}

    def with_networks(self, networks: dict[str, Any]) -> Self:
        return replace(self, **networks)

    def trainable(self, codes: Array) -> Trainable:
        """`codes` has an entry for each row of the corpus."""
        raise InputError("This model cannot be fine-tuned. Set finetune=off.")


@dataclass(eq=False)
class StructuredModel(Model):
    """One whose answer is more than a class, such as a set of spans. It answers a block of tasks at a time."""

    labels_of: Callable[[Array], list[str]]
    """Turns codes back into labels."""

    def answers(self, rows: Array) -> tuple[list[str], Array]:
        found = [self.answer_block(block) for block in blocks(rows, BLOCK)]
        confidences = np.concatenate([np.zeros(0), *(sure for _, sure in found)])
        return [one for answers, _ in found for one in answers], confidences

    def answer_block(self, rows: Array) -> tuple[list[str], Array]:
        raise NotImplementedError


@dataclass(eq=False)
class UserModel(Model):
    """The user's classifier of whole inputs. `matrix` maps its outputs to our classes."""

    model: UserNetwork
    matrix: Array
    is_users = True

    def layers(self, rows: Array) -> list[Array]:
        return self.corpus.layers(self.model, rows)

    def identity(self, of: Literal["embeddings", "layers"]) -> str | None:
        return self.model.identity if of == "layers" else super().identity(of)

    @cached_property
    def gives_probabilities(self) -> bool:
        """Its module ends in a sigmoid or a softmax. Ask only where its outputs leave that open, as this runs it."""
        network, rows = self.model.network, range(min(len(self.corpus.keys), 8))
        return network.gives_probabilities(lambda: network.inputs(list(map(self.corpus.load, rows))))

    def logged(self, outputs: Array) -> Array:
        """Logits, or the logarithms of probabilities. Those of a sigmoid are cached as they came."""
        plain = ((outputs >= 0) & (outputs <= 1)).all(-1, keepdims=True)
        if plain.any() and self.gives_probabilities:
            return np.where(plain, np.log(outputs.clip(1e-38)), outputs)
        return outputs


def keeps_last(method: Callable[[Any, Array, Array], T]) -> Callable[[Any, Array, Array], T]:
    """Reuse the last result for the same rows and codes. Out-of-fold answers take several fits; two stages ask."""

    def remembering(model: Model, rows: Array, codes: Array) -> T:
        if (last := vars(model).get("_unseen")) is None or not np.array_equal(last[0], [rows, codes]):
            last = vars(model)["_unseen"] = np.array([rows, codes]), method(model, rows, codes)
        return cast(T, last[1])

    return remembering
