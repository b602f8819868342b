"""Metrics of a model's answers against labels, each with its interval. Both are strings, as a kind writes them."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Protocol

import numpy as np

from labelsift.core import Array
from labelsift.evaluation.intervals import Estimate, effective_size, paired_change, share, unseen_share

DRAWS = 1000
NUDGE = 1e-4


class AnyMetric(Protocol):
    """What stages ask of a metric. `Metric` says what each means."""

    @property
    def name(self) -> str: ...
    @property
    def error(self) -> bool: ...
    def of(self, answers: Sequence[str], labels: Sequence[str]) -> float: ...
    def estimate(self, answers: Sequence[str], labels: Sequence[str], weights: Array) -> Estimate: ...
    def change(
        self, before: Sequence[str], after: Sequence[str], labels: Sequence[str], weights: Array
    ) -> Estimate: ...


@dataclass(frozen=True)
class Metric:
    """One that adds up over tasks."""

    name: str
    tally: Callable[[Sequence[str], Sequence[str]], Array]
    """From answers and labels: counts with a row for each task."""
    value: Callable[[Array], Array] | None = None
    """From the mean of such rows, along the last axis. None where each task is simply right or wrong."""
    error: bool = False
    """It is in the labels' unit and lower is better; otherwise it is a share, and higher is better."""

    def of(self, answers: Sequence[str], labels: Sequence[str]) -> float:
        mean = self.tally(answers, labels).mean(0)
        return float(self.value(mean) if self.value else mean)

    def estimate(self, answers: Sequence[str], labels: Sequence[str], weights: Array) -> Estimate:
        tally = self.tally(answers, labels)
        return self._resampled([tally], weights) if self.value else share(tally, weights)

    def change(self, before: Sequence[str], after: Sequence[str], labels: Sequence[str], weights: Array) -> Estimate:
        """How much better `after` is on the same tasks; for an error, that is its fall."""
        tallies = [self.tally(answers, labels) for answers in (before, after)]
        return self._resampled(tallies, weights) if self.value else paired_change(tallies[0], tallies[1], weights)

    def influence(self, answers: Sequence[str], labels: Sequence[str]) -> Array:
        """For each task, how fast the metric gets better as that task counts for more."""
        tally = self.tally(answers, labels).astype(float)
        if self.value is None:
            return np.asarray(tally - tally.mean())
        mean = tally.mean(0)
        slopes = (self.value(mean + NUDGE * (tally - mean)) - self.value(mean)) / NUDGE
        return np.asarray(-slopes if self.error else slopes)

    def _resampled(self, tallies: list[Array], weights: Array) -> Estimate:
        def under(tally: Array, draws: Array) -> Array:
            assert self.value is not None
            return self.value(draws @ tally / draws.sum(1, keepdims=True))

        sides = [partial(under, tally) for tally in tallies]
        return resampled(sides, weights, effective_size(weights), error=self.error)


def resampled(sides: Sequence[Callable[[Array], Array]], weights: Array, n: float, *, error: bool = False) -> Estimate:
    """A metric, or how much better the second of two is. A side gives its value under each row of draws × tasks.

    The interval is by Bayesian bootstrap. That has no width if all tasks agree, so it is widened to Wilson's for `n`.
    """
    random, values = np.random.default_rng(0), []
    redrawn = (weights * random.exponential(size=(DRAWS // 10, len(weights))) for _ in range(10))
    for draws in (weights[None], *redrawn):
        each = [side(draws) for side in sides]
        values.append(each[0] if len(each) == 1 else (each[1] - each[0]) * (-1 if error else 1))
    value, drawn = float(values[0][0]), np.concatenate(values[1:])
    lowest = 0 if len(sides) == 1 else -np.inf if error else -1
    least = unseen_share(n) * (abs(value) if error else 1)
    low, high = np.quantile(drawn, [0.025, 0.975])
    low, high = max(min(low, value - least), lowest), min(max(high, value + least), np.inf if error else 1)
    return Estimate(value, float(low), float(high), len(weights))


def same(answers: Sequence[str], labels: Sequence[str]) -> Array:
    return np.array([answer == label for answer, label in zip(answers, labels, strict=True)], float)


def f1(counts: Array) -> Array:
    """From true positives, then answers and labels counted together, in the last axis. Nothing to find is a match."""
    hits, total = counts[..., 0], counts[..., 1]
    return np.where(total > 0, 2 * hits / np.maximum(total, 1e-12), 1.0)


def macro_f1(counts: Array) -> Array:
    """As `f1` for each class in turn, over the classes that occur."""
    by_class = counts.reshape(*counts.shape[:-1], -1, 2)
    occurs = by_class[..., 1] > 0
    return np.asarray((f1(by_class) * occurs).sum(-1) / np.maximum(occurs.sum(-1), 1))


def membership(sets: Iterable[Collection[str]], classes: Sequence[str]) -> Array:
    """Tasks × classes: whether each task's set holds that class."""
    rows = [[name in own for name in classes] for own in sets]
    return np.array(rows, bool).reshape(len(rows), len(classes))
