"""Models that say for each class whether it applies: a head of logistic units, or the user's classifier."""

from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np
from scipy.special import expit

from labelsift.compute.cluster import heavy
from labelsift.compute.vectors import unit
from labelsift.core import Array
from labelsift.models.base import StructuredModel, kept
from labelsift.models.head import STRENGTH, Head, folds_of
from labelsift.networks import Encoder, UserNetwork
from labelsift.outputs import AnswerUnits, Need
from labelsift_connectors import labels as strings


@heavy
def fit_units(embeddings: Array, applies: Array, centre: Array) -> Head:
    """One logistic regression a class, solved together. `applies` is tasks × classes."""
    from scipy.optimize import minimize

    for_bias = np.full(len(embeddings), 3, np.float32)
    features = np.column_stack([unit(embeddings, centre), for_bias])

    def loss(flat: Array) -> tuple[float, Array]:
        logits = features @ flat.reshape(-1, applies.shape[1]).astype(np.float32)
        value = (np.logaddexp(0, logits) - applies * logits).sum(dtype=float) + flat @ flat / (2 * STRENGTH)
        return value, (features.T @ (expit(logits) - applies)).ravel() + flat / STRENGTH

    found = minimize(
        loss,
        np.zeros(features.shape[1] * applies.shape[1]),
        jac=True,
        method="L-BFGS-B",
        options={"maxiter": 100, "ftol": 1e-6},
    )
    weights = found.x.reshape(-1, applies.shape[1]).astype(np.float32)
    return Head(centre.astype(np.float32), weights[:-1].T, 3 * weights[-1])


def members(labels: list[str], classes: tuple[str, ...]) -> Array:
    sets = [set(strings.as_set(label)) for label in labels]
    return np.array([[name in chosen for name in classes] for chosen in sets], bool).reshape(len(sets), len(classes))


class SetModel(StructuredModel):
    @property
    def offers(self) -> frozenset[Need]:
        return super().offers | {"model", "parts"}

    def chances(self, rows: Array) -> Array:
        """Tasks × classes."""
        raise NotImplementedError

    def unseen_chances(self, rows: Array, labels: Array) -> Array:
        return self.chances(rows)

    def parts(self, rows: Array) -> AnswerUnits:
        chances, count = self.chances(rows).ravel(), len(self.classes)
        return AnswerUnits(
            np.column_stack([1 - chances, chances]), np.full(len(rows), count), lambda part: self.classes[part % count]
        )

    def answer_block(self, rows: Array) -> tuple[list[str], Array]:
        chances = self.chances(rows)
        return self.worded(chances), np.maximum(chances, 1 - chances).prod(1)

    def held_back(self, rows: Array, labels: Array) -> list[str]:
        return self.worded(self.unseen_chances(rows, labels))

    def worded(self, chances: Array) -> list[str]:
        return [strings.of_set(self.classes[n] for n in np.flatnonzero(row)) for row in chances > 0.5]


@dataclass(eq=False)
class SetHead(SetModel):
    head: Head
    encoder: Encoder

    def chances(self, rows: Array, head: Head | None = None) -> Array:
        head = head or self.head
        return np.asarray(expit(head.logits(head.features(self.corpus.embeddings(rows, self.encoder))), dtype=float))

    @kept
    def unseen_chances(self, rows: Array, labels: Array) -> Array:
        embeddings, applies = self.corpus.embeddings(rows, self.encoder), members(self.labels_of(labels), self.classes)
        folds, chances = folds_of(self.corpus.keys_of(rows)), np.zeros(applies.shape)
        for fold in np.unique(folds):
            head = fit_units(embeddings[folds != fold], applies[folds != fold], self.head.centre)
            chances[folds == fold] = self.chances(rows[folds == fold], head)
        return chances

    def weights(self) -> dict[str, Array]:
        return dict(vars(self.head))


@dataclass(eq=False)
class UserSets(SetModel):
    """The model gives a logit for each output; `matrix` maps outputs to our classes."""

    model: UserNetwork
    matrix: Array
    is_users: ClassVar[bool] = True

    def chances(self, rows: Array) -> Array:
        outputs = expit(self.corpus.column(self.model, "logits", rows), dtype=float)
        return np.column_stack([outputs[:, own > 0].max(1, initial=0) for own in self.matrix.T])

    def layers(self, rows: Array) -> list[Array]:
        return self.corpus.layers(self.model, rows)

    def identity(self, of: Literal["embeddings", "layers"]) -> str | None:
        return self.model.identity if of == "layers" else super().identity(of)
