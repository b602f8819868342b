"""Logistic regression with scikit-learn's objective. It searches along rescaled axes, and so needs fewer steps."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cache, partial
from typing import Any, cast

import numpy as np

from labelsift.compute.vectors import at_most, blocks
from labelsift.core import Array

BLOCK = 4096
MANY = 3000  # with fewer rows, a GPU, threads and whitening cost more than they save
STRETCH = 4  # steps in the weights are this much longer than in the bias, whose slope is far steeper
CURVATURE = 0.1  # a rough p(1 - p) for a row's own class; it changes only the number of steps
BIAS_PENALTY = 0.3

Misfit = Callable[[Array], tuple[float, Array]]
"""The summed cross-entropy at a point, and its slope. A point has a row for each class: the weights, then the bias."""


def fit_logistic(
    features: Array,
    labels: Array,
    weight: Array,
    bias: Array,
    *,
    strength: float,
    around: Array | None = None,
    steps: int = 200,
    device: str = "cpu",
) -> tuple[Array, Array]:
    """The best weight and bias, searched for from those given. `features` have length one, and `strength` is C.

    A label is a code, or a row of probabilities. `around` is a point to which the weight is drawn, in place of zero.
    The bias is then drawn to it too, so that a class without labels stays possible.
    """
    from scipy.optimize import minimize
    from scipy.sparse import diags_array

    start, (count, width) = np.column_stack([weight, bias]).astype(np.float32), features.shape
    penalty = (2 if len(start) == 2 else 1) / strength  # scikit-learn gives two classes one row of weights
    if count > max(MANY, 2 * width):
        axes, enough = _whitened(features, len(start), penalty), {"ftol": 1e-4, "gtol": 0}
    else:
        axes, enough = diags_array(np.array([STRETCH] * width + [1], np.float32)), {"ftol": 0, "gtol": 1e-4}

    penalties = np.array([penalty] * width + [0 if around is None else BIAS_PENALTY], np.float32)
    rest = 0 if around is None else around

    def moved(by: Array) -> Array:
        return np.asarray(start + by.reshape(start.shape).astype(np.float32) @ axes)

    def loss(by: Array, misfit: Misfit) -> tuple[float, Array]:
        value, slope = misfit(point := moved(by))
        pull = penalties * (point - rest)
        value += float(np.sum(pull * (point - rest), dtype=float)) / 2
        return value / count, ((slope + pull) @ axes.T).ravel() / count

    def best_by(misfit: Misfit) -> tuple[Array, Array]:
        with threads_for(count):
            search = {"maxiter": steps, "maxcor": 5, **enough}
            best = moved(minimize(loss, np.zeros(start.size), (misfit,), jac=True, method="L-BFGS-B", options=search).x)
        return best[:, :-1], best[:, -1]

    if count > MANY and _is_gpu(device):
        from labelsift.compute.devices import out_of_memory

        try:
            return best_by(_misfit_in_torch(features, labels, device))
        except RuntimeError as error:
            if not out_of_memory(error):  # else the CPU will do
                raise
    return best_by(partial(_misfit, features, labels))


def threads_for(rows: int) -> AbstractContextManager[object]:
    """Around a fit. A small one is quicker in one thread."""
    return cast(AbstractContextManager[object], _pools().limit(limits=None if rows > MANY else 1))


def surprise_by_factor(logits: Array, codes: Array) -> Callable[[float], float]:
    """The summed cross-entropy of `codes`, as a function of a factor on the logits that is not negative."""
    below = (logits - logits.max(1, keepdims=True)).astype(np.float64)
    own = below[np.arange(len(codes)), codes].sum()
    return lambda factor: float(np.log(np.exp(factor * below).sum(1)).sum() - factor * own)


def _is_gpu(device: str) -> bool:
    from labelsift.compute.devices import pick_device

    return pick_device(device).type != "cpu"


def _misfit_in_torch(features: Array, labels: Array, device: str) -> Misfit:
    """The rows stay on the device, and only the point and its slope travel at each step."""
    import torch

    from labelsift.compute.devices import to_device

    rows = to_device(features, device)
    wanted = to_device(labels, device) if labels.ndim > 1 else torch.tensor(labels, device=rows.device).long()

    def at(point: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.cross_entropy(rows @ point[:, :-1].T + point[:, -1], wanted, reduction="sum")

    def misfit(point: Array) -> tuple[float, Array]:
        slope, value = torch.func.grad_and_value(at)(to_device(point, device))
        return value.item(), slope.cpu().numpy()

    return misfit


def _misfit(features: Array, labels: Array, point: Array) -> tuple[float, Array]:
    """A `Misfit` in NumPy, which is quicker than torch on a CPU."""
    value, slope = 0.0, np.zeros_like(point)
    beyond = point[1:] - point[0]  # logits relative to the first class, which halves the work for two classes
    for part, codes in zip(blocks(features, BLOCK), blocks(labels, BLOCK), strict=True):
        logits = np.zeros((len(point), len(part)), np.float32)
        own, shares = ((codes, np.arange(len(part))), 1) if codes.ndim == 1 else (..., codes.T)
        logits[1:] = beyond[:, :-1] @ part.T + beyond[:, -1:]
        logits -= logits.max(0)
        value -= (logits[own] * shares).sum(dtype=float)
        errors = np.exp(logits, out=logits)
        value += np.log(totals := errors.sum(0)).sum(dtype=float)
        errors /= totals
        errors[own] -= shares
        others = np.column_stack([errors[1:] @ part, errors[1:].sum(1)])
        slope[1:] += others
        slope[0] -= others.sum(0)
    return float(value), slope


def _whitened(features: Array, classes: int, penalty: float) -> Array:
    """Axes, as rows, along each of which the objective curves about equally."""
    from scipy.linalg import cholesky, inv

    sample = np.column_stack([features[at_most(len(features), MANY, 0)], np.ones(MANY, np.float32)])
    curves = (sample.T @ sample).astype(float) * CURVATURE * len(features) / (classes * MANY)
    return np.asarray(inv(cholesky(curves + penalty * np.eye(len(curves)), lower=True)), np.float32)


@cache
def _pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
