"""The test behind a model's labels: are at most `max_error` of them wrong?

It is a test by betting (Waudby-Smith and Ramdas, arXiv 2010.09686). Each check is drawn at random from a set of tasks
that only ever shrinks, and multiplies the evidence by 1 + stake * (rate - wrong). There, `rate` is the share of errors
in that set, and the stake is fixed before the draw. With the true rates the evidence is a martingale, so by Ville's
inequality the chance that it ever reaches 1 / risk is at most the risk.

The tasks that the model labels in the end lie inside every one of those sets. If too many of them were wrong, each
rate would be at least those errors, and the errors that people have found in the set, over its size. The evidence
grows with the rates, so it is safe to work it out from these least ones. One test therefore covers every threshold
and every moment of stopping, however they were chosen.

An error that is found speaks for the model's other labels, so a careless label could count in its favour. Beside the
checks, only tasks below the threshold count as found, and only as far as the checks that fell there were wrong too.
"""

import math
from bisect import bisect_left
from dataclasses import dataclass

import numpy as np

from labelsift.core import Array

LEVEL = 0.95
FIRST_SHARE = 0.8  # of the risk. Most projects need only one attempt
UNDRAWN = -1
PASSED_OVER = 10  # at most so many open tasks join the checks in one cycle


def risk_of(earlier: int) -> float:
    """For an attempt that follows so many others. The risks of any number of attempts add up to less than 5%."""
    share = (1 - FIRST_SHARE) / (earlier * (earlier + 1)) if earlier else FIRST_SHARE
    return (1 - LEVEL) * share


@dataclass(frozen=True)
class Seen:
    """What is known of each frozen task. One that is deleted or skipped is neither waiting, right nor wrong."""

    waiting: Array
    """Nobody has answered or skipped it yet."""
    right: Array
    wrong: Array
    barred: Array
    """It may not become a check or get the model's label, as when it is flagged."""


@dataclass(eq=False)
class Frozen:
    """The tasks that a frozen model has answered. Annotators get them in a random order, which makes the draw."""

    confidences: Array
    order: Array
    risk: float
    draws: Array
    """How many draws each task took part in, or `UNDRAWN` while it can still be drawn."""
    stakes: Array
    """NaN for a task that is no check."""
    threshold: float = 0.0
    stake: float = 0.0
    """On the checks that come next."""

    @classmethod
    def of(cls, confidences: Array, order: Array, risk: float) -> "Frozen":
        return cls(confidences, order, risk, np.full(len(order), UNDRAWN), np.full(len(order), np.nan))

    @property
    def checks(self) -> Array:
        """In the order of their draw."""
        drawn = np.flatnonzero(~np.isnan(self.stakes))
        return drawn[np.argsort(self.draws[drawn])]

    @property
    def upcoming(self) -> Array:
        """The checks to come, in order."""
        return np.asarray(self.order[self.draws[self.order] == UNDRAWN])

    def leave_out(self, tasks: Array) -> None:
        """Take the marked tasks out of all draws to come."""
        self.draws[tasks & (self.draws == UNDRAWN)] = len(self.checks)

    def take_checks(self, seen: Seen) -> None:
        """Count as checks the upcoming tasks, as far as annotators have come.

        A few may have been passed over, since someone has them open. A task that was labelled far ahead of its turn
        counts when that comes.
        """
        self.leave_out(seen.barred & ~seen.waiting)
        upcoming, before = self.upcoming, len(self.checks)
        passed_over = seen.waiting[upcoming].cumsum()
        answered = (seen.right | seen.wrong)[upcoming]
        reached = (passed_over == 0) | (answered & (passed_over <= np.minimum(answered.cumsum(), PASSED_OVER)))
        drawn = upcoming[: np.flatnonzero(reached).max(initial=-1) + 1]
        self.draws[drawn], self.stakes[drawn] = before + 1 + np.arange(len(drawn)), self.stake
        # A task that was skipped or deleted where annotators may have met it keeps its turn, and then counts as wrong.
        lost, far = ~seen.waiting[upcoming] & ~answered, passed_over > seen.waiting[drawn].sum() + PASSED_OVER
        self.leave_out(seen.barred)
        self.draws[upcoming[lost & far]] = len(self.checks)

    def candidates(self, seen: Seen) -> Array:
        """Marks the tasks that the model labels if the test passes now."""
        in_every_draw = np.isnan(self.stakes) & ((self.draws == UNDRAWN) | (self.draws == len(self.checks)))
        return np.asarray(seen.waiting & ~seen.barred & in_every_draw & (self.confidences >= self.threshold))

    def evidence(self, seen: Seen, errors: Array) -> Array:
        """The log of the evidence against each count of `errors` among the candidates: at first, and after each check.

        A check counts as wrong unless a person has confirmed it, so skipping the hard ones gains nothing.
        """
        checks, below = self.checks, self.confidences < self.threshold
        draws = np.where(self.draws == UNDRAWN, len(checks), self.draws)
        is_check = ~np.isnan(self.stakes)
        sizes, in_checks, by_hand = (
            np.bincount(draws, some, len(checks) + 1)[:0:-1].cumsum()[::-1]
            for some in (None, seen.wrong * is_check, seen.wrong * (below & ~is_check))
        )
        borne_out = min(1, (seen.wrong * (below & is_check)).sum() / max((by_hand / sizes).sum(), 1e-9))
        rates = np.minimum((errors[:, None] + in_checks + borne_out * by_hand) / sizes, 1)
        gains = np.log1p(self.stakes[checks] * (rates - ~seen.right[checks]))
        return np.column_stack([np.zeros(len(errors)), gains.cumsum(1)])

    def passes(self, seen: Seen, max_error: float) -> bool:
        """Whether the checks rule out that more than `max_error` of the candidates are wrong."""
        count = int(self.candidates(seen).sum())
        return count > 0 and self._rules_out(seen, math.floor(max_error * count) + 1)

    def most_errors(self, seen: Seen) -> int:
        """The most wrong labels among the candidates that the checks leave possible."""
        counts = range(1, int(self.candidates(seen).sum()) + 1)
        return bisect_left(counts, True, key=lambda errors: self._rules_out(seen, errors))

    def _rules_out(self, seen: Seen, errors: int) -> bool:
        return bool(self.evidence(seen, np.array([errors])).max() >= -math.log(self.risk))
