"""How early an order finds a model's failures. `failed` says for each place whether its task is one."""

import numpy as np
from numpy.typing import ArrayLike


def apfd(failed: ArrayLike) -> float:
    """The average percentage of faults detected, from 0 to 1; one half for a random order, NaN without failures."""
    flags = np.asarray(failed, bool)
    places = np.flatnonzero(flags) + 1
    return float(1 - places.mean() / len(flags) + 1 / (2 * len(flags))) if len(places) else float("nan")


def trc(failed: ArrayLike, budget: int) -> float:
    """Test relative coverage: the failures found in `budget` places, over the most that could have been."""
    flags = np.asarray(failed, bool)
    return float(flags[:budget].sum() / min(budget, flags.sum())) if flags.any() else float("nan")


def detection_rate(failed: ArrayLike, budget: int) -> float:
    """The share of the first `budget` places that are failures."""
    return float(np.asarray(failed, bool)[:budget].mean())
