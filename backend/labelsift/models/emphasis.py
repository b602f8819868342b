"""Weigh the blocks of a vector by what they say of the labels, so that an input beside the point drowns no other."""

import numpy as np

from labelsift.compute.vectors import at_most
from labelsift.core import Array
from labelsift.media import Blocks

JUDGED_ON = 3000  # labels
GRANTED = 0.5  # to each block, over the root of the count of pairs: it keeps them about equal while labels are few
BY_CHANCE, CERTAIN = 1, 6  # standard errors. An input that is certain to say something counts as much as the best one
LEAST = 0.15  # of the largest factor


def emphasis(features: Array, applies: Array, blocks: Blocks | None) -> Array:
    """A factor for each column, which leaves the features as spread out as they were. `applies` is tasks × classes."""
    if blocks is None or len(features) < 2:
        return np.ones(features.shape[1], np.float32)
    sample = at_most(len(features), JUDGED_ON, 0)
    centred, labels = (np.asarray(one - one.mean(0), np.float32) for one in (features[sample], applies[sample]))
    parts, pairs = np.split(centred, np.cumsum(blocks.widths)[:-1], axis=1), max(_alike(labels, labels), 1e-3)
    common = np.array([_alike(part, labels) for part in parts])
    variances = np.array([part.var(0).sum() for part in parts]) + 1e-6
    factors = (common / pairs / variances).clip(0) + GRANTED / np.sqrt(pairs)

    inputs, count = slice(blocks.inputs), len(sample) * (len(sample) - 1)
    errors = np.sqrt([2 * pairs * max(_alike(part, part), 1e-12) / count for part in parts[inputs]])
    certainty = np.interp(common[inputs] / errors, [BY_CHANCE, CERTAIN], [0, 1])
    factors[inputs] = np.maximum(factors[inputs], certainty * factors[inputs].max())
    factors = factors.clip(LEAST * factors.max())
    return np.repeat(factors * np.sqrt(variances.sum() / (factors**2 @ variances)), blocks.widths).astype(np.float32)


def _alike(one: Array, other: Array) -> float:
    """Over all pairs of different tasks: the sum of their likeness in one array times their likeness in the other."""
    return float(np.square(one.T @ other).sum(dtype=float) - np.square(one).sum(1) @ np.square(other).sum(1))
