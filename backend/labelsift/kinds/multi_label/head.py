"""A logistic unit for each class. The units lean on the classes' names, and answer so as to get the best F1."""

import numpy as np
from scipy.special import expit, ndtri

from labelsift.compute.cluster import heavy
from labelsift.compute.vectors import unit
from labelsift.core import Array
from labelsift.models.head import STRENGTH, Head

NAMES_WEIGH = 2.0  # before any label
LEEWAY = np.array([1.0, 3.0])  # how far labels may move that weight, and a bias for all classes: standard deviations
FOR_BIAS, BESIDE_NAMES = 3.0, 0.45  # the feature that carries a class's own bias; a smaller one holds it tighter


@heavy
def fit_each_class(embeddings: Array, applies: Array, centre: Array, names: Array | None = None) -> Head:
    """`applies` is tasks × classes. The directions of the `names` get one weight, which all the labels decide."""
    from scipy.optimize import minimize

    classes, for_bias = applies.shape[1], FOR_BIAS if names is None else BESIDE_NAMES
    features = np.column_stack([unit(embeddings, centre), np.full(len(embeddings), for_bias, np.float32)])
    shared = np.zeros((2, features.shape[1], classes), np.float32)  # the names, and the bias for all
    if names is not None:  # by the names alone, about one class applies to a task
        shared[0, :-1], shared[0, -1], shared[1, -1] = names.T, ndtri(1 / classes) / for_bias, 1 / for_bias
    step = 1 / np.sqrt(1 + applies.sum())  # every label pulls at the shared weights, so they take shorter steps

    def weights_at(point: Array) -> Array:
        factors = np.array([NAMES_WEIGH, 0]) + step * LEEWAY * point[:2]
        return np.asarray(point[2:].reshape(-1, classes) + np.tensordot(factors, shared, 1), np.float32)

    def loss(point: Array) -> tuple[float, Array]:
        logits, pull = features @ weights_at(point), np.concatenate([step**2 * point[:2], point[2:] / STRENGTH])
        slope = features.T @ (expit(logits) - applies)
        value = (np.logaddexp(0, logits) - applies * logits).sum(dtype=float) + pull @ point / 2
        return value, np.concatenate([step * LEEWAY * np.tensordot(shared, slope, 2), slope.ravel()]) + pull

    found = minimize(
        loss, np.zeros(2 + shared[0].size), jac=True, method="L-BFGS-B", options={"maxiter": 100, "ftol": 1e-6}
    )
    weights = weights_at(found.x)
    return Head(centre.astype(np.float32), weights[:-1].T, for_bias * weights[-1])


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
