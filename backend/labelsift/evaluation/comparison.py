"""Did the selector beat random? Each verdict holds however often one looks."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from labelsift.core import Array
from labelsift.evaluation.intervals import Estimate, share, z_for_every_look
from labelsift.evaluation.metrics import AnyMetric
from labelsift.evaluation.report import Comparison, Figure

FEWEST_TO_COUNT, FEWEST_TO_LEARN = 10, 30  # prioritised labels, and as many audit labels, before they are compared
FOLDS = 5
MOST = 1000
NO_AUDIT = Comparison(verdict="too few", message="There are no audit tasks to compare with: audit_share is 0.")
TOO_SMALL = Comparison(verdict="too few", message="This project has too few tasks for this comparison.")
_VERDICTS = {"better": "Better than random", "worse": "Worse than random", "unclear": "No certain difference yet"}

Learner = Callable[[Array, Array], Sequence[str]]
"""Trains on the first rows, and answers for the second."""


@dataclass(frozen=True)
class Supply:
    """What labels are still to come."""

    tasks_left: int
    audit_share: float

    def too_few(self, prioritised: int, audit: int, fewest: int) -> Comparison | None:
        """Unless there are the `fewest` labels of each sort. It never asks for more than there are tasks left."""
        if min(prioritised, audit) >= fewest:
            return None
        if audit < fewest and not self.audit_share:
            return NO_AUDIT
        rates = 1 - self.audit_share, self.audit_share or 1
        return self.waiting_for(math.ceil(max((fewest - prioritised) / rates[0], (fewest - audit) / rates[1])))

    def waiting_for(self, needed: int) -> Comparison:
        if needed > self.tasks_left:
            return TOO_SMALL
        message = f"Too few labels to compare; it needs about {needed:,} more."
        return Comparison(verdict="too few", message=message, labels_needed=needed)


def error_shares(prioritised: Array, audit: Array, supply: Supply, who: str = "the model") -> Comparison:
    """Compare how often the model was wrong on each sort of task. The gap has Newcombe's interval."""
    if waiting := supply.too_few(len(prioritised), len(audit), FEWEST_TO_COUNT):
        return waiting
    sides, z = (prioritised, audit), z_for_every_look(min(len(prioritised), len(audit)))
    ours, theirs = (share(wrong.astype(float), np.ones(len(wrong)), z) for wrong in sides)
    gap = ours.value - theirs.value
    low = gap - math.hypot(ours.value - ours.low, theirs.high - theirs.value)
    high = gap + math.hypot(ours.high - ours.value, theirs.value - theirs.low)
    shares = [Figure.of("error share", share(wrong.astype(float), np.ones(len(wrong)))) for wrong in sides]
    words = (
        f"when they were dealt, {who} was wrong on {ours.value:.0%} of {ours.n:,} prioritised tasks"
        f" and {theirs.value:.0%} of {theirs.n:,} random ones"
    )
    return compared(shares[0], shares[1], Figure.of("error share", Estimate(gap, low, high, len(audit))), words)


def equal_labels(
    learn: Learner, metric: AnyMetric, prioritised: Array, audit: Array, labels: Sequence[str], supply: Supply
) -> Comparison:
    """Compare models trained on equally many prioritised and audit rows, on audit rows that they did not train on.

    Rows are in the order labelled, and `labels` are the audit rows'.
    """
    if waiting := supply.too_few(len(prioritised), len(audit), FEWEST_TO_LEARN):
        return waiting
    audit, labels = audit[:MOST], labels[:MOST]
    folds, weights = np.arange(len(audit)) % FOLDS, np.ones(len(audit))
    count = min(len(prioritised), int((folds != 0).sum()))
    ours, theirs = learn(prioritised[:count], audit), np.empty(len(audit), object)
    for fold in range(FOLDS):
        theirs[folds == fold] = learn(audit[folds != fold][:count], audit[folds == fold])
    levels = [Figure.of(metric.name, metric.estimate(answers, labels, weights)) for answers in (ours, list(theirs))]
    gap = Figure.of(metric.name, metric.change(list(theirs), ours, labels, weights)).for_every_look()
    words = f"the first {count:,} prioritised labels give {gap.title} {levels[0].level()}"
    return compared(levels[0], levels[1], gap, f"{words}, and as many random ones {levels[1].level()}")


def compared(ours: Figure, theirs: Figure, gap: Figure, words: str) -> Comparison:
    """The verdict follows from the `gap`, whose interval must hold at every look."""
    verdict: Literal["better", "worse", "unclear"] = "better" if gap.low > 0 else "worse" if gap.high < 0 else "unclear"
    message = f"{_VERDICTS[verdict]}: {words}."
    return Comparison(verdict=verdict, message=message, prioritised=ours, random=theirs, difference=gap)
