"""Models that say for each class whether it applies: a logistic head, or the user's classifier."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from labelsift.compute.cluster import heavy
from labelsift.compute.vectors import unit
from labelsift.core import Array
from labelsift.evaluation.metrics import membership
from labelsift.models.base import StructuredModel, UserModel, keeps_last
from labelsift.models.head import STRENGTH, Head, folds_of, softmax
from labelsift.networks import Encoder
from labelsift.outputs import AnswerUnits
from labelsift_connectors.labels import as_set, of_set


@heavy
def fit_each_class(embeddings: Array, applies: Array, centre: Array) -> Head:
    """One logistic regression a class, solved together. `applies` is tasks × classes."""
    from scipy.optimize import minimize

    for_bias = np.full(len(embeddings), 3, np.float32)
    features = np.column_stack([unit(embeddings, centre), for_bias])

    def loss(flat: Array) -> tuple[float, Array]:
        logits = features @ flat.reshape(-1, applies.shape[1]).astype(np.float32)
        value = (np.logaddexp(0, logits) - applies * logits).sum(dtype=float) + flat @ flat / (2 * STRENGTH)
        return value, (features.T @ (expit(logits) - applies)).ravel() + flat / STRENGTH

    start = np.zeros(features.shape[1] * applies.shape[1])
    found = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 100, "ftol": 1e-6})
    weights = found.x.reshape(-1, applies.shape[1]).astype(np.float32)
    return Head(centre.astype(np.float32), weights[:-1].T, 3 * weights[-1])


class SetModel(StructuredModel):
    gives = frozenset({"model", "parts"})

    def chances(self, rows: Array) -> Array:
        """Tasks × classes."""
        raise NotImplementedError

    def unseen_chances(self, rows: Array, codes: Array) -> Array:
        return self.chances(rows)

    def parts(self, rows: Array) -> AnswerUnits:
        chances, count = self.chances(rows).ravel(), len(self.classes)
        off_and_on = np.column_stack([1 - chances, chances])
        return AnswerUnits(off_and_on, np.full(len(rows), count), lambda n: self.classes[n % count])

    def answer_block(self, rows: Array) -> tuple[list[str], Array]:
        chances = self.chances(rows)
        return self.worded(chances), np.maximum(chances, 1 - chances).prod(1)

    def held_back(self, rows: Array, codes: Array) -> list[str]:
        return self.worded(self.unseen_chances(rows, codes))

    def worded(self, chances: Array) -> list[str]:
        return [of_set(self.classes[n] for n in np.flatnonzero(row)) for row in chances > 0.5]


@dataclass(eq=False)
class SetHead(SetModel):
    head: Head
    encoder: Encoder

    def chances(self, rows: Array, head: Head | None = None) -> Array:
        head = head or self.head
        return np.asarray(expit(head.logits(head.features(self.corpus.embeddings(rows, self.encoder))), dtype=float))

    @keeps_last
    def unseen_chances(self, rows: Array, codes: Array) -> Array:
        embeddings = self.corpus.embeddings(rows, self.encoder)
        applies = membership(map(as_set, self.labels_of(codes)), self.classes)
        folds, chances = folds_of(self.corpus.keys_of(rows)), np.zeros(applies.shape)
        for fold in np.unique(folds):
            head = fit_each_class(embeddings[folds != fold], applies[folds != fold], self.head.centre)
            chances[folds == fold] = self.chances(rows[folds == fold], head)
        return chances

    def weights(self) -> dict[str, Array]:
        return dict(vars(self.head))


@dataclass(eq=False)
class UserSets(UserModel, SetModel):
    """The user's model gives a logit or a probability for each output."""

    exclusive: bool
    """It says that it was trained to choose one class, so its logits mean something only against each other."""

    def chances(self, rows: Array) -> Array:
        outputs = self.corpus.column(self.model, "logits", rows)
        if (outputs <= 1).all() and self.gives_probabilities:
            outputs = np.exp(self.logged(outputs), dtype=float)
        else:
            outputs = softmax(outputs) if self.exclusive else expit(outputs, dtype=float)
        return np.column_stack([outputs[:, own > 0].max(1, initial=0) for own in self.matrix.T])
