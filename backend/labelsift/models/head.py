"""A logistic head on centred, unit-length embeddings. It retrains in seconds."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from labelsift.compute.cluster import heavy
from labelsift.compute.logistic import fit_logistic, surprise_by_factor
from labelsift.compute.vectors import at_most, unit
from labelsift.core import Array
from labelsift.models.names import weight_of_names
from labelsift.models.zero_shot import scores_of

STRENGTH = 20.0  # scikit-learn's C
FOLDS = 3
CALIBRATED_ON = 5000
ABSENT = -1e4  # the logit of a class without labels
PRIOR = 10.0  # draws the calibration's factor towards one while labels are few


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
        rows = positions_in(own, wanted)
        return Head(self.centre, self.weight[rows] * (rows >= 0)[:, None], np.where(rows >= 0, self.bias[rows], ABSENT))


def positions_in(own: Sequence[str], wanted: Sequence[str]) -> Array:
    """Of each wanted class among a model's own; -1 for one that it lacks."""
    return np.array([own.index(name) if name in own else -1 for name in wanted])


def softmax(logits: Array) -> Array:
    """In double precision, so that very confident tasks still differ."""
    powers = np.exp(logits - logits.max(-1, keepdims=True), dtype=np.float64)
    return np.asarray(powers / powers.sum(-1, keepdims=True))


@heavy
def fit_head(
    embeddings: Array,
    codes: Array,
    *,
    classes: int,
    centre: Array,
    start: Head | None = None,
    names: Array | None = None,
    device: str = "cpu",
) -> Head:
    """It answers only classes that have labels, unless it has the `head_of_names` to lean on.

    A `start` that is close saves half of the time. It must not have met a label that this head is to be judged on.
    """
    weight, bias = np.zeros((classes, len(centre)), np.float32), np.full(classes, ABSENT, np.float32)
    features, around = unit(embeddings, centre), None
    present, places = np.unique(codes, return_inverse=True)
    bias[present] = 0
    if names is not None:
        around = weight_of_names(scores_of(names, features), codes) * names
        present, places, weight[:], bias[:] = np.arange(classes), codes, around[:, :-1], around[:, -1]
    if len(present) > 1 and len(codes):
        if start is not None and start.weight.shape == weight.shape and (start.bias[present] > ABSENT / 2).all():
            weight[present], bias[present] = start.weight[present], start.bias[present]
        weight[present], bias[present] = fit_logistic(
            features, places, weight[present], bias[present], strength=STRENGTH, around=around, device=device
        )
    return Head(centre.astype(np.float32), weight, bias)


def folds_of(keys: Sequence[str], count: int = FOLDS) -> Array:
    """By content, so that a task stays in its fold from one version to the next."""
    return np.array([zlib.crc32(key.encode()) % count for key in keys], int)


def out_of_fold(heads: Sequence[Head], embeddings: Array, folds: Array) -> Array:
    """Each task's logits from the head that was fitted without its fold."""
    logits = np.zeros((len(folds), len(heads[0].bias)), np.float32)
    for fold, head in enumerate(heads):
        logits[folds == fold] = head.logits(head.features(embeddings[folds == fold]))
    return logits


def calibration(logits: Array, codes: Array) -> float:
    """The factor on held-out `logits` that makes `codes` likeliest: one over the temperature."""
    from scipy.optimize import minimize_scalar

    sample = at_most(len(codes), CALIBRATED_ON, 0)
    sample = sample[logits[sample, codes[sample]] > ABSENT / 2]
    surprise = surprise_by_factor(logits[sample], codes[sample])

    def loss(log_factor: float) -> float:
        return surprise(np.exp(log_factor)) + PRIOR * log_factor**2

    return float(np.exp(minimize_scalar(loss, bounds=(-1.5, 1.5), options={"xatol": 0.01}).x))
