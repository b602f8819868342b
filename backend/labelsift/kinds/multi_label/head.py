"""A logistic unit for each class. The units lean on the classes' names, and answer so as to get the best F1."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from labelsift.compute.cluster import heavy
from labelsift.compute.logistic import threads_for
from labelsift.compute.vectors import unit
from labelsift.core import Array
from labelsift.models.head import Head
from labelsift.models.names import Names
from labelsift.models.zero_shot import head_of_names

STRENGTH = 10.0  # scikit-learn's C
FOR_BIAS = 0.3  # the feature that carries a class's own bias; a smaller one holds it closer to that of all classes
# What all classes share: the weight of the names, a bias, and `sizes`.
BEFORE_LABELS = np.array([2.0, 0.0, 0.0, 0.0])
LEEWAY = np.array([2.0, 3.0, 4.0, 4.0])  # how far labels may move those: standard deviations
SHARED = len(BEFORE_LABELS)
FARTHEST = 7.0  # of `sizes`. Beyond it, an export in single precision would lose digits


@dataclass(frozen=True, eq=False)
class Units(Head):
    sizes: Array
    """Two terms: one is added to the log-odds of the empty set, and one to those of each set with a single class.

    With zeros, the classes are independent. Where labels nearly always have one class, they compete as in a softmax.
    """

    def chances(self, features: Array) -> Array:
        """Tasks × classes. They take the place of `probs`."""
        return _expected(self.logits(features).astype(float), self.sizes)[0].clip(0, 1)


def _expected(logits: Array, sizes: Array) -> tuple[Array, Array, Array]:
    """Each task's chances of the classes, its chances of the two `sizes`, and the logarithm of its summed odds."""
    against = np.logaddexp(0, logits)
    total, factors = against.sum(1, keepdims=True), np.exp(sizes)
    alone = np.exp(logits - total)
    small = np.column_stack([np.exp(-total), alone.sum(1)])  # as if the classes were independent
    whole = 1 + small @ (factors - 1)[:, None]
    return (np.exp(logits - against) + (factors[1] - 1) * alone) / whole, small * factors / whole, total + np.log(whole)


def directions_of(names: Names) -> Array:
    """Halfway from the names to the tasks that they find. Those take every task to have a class, so may mislead."""
    return np.asarray((names.directions + head_of_names(names)[:, :-1]) / 2)


@heavy
def fit_each_class(embeddings: Array, applies: Array, centre: Array, names: Array | None = None) -> Units:
    """`applies` is tasks × classes. The directions of the `names` get one weight, which all the labels decide."""
    from scipy.optimize import minimize

    classes, small_labels = applies.shape[1], np.bincount(applies.sum(1), minlength=2)[:2]
    features = np.column_stack([unit(embeddings, centre), np.full(len(embeddings), FOR_BIAS, np.float32)])
    shared = np.zeros((2, features.shape[1], classes), np.float32)  # the names, and the bias for all
    shared[1, -1] = 1 / FOR_BIAS
    if names is not None:  # by the names alone, about one class applies to a task
        shared[0, :-1], shared[0, -1] = names.T, ndtri(1 / classes) / FOR_BIAS
    step = 1 / np.sqrt(1 + applies.sum())  # every label pulls at what is shared, so that takes shorter steps

    def at(point: Array) -> tuple[Array, Array]:
        factors, sizes = np.split(BEFORE_LABELS + step * LEEWAY * point[:SHARED], 2)
        weights = point[SHARED:].reshape(-1, classes) + np.tensordot(factors, shared, 1)
        return weights.astype(np.float32), FARTHEST * np.tanh(sizes / FARTHEST)

    def loss(point: Array) -> tuple[float, Array]:
        (weights, sizes), pull = at(point), np.concatenate([step**2 * point[:SHARED], point[SHARED:] / STRENGTH])
        chances, small, log_odds = _expected(logits := (features @ weights).astype(float), sizes)
        slope = features.T @ (chances - applies).astype(np.float32)
        of_sizes = (small.sum(0) - small_labels) * (1 - (sizes / FARTHEST) ** 2)
        of_shared = np.concatenate([np.tensordot(shared, slope, 2), of_sizes])
        value = log_odds.sum() - logits[applies].sum() - sizes @ small_labels + pull @ point / 2
        return value, np.concatenate([step * LEEWAY * of_shared, slope.ravel()]) + pull

    with threads_for(len(applies)):
        search = {"maxiter": 100, "ftol": 1e-6}
        best = minimize(loss, np.zeros(SHARED + shared[0].size), jac=True, method="L-BFGS-B", options=search).x
    weights, sizes = at(best)
    return Units(centre.astype(np.float32), weights[:-1].T.copy(), FOR_BIAS * weights[-1], sizes)


def threshold_for_f1(chances: Array) -> float:
    """Above this a class is answered. At one half, a head that is unsure among many classes would answer none.

    The threshold with the best F1 is half of that F1 (Lipton, Elkan and Narayanaswamy, arXiv 1402.1892). A head that
    knows nothing would then answer nearly every class, so no more are answered than it expects to apply.
    """
    falling = np.sort(chances, axis=None)[::-1]
    if not 0 < (expected := round(falling.sum())) < len(falling):
        return 0.5
    best = (2 * falling.cumsum() / (np.arange(1, len(falling) + 1) + falling.sum())).max()
    return float(np.clip(falling[expected - 1 : expected + 1].mean(), best / 2, 0.5))
