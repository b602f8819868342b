"""Learn from skips which tasks annotators would label. A skipped task teaches no model, so its like stay uncertain."""

import numpy as np

from labelsift.compute.logistic import fit_logistic
from labelsift.compute.vectors import at_most, blocks, unit
from labelsift.core import Array
from labelsift.outputs import Outputs

EACH = 1500  # the most labelled tasks to learn from, and skipped ones
STRENGTH = 20.0
LIKELY = 0.65  # a chance of a label above this costs nothing, so a class that is often skipped keeps its turn
WARY = 4  # a power on a lower chance, since junk is far more uncertain than any good task


def worth_showing(outputs: Outputs, centre: Array) -> Array:
    """For each task of the pool: a weight that is 1 unless it is like the skipped tasks."""
    if not outputs.skipped or not len(outputs.labelled):
        return np.ones(len(outputs.pool))
    sets = [one.take(at_most(len(one), EACH, outputs.seed)) for one in (outputs.labelled, outputs.skipped)]
    features = unit(np.concatenate([one.embeddings for one in sets]), centre)
    start = np.zeros((2, len(centre)), np.float32), np.zeros(2, np.float32)
    weight, bias = fit_logistic(features, np.repeat([0, 1], list(map(len, sets))), *start, strength=STRENGTH)
    parts = (unit(outputs.pool.take(part).embeddings, centre) for part in blocks(np.arange(len(outputs.pool)), 8192))
    scores = np.concatenate([part @ (weight[1] - weight[0]) for part in parts])
    chance = 1 / (1 + np.exp(scores + bias[1] - bias[0]))
    # Where annotators skip at random, every task is unlikely, and only those like the few labelled would be shown.
    return np.asarray(np.minimum(chance / min(LIKELY, float(np.median(chance))), 1) ** WARY)
