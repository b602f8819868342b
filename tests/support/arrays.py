"""Model outputs made of plain arrays."""

import numpy as np
from scipy.special import softmax

from labelsift import Data


def blobs(count, *, classes=3, width=8, seed=0, spread=1.0):
    """Gaussian classes, and a model that knows their centres."""
    centres = np.random.default_rng(99).normal(size=(classes, width))
    random = np.random.default_rng(seed)
    labels = random.integers(classes, size=count)
    points = (centres[labels] + spread * random.normal(size=(count, width))).astype(np.float32)
    probs = softmax(-np.square(points[:, None] - centres).sum(2) / 2, axis=1)
    return Data(activations=points, probs=probs, labels=labels)
