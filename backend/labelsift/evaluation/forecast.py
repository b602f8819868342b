"""How much work is likely left before a model may label the rest. It guides the work; the bound never rests on it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from labelsift.core import NO_ROWS, Array

DOUBTS = np.linspace(-10, 4, 57)  # bins, by the log-odds of an error as the model states them
FLOORS = {0.001: 0.45, 0.004: 0.3, 0.01: 0.14, 0.02: 0.06, 0.04: 0.03, 0.07: 0.01, 0.12: 0.006, 0.25: 0.004}
"""The prior chance of each share of errors that no confidence foretells, such as annotators' slips."""
SHIFT, STRETCH = (-0.2, 0.6), (0.2, 0.2)
"""Prior means and deviations; the second is a log. Heads are calibrated on hard tasks, and doubt easy ones."""
FAR_OFF = 2e-4  # what any curve has of the prior beside that, so that checks can show confidences to be far off
CUTS = np.linspace(0, 0.95**0.5, 48) ** 2  # shares of the tasks that might go to people, the least confident first
SAMPLED = np.geomspace(0.001, 0.9, 120)  # shares of the rest that might be checked
LEAST_STAKE, MOST_STAKE = 0.15, 0.9
WORTHWHILE = 0.1  # the model must label at least this share of the open tasks


def _bins(confidences: Array) -> Array:
    sure = np.clip(confidences, 1e-9, 1 - 1e-9)
    places = (np.log((1 - sure) / sure) - DOUBTS[0]) / (DOUBTS[1] - DOUBTS[0])
    return np.asarray(places.round().clip(0, len(DOUBTS) - 1), int)


@cache
def _curves() -> tuple[Array, Array, Array]:
    """Curves that shift and stretch the model's log-odds, and add a floor. Each array has a row for each curve.

    They hold its chance of an error in each bin and then the squares of those, the log of the chance of an error and
    then of a right answer, and the log of its prior.
    """
    grids = np.meshgrid(np.linspace(-5, 4, 37), np.linspace(-0.7, 0.9, 17), range(len(FLOORS)))
    shifts, stretches, places = (grid.reshape(-1, 1) for grid in grids)
    floors, priors = np.array([*FLOORS.items()]).T[:, places]
    chances = floors + (1 - floors) / (1 + np.exp(-shifts - np.exp(stretches) * DOUBTS))
    deviations = (shifts - SHIFT[0]) / SHIFT[1], (stretches - STRETCH[0]) / STRETCH[1]
    prior = np.log(priors) + np.log(np.exp(-np.square(deviations).sum(0) / 2) + FAR_OFF)
    return np.hstack([chances, chances**2]), np.hstack([np.log(chances), np.log1p(-chances)]), prior.ravel()


@dataclass(frozen=True)
class Calibration:
    """How often answers of each confidence have turned out wrong, and how often right."""

    counts: Array

    @classmethod
    def of(cls, confidences: Array = NO_ROWS, wrong: Array = NO_ROWS, weight: float = 1) -> "Calibration":
        return cls(weight * np.bincount(_bins(confidences) + len(DOUBTS) * (wrong == 0), minlength=2 * len(DOUBTS)))

    def __add__(self, other: "Calibration") -> "Calibration":
        return Calibration(self.counts + other.counts)

    def chances(self, confidences: Array) -> tuple[Array, Array]:
        """The chance that each answer is wrong, and the standard deviation of that estimate."""
        moments, logs, prior = _curves()
        fits = logs @ self.counts + prior
        weights = np.exp((fits - fits.max()).clip(-50))
        mean, square = np.split(weights @ moments / weights.sum(), 2)
        spread, bins = np.sqrt((square - mean**2).clip(0)), _bins(confidences)
        return mean[bins], spread[bins]


@dataclass(frozen=True)
class Plan:
    """The least work: people label the tasks below a threshold, and check a sample of the others."""

    threshold: float
    by_hand: int
    checks: int
    by_model: int
    """0 if no threshold is likely to pass."""

    @property
    def work(self) -> int:
        return self.by_hand + self.checks

    @property
    def is_worthwhile(self) -> bool:
        return self.by_model > WORTHWHILE * (self.work + self.by_model)


def best_stake(rate: Array | float, bound: Array | float) -> Array:
    """The stake at which the evidence grows fastest, if errors come at this `rate`."""
    return np.asarray(np.clip((bound - rate) / (bound * (1 - bound)), LEAST_STAKE, MOST_STAKE))


def plan(
    confidences: Array, chances: Array, max_error: float, risk: float, so_far: Callable[[Array], Array] = np.zeros_like
) -> Plan:
    """`confidences` rise, and `chances` say how likely each of those answers is to be wrong.

    `so_far` gives the log of the evidence that checks have already brought against each count of errors.
    """
    if not (count := len(confidences)):
        return Plan(0.0, 0, 0, 0)
    cuts = np.unique(np.searchsorted(confidences, confidences[(CUTS * count).astype(int)]))[:, None]
    errors = np.concatenate([[0], chances.cumsum()])
    rest = count - cuts
    rate, checks = (errors[-1] - errors[cuts]) / rest, np.ceil(SAMPLED * rest)
    # Checks take out right answers, so the bound leaves room for fewer errors among those that stay.
    room = (max_error - rate) * (rest - checks) + 0.5  # the bound is broken only by a whole error more
    bound = (rate + room / (rest - checks / 2)).clip(1e-6, 1 - 1e-6)
    stake = best_stake(rate, bound)
    growth = rate * np.log1p(stake * (bound - 1)) + (1 - rate) * np.log1p(stake * bound)
    enough = (rate < max_error) & (checks < rest) & (so_far(errors[-1] + room) + checks * growth >= -math.log(risk))
    if not enough.any():
        return Plan(1.0, count, 0, 0)
    best = np.unravel_index(np.where(enough, cuts + checks, np.inf).argmin(), enough.shape)
    by_hand, sample = int(cuts[best[0], 0]), int(checks[best])
    return Plan(float(confidences[by_hand]), by_hand, sample, count - by_hand - sample)
