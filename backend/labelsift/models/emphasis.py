"""Weigh the blocks of a vector by what they say of the labels, so that an input beside the point drowns no other."""

import numpy as np

from labelsift.compute.vectors import at_most
from labelsift.core import Array
from labelsift.media import Blocks

JUDGED_ON = 3000  # labels
GRANTED = 0.5  # to each block, over the root of `alike`. It keeps them about equal while labels are few
LEAST = 0.15  # of the largest factor
# Standard errors at which an input starts to seem telling, and at which it surely is.
OF_ALL, OF_ONE_CLASS = (1, 6), (4, 8)


def emphasis(features: Array, applies: Array, blocks: Blocks | None) -> Array:
    """A factor for each column, which leaves the features as spread out as they were. `applies` is tasks × classes.

    A block counts by the share of its variance that tasks with like labels have in common. But an input that surely
    says something counts as much as the best one, since no other may say the same.
    """
    if blocks is None or len(features) < 2:
        return np.ones(features.shape[1], np.float32)
    sample = at_most(len(features), JUDGED_ON, 0)
    centred, labels = (np.asarray(one - one.mean(0), np.float32) for one in (features[sample], applies[sample]))
    parts, alike = np.split(centred, np.cumsum(blocks.widths)[:-1], axis=1), max(_common(labels, labels).sum(), 1e-3)
    common = np.array([_common(part, labels) for part in parts])  # blocks × classes
    variances = np.array([part.var(0).sum() for part in parts]) + 1e-6
    factors = (common.sum(1) / alike / variances).clip(0) + GRANTED / np.sqrt(alike)
    inputs = slice(blocks.inputs)
    certainties = np.array([_certainty(parts[n], labels, common[n], alike) for n in range(blocks.inputs)])
    factors[inputs] = np.maximum(factors[inputs], certainties * factors[inputs].max())
    factors = factors.clip(LEAST * factors.max())
    return np.repeat(factors * np.sqrt(variances.sum() / (factors**2 @ variances)), blocks.widths).astype(np.float32)


def _certainty(part: Array, labels: Array, common: Array, alike: float) -> float:
    """From 0 to 1, that it says something of the labels, or of one class that they would drown."""
    squares = np.square(labels)
    by_chance = 2 * max(_common(part, part).sum(), 1e-12) / (len(part) * (len(part) - 1))
    of_all = common.sum() / np.sqrt(by_chance * alike)
    of_each = common / np.sqrt(by_chance * (squares.sum(0) ** 2 - np.square(squares).sum(0)).clip(1))
    return float(max(np.interp(of_all, OF_ALL, (0, 1)), np.interp(of_each.max(), OF_ONE_CLASS, (0, 1))))


def _common(vectors: Array, columns: Array) -> Array:
    """For each column, a sum over all pairs of different tasks: their vectors' product times that of their values."""
    with_themselves = np.square(vectors).sum(1) @ np.square(columns)
    return np.asarray(np.square(vectors.T @ columns).sum(0, dtype=float) - with_themselves)
