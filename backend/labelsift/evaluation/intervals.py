"""95% intervals from a weighted sample."""

import math
from dataclasses import dataclass

import numpy as np

from labelsift.core import Array

Z = 1.959964
SMALLEST_STRATUM = 5
MIXTURE = 10  # bounds that hold at every look are tightest at about eight times so many tasks


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float
    n: int


def effective_size(weights: Array) -> float:
    """Kish's effective size: that of a plain random sample that would be as precise."""
    return float(weights.sum() ** 2 / np.square(weights).sum())


def z_for_every_look(n: float) -> float:
    """In place of `Z`, for a bound that holds in 95% of runs however often one looks as the sample grows.

    It is Robbins's normal mixture (Howard et al., arXiv 1810.08240).
    """
    return math.sqrt((1 + MIXTURE / n) * math.log((1 + n / MIXTURE) / 0.05**2))


def share(hits: Array, weights: Array, z: float = Z) -> Estimate:
    """Wilson's interval, which holds for few tasks and for shares near one."""
    value, n = float(np.average(hits, weights=weights)), effective_size(weights)
    middle = (value + z**2 / (2 * n)) / (1 + z**2 / n)
    half = z * np.sqrt(max(value * (1 - value), 0) / n + z**2 / (4 * n**2)) / (1 + z**2 / n)
    return Estimate(value, float(np.clip(middle - half, 0, value)), float(np.clip(middle + half, value, 1)), len(hits))


def unseen_share(n: float) -> float:
    """How common something may be that a sample of `n` tasks does not show at all, by Wilson's interval."""
    return Z**2 / (n + Z**2)


def paired_change(before: Array, after: Array, weights: Array) -> Estimate:
    """After minus before on the same tasks, with Bonett and Price's interval, which adds one win and one loss."""
    n = effective_size(weights)
    won, lost = (float(np.average((sign * (after * 1.0 - before)).clip(0), weights=weights)) for sign in (1, -1))
    up, down = (won * n + 1) / (n + 2), (lost * n + 1) / (n + 2)
    half = Z * float(np.sqrt((up + down - (up - down) ** 2) / (n + 2)))
    return Estimate(won - lost, max(up - down - half, -1), min(up - down + half, 1), len(before))


def cohort_weights(cohorts: Array, sizes: dict[int, int]) -> Array:
    """A weight for each sampled task, so that every import counts for its size in `sizes`.

    An import with too few sampled tasks is pooled with the next, or the last with the one before.
    """
    strata: list[list[int]] = [[]]
    for cohort in sorted(sizes):
        if np.isin(cohorts, strata[-1]).sum() >= SMALLEST_STRATUM:
            strata.append([])
        strata[-1].append(cohort)
    if len(strata) > 1 and np.isin(cohorts, strata[-1]).sum() < SMALLEST_STRATUM:
        strata[-2:] = [strata[-2] + strata[-1]]
    weights = np.ones(len(cohorts))
    for stratum in strata:
        if (inside := np.isin(cohorts, stratum)).any():
            weights[inside] = sum(sizes[cohort] for cohort in stratum) / inside.sum()
    return weights


def clearly_worse(before: Array, after: Array) -> bool:
    """Whether the tasks' scores fell by over two points on average, in a one-sided paired test at about 0.5%."""
    fall = before - after
    if not len(fall) or fall.mean() <= 0.02:
        return False
    return bool(fall.sum() > 2.6 * np.sqrt(np.square(fall - fall.mean()).sum() + 1))
