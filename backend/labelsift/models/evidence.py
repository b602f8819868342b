"""What one block of the tasks' vectors says of their labels. `labels` is tasks × classes, about its mean."""

import numpy as np

from labelsift.core import Array


def scaled(part: Array) -> Array:
    """About its mean, with a total variance of one."""
    centred = np.asarray(part - part.mean(0), np.float32)
    return np.asarray(centred / np.sqrt(centred.var(0).sum() + 1e-6))


def dimensions_of(part: Array, overlap: float | None = None) -> float:
    """In how many directions it varies, if it did so equally in all."""
    overlap = common(part, part).sum() if overlap is None else overlap
    return max(float(np.square(part).sum() ** 2 / max(overlap, 1e-6)), 1)


def alike_in(labels: Array) -> float:
    """How much the labels of different tasks have in common."""
    return max(float(common(labels, labels).sum()), 1e-3)


def evidence_in(part: Array, overlap: float, labels: Array, alike: float) -> tuple[float, Array]:
    """In standard errors: that it says something of the labels, and of each class."""
    squares, shared = np.square(labels), common(part, labels)
    by_chance = 2 * max(overlap, 1e-12) / (len(part) * (len(part) - 1))
    of_each = shared / np.sqrt(by_chance * (squares.sum(0) ** 2 - np.square(squares).sum(0)).clip(1))
    return shared.sum() / np.sqrt(by_chance * alike), of_each


def common(vectors: Array, columns: Array, others: Array | None = None) -> Array:
    """For each column, a sum over all pairs of different tasks: their vectors' product times that of their values.

    With `others`, the second task's vector is taken from those.
    """
    others = vectors if others is None else others
    with_themselves = (vectors * others).sum(1) @ np.square(columns)
    return np.asarray(((vectors.T @ columns) * (others.T @ columns)).sum(0, dtype=float) - with_themselves)
