"""A logistic head on centred, unit-length embeddings. It retrains in seconds."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save

from labelsift.compute.vectors import unit
from labelsift.types import Array

STRENGTH = 20.0  # scikit-learn's C
FOLDS = 5
ABSENT = -1e4  # the logit of a class without labels


@dataclass(frozen=True, eq=False)
class Head:
    centre: Array
    weight: Array
    bias: Array

    def features(self, embeddings: Array) -> Array:
        return unit(embeddings, self.centre)

    def logits(self, features: Array) -> Array:
        return np.asarray(features @ self.weight.T + self.bias)

    def probs(self, embeddings: Array) -> Array:
        return softmax(self.logits(self.features(embeddings)))

    def renamed(self, own: Sequence[str], wanted: Sequence[str]) -> "Head":
        """The head for another list of classes, matched by name."""
        rows = np.array([own.index(name) if name in own else -1 for name in wanted])
        return Head(self.centre, self.weight[rows] * (rows >= 0)[:, None], np.where(rows >= 0, self.bias[rows], ABSENT))

    def to_bytes(self) -> bytes:
        return save({name: np.ascontiguousarray(array) for name, array in vars(self).items()})

    @classmethod
    def load(cls, file: Path) -> "Head":
        return cls(**load_file(file))


def softmax(logits: Array) -> Array:
    """In double precision, so that very confident tasks still differ."""
    powers = np.exp(logits - logits.max(-1, keepdims=True), dtype=np.float64)
    return np.asarray(powers / powers.sum(-1, keepdims=True))


def fit_head(embeddings: Array, labels: Array, *, classes: int, centre: Array) -> Head:
    """`labels` are class numbers, of which at least two differ."""
    from sklearn.linear_model import LogisticRegression

    with warnings.catch_warnings(action="ignore"):  # about many classes for few labels, which is our normal state
        fitted = LogisticRegression(C=STRENGTH, max_iter=200).fit(unit(embeddings, centre), labels)
    weight, bias = np.zeros((classes, len(centre)), np.float32), np.full(classes, ABSENT, np.float32)
    signs = np.array([-0.5, 0.5]) if len(fitted.classes_) == 2 else np.ones(1)
    weight[fitted.classes_], bias[fitted.classes_] = signs[:, None] * fitted.coef_, signs * fitted.intercept_
    return Head(centre.astype(np.float32), weight, bias)


def out_of_fold(like: Head, embeddings: Array, labels: Array) -> Array:
    """Each task's logits from a head that was fitted without it."""
    classes, folds = len(like.bias), np.empty(len(labels), int)
    folds[np.argsort(labels, kind="stable")] = np.arange(len(labels)) % FOLDS
    logits = np.zeros((len(labels), classes), np.float32)
    for fold in np.unique(folds):
        if len(np.unique(labels[others := folds != fold])) > 1:
            head = fit_head(embeddings[others], labels[others], classes=classes, centre=like.centre)
            logits[~others] = head.logits(head.features(embeddings[~others]))
    return logits
