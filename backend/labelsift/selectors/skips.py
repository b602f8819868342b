"""Learn from skips which tasks annotators would label. A skipped task teaches no model, so its like stay uncertain."""

import numpy as np

from labelsift.compute.logistic import fit_logistic
from labelsift.compute.vectors import at_most, unit
from labelsift.core import Array
from labelsift.outputs import Outputs

EACH = 1500  # the most labelled tasks to learn from, and skipped ones
STRENGTH = 20.0
LIKELY = 0.65  # a chance of a label above this costs nothing, so a class that is often skipped keeps its turn
WARY = 4  # a power on a lower chance, since junk is far more uncertain than any good task


def worth_showing(outputs: Outputs, positions: Array, centre: Array) -> Array:
    """For those of the pool: a weight that is 1 unless they are like the skipped tasks."""
    if not outputs.skipped or not len(outputs.labelled):
        return np.ones(len(positions))
    sets = [one.take(at_most(len(one), EACH, outputs.seed)) for one in (outputs.labelled, outputs.skipped)]
    features = unit(np.concatenate([one.embeddings for one in sets]), centre)
    start = np.zeros((2, len(centre)), np.float32), np.zeros(2, np.float32)
    weight, bias = fit_logistic(features, np.repeat([0, 1], list(map(len, sets))), *start, strength=STRENGTH)
    odds = np.exp(unit(outputs.pool.take(positions).embeddings, centre) @ (weight[1] - weight[0]) + bias[1] - bias[0])
    return np.asarray(np.minimum(1 / (1 + odds) / LIKELY, 1) ** WARY)
