"""The test behind a model's labels: are at most `max_error` of them wrong?

It is a test by betting (Waudby-Smith and Ramdas, arXiv 2010.09686). Each check is drawn at random from a set of tasks
that only ever shrinks, and multiplies the evidence by 1 + stake * (rate - wrong). There, `rate` is the share of errors
in that set, and the stake is fixed before the draw. With the true rates the evidence is a martingale, so by Ville's
inequality the chance that it ever reaches 1 / risk is at most the risk.

The tasks that the model labels in the end lie inside every one of those sets. If too many of them were wrong, each
rate would be at least those errors, and the errors that people have found in the set, over its size. The evidence
grows with the rates, so it is safe to work it out from these least ones. One test therefore covers every threshold
and every moment of stopping, however they were chosen.
"""

import math
from dataclasses import dataclass

import numpy as np

from labelsift.core import Array

LEVEL = 0.95
FIRST_SHARE = 0.8  # of the risk. Most projects need only one attempt
UNDRAWN = -1


def risk_of(earlier: int) -> float:
    """For an attempt that follows so many others. The risks of any number of attempts add up to less than 5%."""
    share = (1 - FIRST_SHARE) / (earlier * (earlier + 1)) if earlier else FIRST_SHARE
    return (1 - LEVEL) * share


@dataclass(eq=False)
class Frozen:
    """The tasks that a frozen model has answered, and the checks that were drawn from them."""

    confidences: Array
    risk: float
    draws: Array
    """How many draws each task took part in, or `UNDRAWN` while it can still be drawn."""
    stakes: Array
    """NaN for a task that is no check."""
    threshold: float = 0.0

    @classmethod
    def of(cls, confidences: Array, risk: float) -> "Frozen":
        return cls(confidences, risk, np.full(len(confidences), UNDRAWN), np.full(len(confidences), np.nan))

    @property
    def checks(self) -> Array:
        """In the order of their draw."""
        drawn = np.flatnonzero(~np.isnan(self.stakes))
        return drawn[np.argsort(self.draws[drawn])]

    def drawable(self, is_open: Array) -> Array:
        """Marks the tasks that the next check would be drawn from."""
        return np.asarray(is_open & (self.draws == UNDRAWN) & (self.confidences >= self.threshold))

    def draw(self, is_open: Array, count: int, stake: float, generator: np.random.Generator) -> None:
        """Add checks. A task that is left out of one draw is left out of all that follow."""
        drawable, before = self.drawable(is_open), len(self.checks)
        self.draws[~drawable & (self.draws == UNDRAWN)] = before
        drawn = generator.permutation(np.flatnonzero(drawable))[:count]
        self.draws[drawn], self.stakes[drawn] = before + 1 + np.arange(len(drawn)), stake


@dataclass(frozen=True)
class Seen:
    """What is known of each frozen task. One that is deleted, flagged or skipped is none of the first three."""

    is_open: Array
    """The model could still label it."""
    right: Array
    wrong: Array
    waiting: Array
    """Nobody has answered or skipped it yet, and it can still be served."""


def reached(frozen: Frozen, seen: Seen) -> Array:
    """The checks up to the last that anyone has dealt with. Those after it are as if they had never been drawn."""
    checks = frozen.checks
    return checks[: np.flatnonzero(~seen.waiting[checks]).max(initial=-1) + 1]


def candidates(frozen: Frozen, seen: Seen) -> Array:
    """Marks the tasks that the model labels if the test passes now."""
    in_every_draw = (frozen.draws == UNDRAWN) | (frozen.draws >= len(checks := reached(frozen, seen)))
    in_every_draw[checks] = False
    return np.asarray(seen.is_open & in_every_draw & (frozen.confidences >= frozen.threshold))


def evidence(frozen: Frozen, seen: Seen, errors: float) -> Array:
    """Before the first check and after each, the log of the evidence that the candidates have fewer `errors`.

    A check counts as wrong unless a person has confirmed it, so passing over the hard ones gains nothing.
    """
    checks = reached(frozen, seen)
    draws = np.where(frozen.draws == UNDRAWN, len(checks), frozen.draws.clip(max=len(checks)))
    sizes, found = (np.bincount(draws, some, len(checks) + 1)[::-1].cumsum()[::-1][1:] for some in (None, seen.wrong))
    gains = np.log1p(frozen.stakes[checks] * ((found + errors) / sizes - ~seen.right[checks]))
    return np.concatenate([[0], gains.cumsum()])


def passes(frozen: Frozen, seen: Seen, max_error: float) -> bool:
    """Whether the checks rule out that more than `max_error` of the candidates are wrong."""
    count = int(candidates(frozen, seen).sum())
    return count > 0 and bool(evidence(frozen, seen, math.floor(max_error * count) + 1).max() >= -math.log(frozen.risk))
