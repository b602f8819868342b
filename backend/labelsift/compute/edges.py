"""Histograms of gradients, for whole batches at once, which scikit-image's `hog` cannot do."""

import numpy as np

from labelsift.compute.vectors import blocks
from labelsift.core import Array

CELL, DIRECTIONS = 4, 12
BLOCK = 512


def histograms(grey: Array) -> Array:
    """For square pictures in [0, 1]: each cell's edges by direction, and its brightness."""
    return np.concatenate([_histograms(block) for block in blocks(grey, BLOCK)])


def _histograms(grey: Array) -> Array:
    from scipy.ndimage import gaussian_filter

    down, across = np.gradient(grey, axis=(1, 2))
    turn = np.arctan2(down, across)[:, None] * (DIRECTIONS / (2 * np.pi))
    turn = abs(turn % DIRECTIONS - np.arange(DIRECTIONS, dtype=np.float32)[:, None, None])
    closeness = np.maximum(1 - np.minimum(turn, DIRECTIONS - turn), 0)
    # Each cell gathers from a Gaussian neighbourhood, so a small shift changes little.
    gather = gaussian_filter(np.eye(grey.shape[1], dtype=np.float32), (0, CELL / 2), mode="constant")[CELL // 2 :: CELL]
    parts = np.sqrt(gather @ (closeness * np.hypot(down, across)[:, None]) @ gather.T), gather @ grey @ gather.T / 2
    return np.concatenate([part.reshape(len(grey), -1) for part in parts], axis=1)
