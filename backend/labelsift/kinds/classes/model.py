"""Models that give each task one class: our head, the user's classifier, or arrays that it made elsewhere."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np

from labelsift.core import Array, InputError, Weights
from labelsift.models.base import Model, Trainable, UserModel
from labelsift.models.embedder import Embedder
from labelsift.models.head import FOLDS, Head, folds_of, out_of_fold, softmax
from labelsift.models.landmarks import Landmarks
from labelsift.networks import DropoutPasses, PretrainedEncoder
from labelsift.outputs import Need
from labelsift.outputs.task_arrays import BLOCK
from labelsift.selectors.uncertainty import margin

DROPOUT = 0.25
NOT_TRAINABLE = "This model cannot be fine-tuned, since {}. Give one that can be trained, or set finetune=off."


class ChoiceModel(Model):
    """Its answers follow from its `probs`."""

    gives = frozenset({"model", "probs", "parts", "classes"})

    def answers(self, rows: Array) -> tuple[list[str], Array]:
        blocks = [self.probs(block) for block in np.array_split(rows, len(rows) // BLOCK + 1)]
        best = np.concatenate([probs.argmax(1) for probs in blocks])
        return [self.classes[one] for one in best.tolist()], np.concatenate([probs.max(1) for probs in blocks])

    def held_back(self, rows: Array, codes: Array) -> list[str]:
        return [self.classes[best] for best in self.held_out(rows, codes).argmax(1)]

    def doubt(self, rows: Array) -> Array:
        return margin(self.probs(rows))


@dataclass(eq=False)
class HeadModel(ChoiceModel):
    """A head, with the embedder that it was trained on."""

    heads: tuple[Head, ...]
    """The first is fitted on all the labels, and each other one without one fold."""
    embedder: Embedder
    factor: float = 1.0
    """One over the temperature."""
    guide: Head | None = None
    """If the first head also learned from the pool: the one that knows only the labels."""
    landmarks: Landmarks | None = None
    gives = ChoiceModel.gives | {"activations", "dropout"}

    @staticmethod
    def heads_in(weights: Weights) -> list[Head]:
        pairs = zip(weights["weight"], weights["bias"], strict=True)
        return [Head(weights["centre"], weight, bias) for weight, bias in pairs]

    @property
    def calibration(self) -> float:
        return self.factor

    @cached_property
    def head(self) -> Head:
        return Head(self.heads[0].centre, self.heads[0].weight * self.factor, self.heads[0].bias * self.factor)

    def probs(self, rows: Array) -> Array:
        logits, known = self._logit_cache
        if len(new := rows[~known[rows]]):
            features = self.head.features(self.activations(new))
            logits[new], known[new] = self._with_landmarks(self.head.logits(features), features), True
        return softmax(logits[rows])

    def _with_landmarks(self, logits: Array, features: Array) -> Array:
        return self.landmarks.joined_with(logits, features, self.corpus.device) if self.landmarks else logits

    def doubt(self, rows: Array) -> Array:
        """The guide's, since the pool makes a head sure of whole neighbourhoods that no label has reached."""
        if self.guide is None:
            return super().doubt(rows)
        return margin(softmax(self.factor * self.guide.logits(self.guide.features(self.activations(rows)))))

    @cached_property
    def _logit_cache(self) -> tuple[Array, Array]:
        """Logits for each row of the corpus, and which of them are filled in."""
        count = len(self.corpus.keys)
        return np.zeros((count, len(self.classes)), np.float32), np.zeros(count, bool)

    def activations(self, rows: Array) -> Array:
        return self.embedder.embeddings(self.corpus, rows)

    def emphasised(self, rows: Array) -> Array | None:
        return None if self.embedder.emphasis is None else self.activations(rows)

    def dropout(self, rows: Array, samples: int, seed: int) -> Array:
        """The head has no hidden layer, so its inputs are dropped. The landmarks add the same to each pass."""
        features = self.head.features(self.activations(rows))
        masks = (np.random.default_rng(seed).random((samples, features.shape[1])) >= DROPOUT) / np.float32(1 - DROPOUT)
        passes = np.stack([self.head.logits(features * mask) for mask in masks])
        return softmax(self._with_landmarks(passes, features)).swapaxes(0, 1)

    def held_out(self, rows: Array, codes: Array) -> Array:
        folds = folds_of(self.corpus.keys_of(rows))
        return softmax(self.factor * out_of_fold(self.heads[1:] or self.heads * FOLDS, self.activations(rows), folds))

    def weights(self) -> dict[str, Array]:
        stacked = {name: np.stack([getattr(head, name) for head in self.heads]) for name in ("weight", "bias")}
        guide = {"guide_weight": self.guide.weight, "guide_bias": self.guide.bias} if self.guide else {}
        landmarks = self.landmarks.weights() if self.landmarks else {}
        shared = {"centre": self.head.centre, "factor": np.array([self.factor])}
        return stacked | guide | landmarks | shared | self.embedder.weights()

    @property
    def networks(self) -> dict[str, Any]:
        return {"encoder": self.embedder.encoder}

    def with_networks(self, networks: dict[str, Any]) -> Self:
        return replace(self, embedder=replace(self.embedder, **networks))

    def trainable(self, codes: Array) -> Trainable:
        """It starts from the fitted head, so that no random layer's gradients disturb the encoder."""
        import torch

        if hasattr(encoder := self.embedder.encoder, "parts"):
            raise InputError("These tasks are read by several encoders, which cannot be fine-tuned. Set finetune=off.")
        if not isinstance(encoder, PretrainedEncoder):
            raise InputError(f"The encoder {encoder.name} has no weights to fine-tune. Set another `encoder`.")
        network = encoder.build()
        centre, weight, bias = (
            torch.as_tensor(np.float32(part), device=network.device) for part in vars(self.head).values()
        )

        def loss(rows: Array) -> torch.Tensor:
            embeddings = network([self.corpus.load(row) for row in rows])["embeddings"]
            logits = torch.nn.functional.normalize(embeddings - centre) @ weight.T + bias
            wanted = torch.as_tensor(codes[rows], device=network.device)
            losses = torch.nn.functional.cross_entropy(logits, wanted, reduction="none")
            return losses.clamp(max=50).mean()  # a held-back label may be of a class that the head has not met

        return Trainable(network, loss, encoder.folder)


class UserClassifier(UserModel, ChoiceModel):
    @property
    def offers(self) -> frozenset[Need]:
        return super().offers | ({"activations", "dropout"} if self._has_dropout else {"activations"})

    @cached_property
    def _has_dropout(self) -> bool:
        passes = self.corpus.read(DropoutPasses(self.model, 4, 0), "logits", np.zeros(1, int))
        return bool((passes != passes[:, :1]).any())

    def probs(self, rows: Array) -> Array:
        return self._mapped(self.corpus.column(self.model, "logits", rows))

    def activations(self, rows: Array) -> Array:
        return self.corpus.column(self.model, "activations", rows)

    def dropout(self, rows: Array, samples: int, seed: int) -> Array:
        return self._mapped(self.corpus.read(DropoutPasses(self.model, samples, seed), "logits", rows))

    def trainable(self, codes: Array) -> Trainable:
        import torch

        from labelsift.networks.weights import has_plain_weights

        if not (has_plain_weights(body := self.model.network.body) and list(body.parameters())):
            raise InputError(NOT_TRAINABLE.format("it is quantised or has no plain weights"))
        classifier, used = self.model.network.copied(), self.matrix.any(1)
        belongs = torch.as_tensor(self.matrix[used].T > 0, device=classifier.device)

        def loss(rows: Array) -> torch.Tensor:
            inputs = classifier.inputs([self.corpus.load(row) for row in rows])
            logits = classifier.logits(inputs)[:, torch.as_tensor(used)]
            if torch.is_grad_enabled() and not logits.requires_grad:
                raise InputError(NOT_TRAINABLE.format("its output has no gradient, as under `torch.no_grad`"))
            own = logits.masked_fill(~belongs[torch.as_tensor(codes[rows])], -1e4)
            return (logits.logsumexp(1) - own.logsumexp(1)).mean()

        return Trainable(classifier.body, loss)

    def _mapped(self, logits: Array) -> Array:
        used = self.matrix.any(1)
        return np.asarray(softmax(self.logged(logits)[..., used]) @ self.matrix[used])


@dataclass(eq=False)
class GivenOutputs(ChoiceModel):
    """Arrays that the user's model made elsewhere."""

    given_probs: Array
    given_activations: Array | None
    is_users = True

    @property
    def offers(self) -> frozenset[Need]:
        return super().offers | {"activations"} if self.corpus.offers else super().offers

    def probs(self, rows: Array) -> Array:
        return self.given_probs[rows]

    def layers(self, rows: Array) -> list[Array]:
        return [self.activations(rows)]

    def identity(self, of: Literal["embeddings", "layers"]) -> str | None:
        return None

    def activations(self, rows: Array) -> Array:
        return self.embeddings(rows) if self.given_activations is None else self.given_activations[rows]
