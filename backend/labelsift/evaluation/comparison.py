"""Did the selector beat random? Audit tasks are the random sample to compare with."""

import math
from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np

from labelsift.core import Array
from labelsift.evaluation.intervals import Estimate, share
from labelsift.evaluation.metrics import AnyMetric
from labelsift.evaluation.report import Comparison, Figure, title_of

FEWEST = 30  # prioritised labels, and as many audit labels, before they are compared
FOLDS = 5
MOST = 1000
_VERDICTS = {"better": "Better than random", "worse": "Worse than random", "unclear": "No clear difference"}

Learner = Callable[[Array, Array], Sequence[str]]
"""Trains on the first rows, and answers for the second."""


def error_shares(prioritised: Array, audit: Array, *, audit_share: float, who: str = "the model") -> Comparison:
    """Compare how often the model was wrong on each sort of task. The gap has Newcombe's interval."""
    if waiting := _too_few(len(prioritised), len(audit), audit_share):
        return waiting
    ours, theirs = (share(wrong.astype(float), np.ones(len(wrong))) for wrong in (prioritised, audit))
    gap = ours.value - theirs.value
    low = gap - math.hypot(ours.value - ours.low, theirs.high - theirs.value)
    high = gap + math.hypot(ours.high - ours.value, theirs.value - theirs.low)
    words = who + " was wrong on {} of prioritised tasks and {} of random ones"
    return _compared("error share", ours, theirs, Estimate(gap, low, high, len(audit)), words)


def equal_labels(
    learn: Learner, metric: AnyMetric, prioritised: Array, audit: Array, labels: Sequence[str], *, audit_share: float
) -> Comparison:
    """Compare models trained on equally many prioritised and audit rows, on audit rows that they did not train on.

    Rows are in the order labelled, and `labels` are the audit rows'.
    """
    if waiting := _too_few(len(prioritised), len(audit), audit_share):
        return waiting
    audit, labels = audit[:MOST], labels[:MOST]
    folds, weights = np.arange(len(audit)) % FOLDS, np.ones(len(audit))
    count = min(len(prioritised), int((folds != 0).sum()))
    ours, theirs = learn(prioritised[:count], audit), np.empty(len(audit), object)
    for fold in range(FOLDS):
        theirs[folds == fold] = learn(audit[folds != fold][:count], audit[folds == fold])
    estimates = [metric.estimate(answers, labels, weights) for answers in (ours, list(theirs))]
    words = f"{count:,} prioritised labels give {title_of(metric.name)} {{}}, and as many random ones {{}}"
    return _compared(metric.name, estimates[0], estimates[1], metric.change(list(theirs), ours, labels, weights), words)


def _compared(metric: str, ours: Estimate, theirs: Estimate, gap: Estimate, words: str) -> Comparison:
    prioritised, random, difference = (Figure.of(metric, estimate) for estimate in (ours, theirs, gap))
    verdict: Literal["better", "worse", "unclear"] = "better" if gap.low > 0 else "worse" if gap.high < 0 else "unclear"
    message = f"{_VERDICTS[verdict]}: {words.format(prioritised.level(), random.level())}."
    return Comparison(verdict=verdict, message=message, prioritised=prioritised, random=random, difference=difference)


def _too_few(prioritised: int, audit: int, audit_share: float) -> Comparison | None:
    if min(prioritised, audit) >= FEWEST:
        return None
    if audit < FEWEST and not audit_share:
        return Comparison(verdict="too few", message="There are no audit tasks to compare with: audit_share is 0.")
    needed = math.ceil(max((FEWEST - prioritised) / (1 - audit_share), (FEWEST - audit) / (audit_share or 1)))
    message = f"Too few labels to compare; it needs about {needed:,} more."
    return Comparison(verdict="too few", message=message, labels_needed=needed)
